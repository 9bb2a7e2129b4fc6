#include "node/types/stream_group.h"

#include "node/types/composed_key.h"

namespace ridge {

std::optional<StreamGroup> StreamGroup::Find(StreamTree& stream, std::string_view name) {
  const std::optional<TreeItem> item = stream.tree().Find(ComposedKey(StreamTree::kGroups, name));
  return item ? std::optional(StreamGroup(stream, name, *item)) : std::nullopt;
}

bool StreamGroup::Create(StreamTree& stream, std::string_view name,
                         const StreamPosition& position) {
  if (Find(stream, name)) return false;
  const Stored stored{stream.NewNumber(), position};
  return stream.tree().Put(ComposedKey(StreamTree::kGroups, name), BytesOf(stored));
}

Ranks StreamGroup::RanksOfAll(StreamTree& stream) {
  return {stream.tree().RankOf(ComposedKey(StreamTree::kGroups)),
          stream.tree().RankOf(ComposedKey(StreamTree::kGroups + 1))};
}

void StreamGroup::ForEachIn(StreamTree& stream, absl::FunctionRef<bool(StreamGroup&)> visit) {
  stream.tree().ForEach(RanksOfAll(stream), Order::kRising, [&](const TreeItem& item) {
    const std::string name(ComposedKeyReader(item.key()).rest());
    StreamGroup group(stream, name, item);
    return visit(group);
  });
}

Ranks StreamGroup::RanksIn(char index) {
  return {tree().RankOf(ComposedKey(index, number())),
          tree().RankOf(ComposedKey(index, number() + 1))};
}

void StreamGroup::Destroy() {
  for (const char index :
       {StreamTree::kConsumers, StreamTree::kNames, StreamTree::kOwned, StreamTree::kPending}) {
    tree().Erase(RanksIn(index));
  }
  tree().Erase(ComposedKey(StreamTree::kGroups, name_));
}

void StreamGroup::SetPosition(const StreamPosition& position) {
  stored_.position = position;
  tree().Put(ComposedKey(StreamTree::kGroups, name_), BytesOf(stored_));
}

std::optional<StreamConsumer> StreamGroup::FindConsumer(std::string_view name) {
  const auto item = tree().Find(ComposedKey(StreamTree::kConsumers, number(), name));
  return item ? std::optional(Decoder(item->value()).Fixed<StreamConsumer>()) : std::nullopt;
}

std::string StreamGroup::NameOf(uint64_t consumer) {
  const auto item = tree().Find(ComposedKey(StreamTree::kNames, number(), consumer));
  return std::string(item ? item->value() : "");
}

void StreamGroup::ForEachConsumer(ConsumerVisit visit) {
  tree().ForEach(RanksIn(StreamTree::kConsumers), Order::kRising, [&](const TreeItem& item) {
    ComposedKeyReader key(item.key());
    key.Number();
    return visit(std::string(key.rest()), Decoder(item.value()).Fixed<StreamConsumer>());
  });
}

StreamConsumer StreamGroup::Meet(std::string_view name, UnixMs now) {
  if (const std::optional<StreamConsumer> known = FindConsumer(name)) {
    return {known->number, now, known->active};
  }
  const uint64_t consumer = stream_.NewNumber();
  tree().Put(ComposedKey(StreamTree::kNames, number(), consumer), name);
  return {consumer, now};
}

void StreamGroup::SaveConsumer(std::string_view name, const StreamConsumer& consumer) {
  tree().Put(ComposedKey(StreamTree::kConsumers, number(), name), BytesOf(consumer));
}

uint64_t StreamGroup::EraseConsumer(std::string_view name) {
  const std::optional<StreamConsumer> consumer = FindConsumer(name);
  if (!consumer) return 0;
  const uint64_t pending = CountPendingOf(consumer->number);
  ErasePendingOf(consumer->number);
  tree().Erase(ComposedKey(StreamTree::kNames, number(), consumer->number));
  tree().Erase(ComposedKey(StreamTree::kConsumers, number(), name));
  return pending;
}

}  // namespace ridge
