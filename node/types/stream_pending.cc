// The part of a StreamGroup that keeps its pending entries, by ID and by consumer.

#include <vector>

#include "node/types/composed_key.h"
#include "node/types/stream_group.h"
#include "node/types/tree_cursor.h"

namespace ridge {
namespace {

StreamDelivery DeliveryIn(const TreeItem& item) {
  return Decoder(item.value()).Fixed<StreamDelivery>();
}

}  // namespace

ComposedKey StreamGroup::PendingKey(StreamId id) const {
  return ComposedKey(StreamTree::kPending, number(), id.ms, id.sequence);
}

ComposedKey StreamGroup::OwnedKey(uint64_t consumer, StreamId id) const {
  return ComposedKey(StreamTree::kOwned, number(), consumer, id.ms, id.sequence);
}

Ranks StreamGroup::RanksOwnedBy(uint64_t consumer) {
  return {tree().RankOf(OwnedKey(consumer, kZeroStreamId)),
          tree().RankOf(OwnedKey(consumer + 1, kZeroStreamId))};
}

std::optional<StreamDelivery> StreamGroup::FindPending(StreamId id) {
  const std::optional<TreeItem> item = tree().Find(PendingKey(id));
  return item ? std::optional(DeliveryIn(*item)) : std::nullopt;
}

void StreamGroup::ForEachPending(StreamRange range, Order order, PendingVisit visit) {
  stream_.ForEachBetween(
      PendingKey(range.first), PendingKey(range.last), order,
      [&](StreamId id, const TreeItem& item) { return visit(id, DeliveryIn(item)); });
}

void StreamGroup::ForEachOwned(uint64_t consumer, StreamRange range, StreamTree::Visit visit) {
  stream_.ForEachBetween(OwnedKey(consumer, range.first), OwnedKey(consumer, range.last),
                         Order::kRising, visit);
}

void StreamGroup::ForEachPendingOf(uint64_t consumer, StreamRange range, PendingVisit visit) {
  ForEachOwned(consumer, range, [&](StreamId id, const TreeItem&) {
    return visit(id, FindPending(id).value_or(StreamDelivery{consumer}));
  });
}

void StreamGroup::SetPending(StreamId id, const StreamDelivery& delivery) {
  const ComposedKey key = PendingKey(id);
  TreeCursor cursor(tree(), key);
  const bool was_pending = cursor.found();
  const uint64_t owner = was_pending ? DeliveryIn(cursor.item()).consumer : 0;
  was_pending ? cursor.SetValue(BytesOf(delivery)) : cursor.Insert(key, BytesOf(delivery));
  if (owner == delivery.consumer) return;
  if (was_pending) tree().Erase(OwnedKey(owner, id));
  tree().Put(OwnedKey(delivery.consumer, id));
}

bool StreamGroup::ErasePending(StreamId id) {
  TreeCursor cursor(tree(), PendingKey(id));
  if (!cursor.found()) return false;
  const uint64_t owner = DeliveryIn(cursor.item()).consumer;
  cursor.Erase();
  tree().Erase(OwnedKey(owner, id));
  return true;
}

// The owners' index comes first in the tree, so its ranks hold while the other shrinks.
void StreamGroup::ErasePendingOf(uint64_t consumer) {
  const Ranks owned = RanksOwnedBy(consumer), all = RanksIn(StreamTree::kPending);
  if (tree().doomed()) return;
  if (owned.size() == all.size()) {
    tree().Erase(all);
  } else if (tree().key().attempt().MayWrite(owned.size() * sizeof(StreamId))) {
    std::vector<StreamId> ids;
    ForEachOwned(consumer, {}, [&](StreamId id, const TreeItem&) {
      ids.push_back(id);
      return true;
    });
    for (const StreamId id : ids) tree().Erase(PendingKey(id));
  }
  tree().Erase(owned);
}

}  // namespace ridge
