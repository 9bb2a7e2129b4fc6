#include "node/types/stream_tree.h"

#include <array>
#include <string>

#include "node/types/composed_key.h"
#include "node/types/tree_cursor.h"

namespace ridge {

StreamId StreamIdEnding(std::string_view key) {
  Decoder in(key.substr(key.size() - std::min(key.size(), sizeof(StreamId))));
  return {be64toh(in.Fixed<uint64_t>()), be64toh(in.Fixed<uint64_t>())};
}

StreamId StreamTree::EdgeId(Order order) {
  if (state_.length == 0) return kZeroStreamId;
  const TreeCursor edge(tree_, order == Order::kRising ? first_rank() : tree_.size() - 1);
  return edge.found() ? StreamIdEnding(edge.item().key()) : kZeroStreamId;
}

uint64_t StreamTree::CountBelow(StreamId id) {
  if (id > state_.last_id) return state_.length;
  const uint64_t rank = tree_.RankOf(ComposedKey(kEntries, id.ms, id.sequence));
  return std::max(rank, first_rank()) - first_rank();
}

std::optional<TreeItem> StreamTree::Find(StreamId id) {
  return tree_.Find(ComposedKey(kEntries, id.ms, id.sequence));
}

void StreamTree::ForEach(StreamRange range, Order order, Visit visit) {
  if (range.first > state_.last_id || state_.length == 0) return;
  ForEachBetween(ComposedKey(kEntries, range.first.ms, range.first.sequence),
                 ComposedKey(kEntries, range.last.ms, range.last.sequence), order, visit);
}

// The far end is not looked up: a count usually stops the walk long before its page.
void StreamTree::ForEachBetween(std::string_view first, std::string_view last, Order order,
                                Visit visit) {
  if (first > last) return;
  const bool rising = order == Order::kRising;
  const TreeCursor start(tree_, rising ? first : last);
  const Ranks ranks =
      rising ? Ranks{start.rank(), tree_.size()} : Ranks{0, start.rank() + (start.found() ? 1 : 0)};
  tree_.ForEach(ranks, order, [&](const TreeItem& item) {
    const std::string_view key = item.key();
    return (rising ? key <= last : key >= first) && visit(StreamIdEnding(key), item);
  });
}

size_t StreamTree::BytesFor(std::span<const std::string_view> words) {
  size_t bytes = kMaxVarintBytes;
  for (const std::string_view word : words) bytes += kMaxVarintBytes + word.size();
  return bytes;
}

void StreamTree::Append(StreamId id, std::span<const std::string_view> words) {
  std::array<char, 2 * Tree::kShortValueBytes> room;
  std::string more_room;
  if (const size_t bytes = BytesFor(words); bytes > room.size()) more_room.resize(bytes);
  char* const start = more_room.empty() ? room.data() : more_room.data();
  char* end = PutVarint(start, words.size());
  for (const std::string_view word : words) end = PutString(end, word);

  TreeCursor(tree_, tree_.size()).Insert(ComposedKey(kEntries, id.ms, id.sequence), {start, end});
  state_.last_id = id;
  ++state_.length;
  ++state_.entries_added;
  SaveState();
}

bool StreamTree::Erase(StreamId id) {
  if (!tree_.Erase(ComposedKey(kEntries, id.ms, id.sequence))) return false;
  --state_.length;
  state_.max_deleted_id = std::max(state_.max_deleted_id, id);
  SaveState();
  return true;
}

void StreamTree::EraseOldest(uint64_t count) {
  if (count == 0) return;
  tree_.Erase(Ranks{first_rank(), first_rank() + count});
  state_.length -= count;
  SaveState();
}

void StreamTree::SetHistory(StreamId last_id, uint64_t entries_added, StreamId max_deleted_id) {
  state_.last_id = last_id;
  state_.entries_added = entries_added;
  state_.max_deleted_id = max_deleted_id;
  SaveState();
}

uint64_t StreamTree::NewNumber() {
  ++state_.last_number;
  SaveState();
  return state_.last_number;
}

}  // namespace ridge
