#pragma once

// The bodies of MessageType::kShipping. The fetcher sends requests on a link that it has dialled,
// and numbers its transfers. Each kOpen and kRead gets one answer, in order, until a refusal, which
// may come at any time and ends the transfer.
//
//   request = kind:varint transfer:varint copy:varint file:varint offset:varint bytes:varint
//   answer  = kind:varint transfer:varint data
//   files   = (name:string bytes:varint fingerprint:varint)*

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "node/store/store.h"
#include "protocol/link.h"

namespace ridge::shipping {

inline constexpr uint64_t kChunkBytes = uint64_t{256} << 10;
// The chunks of one transfer that are asked for and not yet on the learner's disk.
inline constexpr size_t kWindowChunks = 4;
// That one worker sends at a time, and that it fetches.
inline constexpr size_t kMaxTransfers = 2;
inline constexpr size_t kMaxFiles = size_t{1} << 18;
inline constexpr uint64_t kMaxFileBytes = uint64_t{1} << 44;
inline constexpr size_t kMaxNameBytes = 128;

// Part of the file at this position in the list.
struct Chunk {
  uint64_t file = 0;
  uint64_t offset = 0;
  uint64_t bytes = 0;
};

struct Request {
  enum class Kind : uint64_t {
    kOpen = 1,     // Take a checkpoint of `copy`.
    kRead = 2,     // Send `chunk`.
    kStay = 3,     // The fetcher is still at work.
    kFinish = 4,   // It has all, and is about to need the log.
    kAbandon = 5,  // It has given up.
    kSuspect = 6,  // The files of `copy` keep failing their check. Part of no transfer.
  };

  Kind kind{};
  uint64_t transfer = 0;
  CopyId copy{};
  Chunk chunk;

  void SendOn(Link& link) const;
  // Nothing if it is malformed.
  static std::optional<Request> Read(std::string_view body);
};

struct Answer {
  enum class Kind : uint64_t {
    kFiles = 1,
    kChunk = 2,  // LZ4-compressed if it is shorter than what was asked for.
    // The refusals.
    kBusy = 3,
    kNoCopy = 4,
    kUnreadable = 5,
    kExpired = 6,  // The log after the checkpoint is no longer held.
  };

  Kind kind{};
  uint64_t transfer = 0;
  std::string_view data;

  void SendOn(Link& link) const;
  static std::optional<Answer> Read(std::string_view body);
};

Buffer EncodeFiles(std::span<const CheckpointFile> files);
// Nothing if it is malformed, breaks a limit, or has a name that is unsafe or repeated.
std::optional<std::vector<CheckpointFile>> DecodeFiles(std::string_view data);

std::string PackChunk(std::string bytes);
// Nothing unless `data` stands for exactly this many bytes, which are at most kChunkBytes.
std::optional<std::string> UnpackChunk(std::string data, uint64_t bytes);

}  // namespace ridge::shipping
