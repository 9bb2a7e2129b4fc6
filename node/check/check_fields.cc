#include "node/check/check_fields.h"

#include "base/hash.h"
#include "node/types/composed_key.h"
#include "node/types/hash_fields.h"

namespace ridge {

void FieldDeadlineCheck::Add(const TreeEntry& entry) {
  // The entry of a long key holds more of its field than this.
  constexpr size_t kComparedBytes = 100;
  ComposedKeyReader key(entry.key.bytes);
  if (entry.key.bytes.starts_with(HashFields::kByDeadline)) {
    const auto deadline = static_cast<UnixMs>(key.Number());
    ++dated_;
    earliest_ = Earlier(earliest_, deadline);
    balance_ += Hash(key.rest().substr(0, kComparedBytes), deadline);
  } else if (entry.key.bytes.starts_with(HashFields::kDeadlineOfField)) {
    const auto deadline = Decoder(entry.value.bytes).Fixed<UnixMs>();
    balance_ -= Hash(key.rest().substr(0, kComparedBytes), deadline);
  }
}

bool FieldDeadlineCheck::Agree(const Value& hash) const {
  if (balance_ != 0) return false;
  if (dated_ == 0) return TreePage(hash.bytes).head().meta.empty();
  const std::optional<FieldDeadlines> meta = FieldDeadlines::Of(hash);
  return meta && meta->fields == dated_ && hash.deadline <= Earlier(meta->key_deadline, earliest_);
}

}  // namespace ridge
