#include "node/types/hash_fields.h"

#include <string>
#include <vector>

#include "node/types/tree_cursor.h"

namespace ridge {
namespace {

ComposedKey DeadlineKey(UnixMs deadline, std::string_view field) {
  return ComposedKey(HashFields::kByDeadline, static_cast<uint64_t>(deadline), field);
}

}  // namespace

std::optional<TreeItem> HashFields::Find(std::string_view field) {
  return tree_.Find(ValueKey(field));
}

UnixMs HashFields::DeadlineOf(std::string_view field) {
  if (dated() == 0) return kNoDeadline;
  const std::optional<TreeItem> item = tree_.Find(ComposedKey(kDeadlineOfField, field));
  return item ? Decoder(item->value()).Fixed<UnixMs>() : kNoDeadline;
}

bool HashFields::Set(std::string_view field, std::string_view value) {
  return tree_.Put(ValueKey(field), value);
}

void HashFields::Update(std::string_view field, absl::FunctionRef<Bytes(Bytes)> decide) {
  const ComposedKey key = ValueKey(field);
  TreeCursor cursor(tree_, key);
  const Bytes value = decide(cursor.found() ? Bytes(cursor.item().value()) : std::nullopt);
  if (value) cursor.found() ? cursor.SetValue(*value) : cursor.Insert(key, *value);
}

bool HashFields::SetDeadline(std::string_view field, UnixMs deadline) {
  const UnixMs old = DeadlineOf(field);
  if (old == deadline) return false;
  FieldDeadlines meta{tree_.key().deadline(), dated()};
  if (old != kNoDeadline) {
    tree_.Erase(DeadlineKey(old, field));
    --meta.fields;
  }
  if (deadline != kNoDeadline) {
    tree_.Put(DeadlineKey(deadline, field));
    tree_.Put(ComposedKey(kDeadlineOfField, field), BytesOf(deadline));
    ++meta.fields;
  } else {
    tree_.Erase(ComposedKey(kDeadlineOfField, field));
  }
  // The record's deadline rises only once it has passed, since to change it rewrites the root.
  meta.fields == 0 ? tree_.SetMeta({}, meta.key_deadline)
                   : tree_.SetMeta(BytesOf(meta), Earlier(tree_.key().value().deadline, deadline));
  return true;
}

bool HashFields::Erase(std::string_view field) {
  SetDeadline(field, kNoDeadline);
  return tree_.Erase(ValueKey(field));
}

bool HashFields::Reclaim(size_t limit) {
  constexpr size_t kMostBytes = size_t{256} << 10;
  constexpr size_t kRootEditsPerField = 4;  // Each of them logs the key.
  const UnixMs now = tree_.key().attempt().now();
  std::vector<std::string> expired;
  size_t bytes = 0;
  UnixMs next = kNoDeadline;
  tree_.ForEach({0, dated()}, Order::kRising, [&](const TreeItem& item) {
    ComposedKeyReader key(item.key());
    next = static_cast<UnixMs>(key.Number());
    if (!HasPassed(next, now) || expired.size() == limit || bytes > kMostBytes) return false;
    bytes +=
        expired.emplace_back(key.rest()).size() + kRootEditsPerField * tree_.key().name().size();
    return true;
  });
  for (const std::string& field : expired) Erase(field);
  const std::optional<FieldDeadlines> meta = FieldDeadlines::Of(tree_.key().value());
  if (!meta) return true;
  tree_.SetMeta(BytesOf(*meta), Earlier(meta->key_deadline, next));
  return !HasPassed(next, now);
}

}  // namespace ridge
