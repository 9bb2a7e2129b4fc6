#pragma once

namespace ridge {

inline void Prefetch(const void* address) {
  __builtin_prefetch(address);
  // GCC takes a function that only prefetches for one with no effect, and drops calls to it.
  asm volatile("");
}

}  // namespace ridge
