#include "node/types/stream_progress.h"

namespace ridge {

StreamPosition StreamProgress::After(const StreamPosition& position, StreamId id) const {
  const bool counts_on = position.last_id >= first_id_ && StaysExact(position);
  return {id, counts_on ? position.entries_read + 1 : AddedThrough(id)};
}

std::optional<int64_t> StreamProgress::LagOf(const StreamPosition& position) const {
  if (state_.entries_added == 0) return 0;
  const uint64_t read =
      StaysExact(position) ? position.entries_read : AddedThrough(position.last_id);
  if (read == StreamPosition::kUnknown) return std::nullopt;
  return static_cast<int64_t>(state_.entries_added - read);
}

// Its count is known, and nothing from there on has been deleted.
bool StreamProgress::StaysExact(const StreamPosition& position) const {
  const bool has_gaps = state_.length > 0 && state_.max_deleted_id != kZeroStreamId;
  return position.entries_read != StreamPosition::kUnknown &&
         !(has_gaps && state_.max_deleted_id >= position.last_id);
}

// It can be told only at the two ends of the stream.
uint64_t StreamProgress::AddedThrough(StreamId id) const {
  const uint64_t added = state_.entries_added;
  if (added == 0 || (state_.length == 0 && id <= state_.last_id)) return added;
  if (id != kZeroStreamId && id < state_.max_deleted_id) return StreamPosition::kUnknown;
  if (id == state_.last_id) return added;
  if (id > first_id_ || state_.max_deleted_id >= first_id_) return StreamPosition::kUnknown;
  return added - state_.length + (id == first_id_ ? 1 : 0);
}

}  // namespace ridge
