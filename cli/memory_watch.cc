#include "cli/memory_watch.h"

#include <sys/prctl.h>

#include <algorithm>
#include <chrono>
#include <string>
#include <utility>

#include "base/resident.h"
#include "base/thread_executor.h"

#ifdef RIDGE_JEMALLOC
#include <jemalloc/jemalloc.h>
#endif

namespace ridge {
namespace {

constexpr std::chrono::milliseconds kLookEvery{20};
// After this many looks that find no change, it looks less often.
constexpr int kLooksUntilIdle = 50;
constexpr std::chrono::milliseconds kLookWhenIdleEvery{100};
// A huge page makes 2 MiB resident for one byte, so they are used only this far from the ceiling.
constexpr size_t kHugePageMargin = size_t{512} << 20;

void ReturnFreeMemory() {
#ifdef RIDGE_JEMALLOC
  const std::string purge = "arena." + std::to_string(MALLCTL_ARENAS_ALL) + ".purge";
  mallctl(purge.c_str(), nullptr, nullptr, nullptr, 0);
#endif
}

}  // namespace

MemoryWatch::MemoryWatch(MemoryBudget& budget) : budget_(budget) {
  Look();
  thread_ = std::jthread([this](const std::stop_token& stop) {
    NameThisThread("ridge-memory");
    size_t last = 0;
    for (int unchanged = 0; !stop.stop_requested();) {
      std::this_thread::sleep_for(unchanged < kLooksUntilIdle ? kLookEvery : kLookWhenIdleEvery);
      const size_t resident = Look();
      const bool same = std::exchange(last, resident) == resident && budget_.transit() == 0;
      unchanged = same ? std::min(unchanged + 1, kLooksUntilIdle) : 0;
    }
  });
}

size_t MemoryWatch::Look() {
  size_t resident = ResidentBytes();
  if (huge_pages_ && budget_.IsTight(resident + kHugePageMargin)) {
    huge_pages_ = false;
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
  }
  if (budget_.IsTight(resident)) {
    ReturnFreeMemory();
    resident = ResidentBytes();
  }
  budget_.Observe(resident);
  return resident;
}

}  // namespace ridge
