#include "node/check/check_fields.h"

#include "base/hash.h"
#include "node/types/composed_key.h"
#include "node/types/hash_fields.h"

namespace ridge {

void FieldDeadlineCheck::Add(const TreeEntry& entry, HashRest hash) {
  ComposedKeyReader key(entry.key.bytes);
  const auto hash_with_field = [&](UnixMs deadline) {
    return Hash(BytesOf(deadline), hash(entry.key, entry.key.bytes.size() - key.rest().size()));
  };
  if (entry.key.bytes.starts_with(HashFields::kByDeadline)) {
    const auto deadline = static_cast<UnixMs>(key.Number());
    ++dated_;
    earliest_ = Earlier(earliest_, deadline);
    balance_ += hash_with_field(deadline);
  } else if (entry.key.bytes.starts_with(HashFields::kDeadlineOfField)) {
    balance_ -= hash_with_field(Decoder(entry.value.bytes).Fixed<UnixMs>());
  }
}

bool FieldDeadlineCheck::Agree(const Value& hash) const {
  if (balance_ != 0) return false;
  if (dated_ == 0) return TreePage(hash.bytes).head().meta.empty();
  const std::optional<FieldDeadlines> meta = FieldDeadlines::Of(hash);
  return meta && meta->fields == dated_ && hash.deadline <= Earlier(meta->key_deadline, earliest_);
}

}  // namespace ridge
