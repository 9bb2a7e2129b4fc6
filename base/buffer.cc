#include "base/buffer.h"

#include <algorithm>

#include "base/logging.h"

namespace ridge {

void Buffer::Grow(size_t bytes) {
  constexpr size_t kLeastBytes = 256;
  const size_t held = size();
  const size_t consumed = begin_ - memory_;
  size_t capacity = limit_ - memory_;
  if (consumed > 0) std::memmove(memory_, begin_, held);
  // Sliding alone is enough only when it frees as much as it moved; appends stay amortised O(1).
  if (consumed < held || held + bytes > capacity) {
    capacity = std::max({kLeastBytes, held + bytes + bytes / 8, 2 * held});
    char* grown = static_cast<char*>(std::realloc(memory_, capacity));
    RIDGE_CHECK(grown != nullptr);
    memory_ = grown;
  }
  begin_ = memory_;
  end_ = memory_ + held;
  limit_ = memory_ + capacity;
}

}  // namespace ridge
