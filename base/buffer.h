#pragma once

#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <string_view>
#include <utility>

namespace ridge {

// Copies `bytes` to `out` and returns the end of the copy. Short strings, the usual case on the
// data path, skip the call into the C library. The two may be the same, but not otherwise overlap.
inline char* CopyBytes(char* out, std::string_view bytes) {
  const size_t size = bytes.size();
  const char* in = bytes.data();
  const auto both_ends = [&]<size_t kWidth>() {
    std::memmove(out, in, kWidth);
    std::memmove(out + size - kWidth, in + size - kWidth, kWidth);
  };
  if (size > 32) {
    std::memmove(out, in, size);
  } else if (size >= 16) {
    both_ends.operator()<16>();
  } else if (size >= 8) {
    both_ends.operator()<8>();
  } else if (size >= 4) {
    both_ends.operator()<4>();
  } else if (size > 0) {
    out[0] = in[0];
    out[size / 2] = in[size / 2];
    out[size - 1] = in[size - 1];
  }
  return out + size;
}

// A queue of bytes: written at the back, consumed at the front. Unlike std::string it lends out
// uninitialised room, so an encoder checks for space once. Growing invalidates views.
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(std::string_view bytes) { Append(bytes); }
  Buffer(Buffer&& other) noexcept { Swap(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    Buffer(std::move(other)).Swap(*this);
    return *this;
  }
  ~Buffer() { std::free(memory_); }

  char* data() { return begin_; }
  size_t size() const { return end_ - begin_; }
  bool empty() const { return end_ == begin_; }
  std::string_view view() const { return {begin_, size()}; }

  // Returns room for `bytes` more. Pass the end of what was written to Commit.
  char* Reserve(size_t bytes) {
    if (static_cast<size_t>(limit_ - end_) < bytes) [[unlikely]] {
      Grow(bytes);
    }
    return end_;
  }
  void Commit(char* end) { end_ = end; }

  void Append(std::string_view bytes) { Commit(CopyBytes(Reserve(bytes.size()), bytes)); }
  void Truncate(size_t size) { end_ = begin_ + size; }
  void Consume(size_t bytes) {
    begin_ += bytes;
    if (empty()) Clear();
  }

  // Keeps up to `keep_bytes` of memory for reuse, so that one large value is not held for ever.
  void Clear(size_t keep_bytes = size_t{1} << 20) {
    if (static_cast<size_t>(limit_ - memory_) > keep_bytes) [[unlikely]] {
      *this = Buffer();
    }
    begin_ = end_ = memory_;
  }

  // The same for a buffer that holds little, which stays in it.
  void Trim(size_t keep_bytes) {
    if (static_cast<size_t>(limit_ - memory_) > keep_bytes + 4 * size()) [[unlikely]] {
      *this = Buffer(view());
    }
  }

  void Swap(Buffer& other) noexcept {
    std::swap(memory_, other.memory_);
    std::swap(begin_, other.begin_);
    std::swap(end_, other.end_);
    std::swap(limit_, other.limit_);
  }

 private:
  void Grow(size_t bytes);

  char* memory_ = nullptr;
  char* begin_ = nullptr;
  char* end_ = nullptr;
  char* limit_ = nullptr;
};

}  // namespace ridge
