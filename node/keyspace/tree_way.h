#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace ridge {

// Where a search for `key` went a moment ago. It may be wrong by now, but is quick to verify.
struct TreeWay {
  static constexpr size_t kKeyBytes = 64, kLevels = 6;

  std::string_view key() const { return {key_bytes.data(), key_size}; }

  std::array<char, kKeyBytes> key_bytes;
  size_t key_size = 0;
  size_t levels = 0;                          // Of the tree, or 0 if it did not reach a leaf.
  std::array<uint16_t, kLevels> positions{};  // By level: the last entry not above the key, or 0.
};

}  // namespace ridge
