#pragma once

// The binary encoding of logs, rows and peer messages: little-endian integers, LEB128 varints and
// length-prefixed strings.

#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <type_traits>

#include "base/buffer.h"

namespace ridge {

static_assert(std::endian::native == std::endian::little);

inline constexpr size_t kMaxVarintBytes = 10;

template <typename T>
char* PutFixed(char* out, T value) {
  std::memcpy(out, &value, sizeof value);
  return out + sizeof value;
}

template <typename T>
T LoadFixed(const char* in) {
  T value;
  std::memcpy(&value, in, sizeof value);
  return value;
}

// The result points into `value`.
template <typename T>
std::string_view BytesOf(const T& value) {
  static_assert(std::has_unique_object_representations_v<T> || std::is_floating_point_v<T>);
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

inline char* PutVarint(char* out, uint64_t value) {
  for (; value >= 0x80; value >>= 7) *out++ = static_cast<char>(value | 0x80);
  *out++ = static_cast<char>(value);
  return out;
}

inline char* PutString(char* out, std::string_view bytes) {
  return CopyBytes(PutVarint(out, bytes.size()), bytes);
}

template <typename... Numbers>
void AppendVarints(Buffer& out, Numbers... numbers) {
  char* at = out.Reserve(sizeof...(numbers) * kMaxVarintBytes);
  ((at = PutVarint(at, static_cast<uint64_t>(numbers))), ...);
  out.Commit(at);
}

inline void AppendString(Buffer& out, std::string_view bytes) {
  out.Commit(PutString(out.Reserve(kMaxVarintBytes + bytes.size()), bytes));
}

// Reads untrusted bytes. After the first failure it is empty, every read gives zero, and ok() is
// false, so a caller checks once.
class Decoder {
 public:
  explicit Decoder(std::string_view bytes) : at_(bytes.data()), end_(at_ + bytes.size()) {}

  bool ok() const { return ok_; }
  bool empty() const { return at_ == end_; }
  std::string_view rest() const { return {at_, static_cast<size_t>(end_ - at_)}; }

  void Fail() {
    ok_ = false;
    at_ = end_;
  }

  std::string_view Bytes(uint64_t size) {
    if (size > static_cast<size_t>(end_ - at_)) [[unlikely]] {
      Fail();
      return {};
    }
    at_ += size;
    return {at_ - size, size};
  }

  template <typename T>
  T Fixed() {
    const std::string_view bytes = Bytes(sizeof(T));
    return bytes.empty() ? T{} : LoadFixed<T>(bytes.data());
  }

  template <typename T = uint64_t>
  T Varint() {
    uint64_t value = 0;
    for (int shift = 0; shift < 64 && at_ != end_; shift += 7) {
      const auto byte = static_cast<uint8_t>(*at_++);
      value |= uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) [[likely]] {
        return static_cast<T>(value);
      }
    }
    Fail();
    return T{};
  }

  std::string_view String() { return Bytes(Varint()); }

 private:
  const char* at_;
  const char* end_;
  bool ok_ = true;
};

}  // namespace ridge
