#pragma once

#include <endian.h>

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/coding.h"

namespace ridge {

// A tree's key: the byte of an index, and then parts that sort as their bytes do.
class ComposedKey {
 public:
  // A part is a string, or a uint64_t, which is stored big-endian.
  template <typename... Parts>
  explicit ComposedKey(char index, const Parts&... parts) : size_((1 + ... + SizeOf(parts))) {
    if (size_ > room_.size()) long_.resize(size_);
    char* at = size_ > room_.size() ? long_.data() : room_.data();
    *at++ = index;
    ((at = Put(at, parts)), ...);
  }

  // NOLINTNEXTLINE(google-explicit-constructor)
  operator std::string_view() const {
    return {size_ > room_.size() ? long_.data() : room_.data(), size_};
  }

 private:
  static size_t SizeOf(std::string_view part) { return part.size(); }
  static size_t SizeOf(uint64_t part) { return sizeof part; }
  static char* Put(char* at, std::string_view part) { return CopyBytes(at, part); }
  static char* Put(char* at, uint64_t part) { return PutFixed(at, htobe64(part)); }

  size_t size_;
  std::array<char, 128> room_;
  std::string long_;
};

// Reads the parts of a ComposedKey. Past its end they are zero or empty.
class ComposedKeyReader {
 public:
  explicit ComposedKeyReader(std::string_view key) : in_(key) { in_.Fixed<char>(); }

  uint64_t Number() { return be64toh(in_.Fixed<uint64_t>()); }
  std::string_view rest() const { return in_.rest(); }

 private:
  Decoder in_;
};

}  // namespace ridge
