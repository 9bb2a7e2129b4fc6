#include "base/loop.h"

namespace ridge {

void Loop::FinishTurn() {
  // By position: the tasks add to the list.
  for (size_t position = 0; position < requested_.size(); ++position) {
    if (EndOfTurn* next = requested_[position]) {
      next->position_ = EndOfTurn::kIdle;
      next->task_();
    }
  }
  requested_.clear();
}

}  // namespace ridge
