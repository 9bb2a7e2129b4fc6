#pragma once

// Reading and changing parts of a string that may be long, or missing.

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

#include "node/keyspace/attempt.h"

namespace ridge {

// How much of a stretch lies within the string.
inline size_t SizeWithin(const KeyRef& key, size_t offset, size_t size) {
  return offset < key.size() ? std::min(size, key.size() - offset) : 0;
}

// Like KeyRef's Fetch and CopyTo, for a string that goes on in zeros.
inline bool FetchPadded(const KeyRef& key, size_t offset, size_t size) {
  return key.Fetch(offset, SizeWithin(key, offset, size));
}

inline void CopyPadded(const KeyRef& key, char* out, size_t offset, size_t size) {
  const size_t within = SizeWithin(key, offset, size);
  if (within > 0) key.CopyTo(out, offset, within);
  std::fill(out + within, out + size, '\0');
}

using PageBuffer = std::array<char, kPageBytes>;

// Up to `size` bytes that have been fetched, as far as the end of their page or of the string.
inline std::string_view ViewInPage(const KeyRef& key, size_t offset, size_t size,
                                   PageBuffer& buffer) {
  size = SizeWithin(key, offset, std::min(size, kPageBytes - offset % kPageBytes));
  if (size == 0) return {};
  if (!key.is_long()) return key.short_bytes().substr(offset, size);
  key.CopyTo(buffer.data(), offset, size);
  return {buffer.data(), size};
}

// The first `size` bytes, which have been fetched. Only those of a long string are copied.
inline std::string_view ViewPrefix(const KeyRef& key, size_t size, std::string& buffer) {
  if (!key.is_long()) return key.short_bytes().substr(0, size);
  buffer.resize(SizeWithin(key, 0, size));
  key.CopyTo(buffer.data(), 0, buffer.size());
  return buffer;
}

// Writes the part of `after` that differs from `before`, which is no longer, lies at `offset`, and
// may be a view of the key. Returns false if the attempt is doomed, which it also is once it has
// written too much: each write logs the key's name.
inline bool OverwriteChanged(KeyRef& key, size_t offset, std::string_view before,
                             std::string_view after) {
  const size_t first = std::ranges::mismatch(before, after).in1 - before.begin();
  size_t end = after.size();
  while (before.size() == after.size() && end > first && before[end - 1] == after[end - 1]) --end;
  if (end > first) key.Overwrite(offset + first, after.substr(first, end - first));
  return key.attempt().MayWrite(0);
}

// Pads the string with zeros if it is shorter than `size`.
inline void GrowTo(KeyRef& key, size_t size) {
  if (key.size() < size) key.Overwrite(size - 1, {"\0", 1});
}

}  // namespace ridge
