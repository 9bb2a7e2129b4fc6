#pragma once

// A bitmap as a plain string, read and written one bit at a time.

#include <algorithm>
#include <cstdint>
#include <random>
#include <string>

#include "node/keyspace/pages.h"

namespace ridge::test_store {

inline bool ModelBit(const std::string& bytes, uint64_t bit) {
  return bit / 8 < bytes.size() && (bytes[bit / 8] & 0x80 >> bit % 8) != 0;
}

inline void SetModelBit(std::string& bytes, uint64_t bit, bool on) {
  bytes.resize(std::max(bytes.size(), bit / 8 + 1));
  if (ModelBit(bytes, bit) != on) bytes[bit / 8] ^= static_cast<char>(0x80 >> bit % 8);
}

// Close to the start of one of the first `pages` pages.
inline uint64_t BitNearPageEdge(std::mt19937_64& random, size_t pages) {
  const uint64_t edge = random() % pages * kPageBytes * 8;
  return std::max<uint64_t>(edge + random() % 200, 100) - 100;
}

}  // namespace ridge::test_store
