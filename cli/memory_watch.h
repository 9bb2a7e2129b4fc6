#pragma once

#include <thread>

#include "base/memory_budget.h"

namespace ridge {

// Tells the budget what the process really holds, and near the ceiling has the allocator give back
// what is free.
class MemoryWatch {
 public:
  explicit MemoryWatch(MemoryBudget& budget);

 private:
  // Returns the resident size.
  size_t Look();

  MemoryBudget& budget_;
  bool huge_pages_ = true;
  std::jthread thread_;
};

}  // namespace ridge
