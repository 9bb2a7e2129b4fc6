#pragma once

#include <string_view>

namespace ridge {

inline void Prefetch(const void* address) {
  __builtin_prefetch(address);
  // GCC takes a function that only prefetches for one with no effect, and drops calls to it.
  asm volatile("");
}

inline void PrefetchAll(std::string_view bytes) {
  constexpr size_t kLineBytes = 64;
  for (size_t at = 0; at < bytes.size(); at += kLineBytes) Prefetch(bytes.data() + at);
}

}  // namespace ridge
