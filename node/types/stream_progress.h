#pragma once

#include <optional>

#include "node/types/stream_tree.h"

namespace ridge {

// How far a consumer group has come.
struct StreamPosition {
  static constexpr uint64_t kUnknown = UINT64_MAX;

  StreamId last_id;
  uint64_t entries_read = kUnknown;  // Of all that were ever added.
};

// Counts what groups have read, by Valkey's rules: a deleted entry can make the count unknown.
class StreamProgress {
 public:
  explicit StreamProgress(StreamTree& stream)
      : state_(stream.state()), first_id_(stream.EdgeId(Order::kRising)) {}

  StreamId first_id() const { return first_id_; }
  // `id` is the entry that follows `position`.
  StreamPosition After(const StreamPosition& position, StreamId id) const;
  // How many entries are still to be read.
  std::optional<int64_t> LagOf(const StreamPosition& position) const;

 private:
  bool StaysExact(const StreamPosition& position) const;
  uint64_t AddedThrough(StreamId id) const;

  StreamTree::State state_;
  StreamId first_id_;
};

}  // namespace ridge
