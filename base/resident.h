#pragma once

#include <unistd.h>

#include <cstddef>
#include <fstream>

namespace ridge {

// Of this process. libuv's function closes its file in a way that ThreadSanitizer cannot see.
inline size_t ResidentBytes() {
  size_t mapped_pages = 0;
  size_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages;
  return resident_pages * getpagesize();
}

}  // namespace ridge
