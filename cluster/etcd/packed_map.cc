#include "cluster/etcd/packed_map.h"

#include <fmt/core.h>
#include <lz4.h>

#include "base/coding.h"
#include "cluster/map_medium.h"

namespace ridge {
namespace {

constexpr size_t kMaxTextBytes = size_t{64} << 20;
// In base64 it fits in a response.
constexpr size_t kMaxValueBytes = size_t{8} << 20;

}  // namespace

absl::StatusOr<std::string> PackMap(std::string_view text) {
  const auto too_large = [&] {
    return absl::ResourceExhaustedError(
        fmt::format("a map of {} bytes is too large for etcd; use fewer --shards", text.size()));
  };
  if (text.size() > kMaxTextBytes) return too_large();
  std::string value(FirstLineOf(text));
  const std::string_view rest = text.substr(value.size());
  const auto size = static_cast<uint32_t>(rest.size());
  const size_t start = value.size() + sizeof size;
  const int room = LZ4_compressBound(size);
  value.resize(start + room);
  PutFixed(&value[start - sizeof size], size);
  value.resize(start + LZ4_compress_default(rest.data(), &value[start], size, room));
  if (value.size() > kMaxValueBytes) return too_large();
  return value;
}

absl::StatusOr<std::string> UnpackMap(std::string_view value, std::string_view name) {
  const auto damaged = [&] {
    return absl::DataLossError(fmt::format(
        "{} is damaged or is not a map; restore it, or use another name in --map", name));
  };
  std::string text(FirstLineOf(value));
  const size_t start = text.size();
  if (value.size() < start + sizeof(uint32_t)) return damaged();
  const auto size = LoadFixed<uint32_t>(&value[start]);
  if (size > kMaxTextBytes) return damaged();
  const std::string_view block = value.substr(start + sizeof size);
  text.resize(start + size);
  const int unpacked = LZ4_decompress_safe(block.data(), &text[start], block.size(), size);
  if (unpacked != static_cast<int>(size)) return damaged();
  return text;
}

}  // namespace ridge
