#include "node/shipping/messages.h"

#include <lz4.h>

#include <algorithm>
#include <set>

namespace ridge::shipping {
namespace {

bool IsSafeName(std::string_view name) {
  const auto is_plain = [](char c) {
    return (c >= '0' && c <= '9') || (c >= 'A' && c <= 'Z') || (c >= 'a' && c <= 'z') || c == '.' ||
           c == '-' || c == '_';
  };
  return !name.empty() && name.size() <= kMaxNameBytes && name.front() != '.' &&
         std::ranges::all_of(name, is_plain);
}

}  // namespace

void Request::SendOn(Link& link) const {
  link.Send(MessageType::kShipping, [this](Buffer& out) {
    AppendVarints(out, kind, transfer, copy, chunk.file, chunk.offset, chunk.bytes);
  });
}

std::optional<Request> Request::Read(std::string_view body) {
  Decoder in(body);
  const Request request{
      in.Varint<Kind>(), in.Varint(), in.Varint<CopyId>(), {in.Varint(), in.Varint(), in.Varint()}};
  const bool known = request.kind >= Kind::kOpen && request.kind <= Kind::kSuspect;
  return in.ok() && in.empty() && known ? std::optional(request) : std::nullopt;
}

void Answer::SendOn(Link& link) const {
  link.Send(MessageType::kShipping, [this](Buffer& out) {
    AppendVarints(out, kind, transfer);
    out.Append(data);
  });
}

std::optional<Answer> Answer::Read(std::string_view body) {
  Decoder in(body);
  const Answer answer{in.Varint<Kind>(), in.Varint(), in.rest()};
  const bool known = answer.kind >= Kind::kFiles && answer.kind <= Kind::kExpired;
  return in.ok() && known ? std::optional(answer) : std::nullopt;
}

Buffer EncodeFiles(std::span<const CheckpointFile> files) {
  Buffer out;
  for (const CheckpointFile& file : files) {
    AppendString(out, file.name);
    AppendVarints(out, file.bytes, file.fingerprint);
  }
  return out;
}

std::optional<std::vector<CheckpointFile>> DecodeFiles(std::string_view data) {
  std::vector<CheckpointFile> files;
  std::set<std::string_view> names;
  for (Decoder in(data); !in.empty();) {
    const std::string_view name = in.String();
    if (!IsSafeName(name) || !names.insert(name).second) return std::nullopt;
    files.push_back({std::string(name), in.Varint(), in.Varint()});
    if (!in.ok() || files.size() > kMaxFiles || files.back().bytes > kMaxFileBytes) {
      return std::nullopt;
    }
  }
  return files;
}

std::string PackChunk(std::string bytes) {
  // Gives 0 unless it saves a sixteenth.
  std::string packed(bytes.size() / 16 * 15, '\0');
  packed.resize(LZ4_compress_default(bytes.data(), packed.data(), bytes.size(), packed.size()));
  return packed.empty() ? std::move(bytes) : std::move(packed);
}

std::optional<std::string> UnpackChunk(std::string data, uint64_t bytes) {
  if (data.size() == bytes) return data;
  if (data.size() > bytes) return std::nullopt;
  std::string unpacked(bytes, '\0');
  const auto size = static_cast<int>(bytes);
  if (LZ4_decompress_safe(data.data(), unpacked.data(), data.size(), size) != size) {
    return std::nullopt;
  }
  return unpacked;
}

}  // namespace ridge::shipping
