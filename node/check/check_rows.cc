#include "node/check/check_rows.h"

#include "base/hash.h"
#include "node/check/check_deadlines.h"
#include "node/check/check_generations.h"
#include "node/check/check_pages.h"
#include "node/keyspace/kept_replies.h"
#include "node/store/rows.h"
#include "protocol/limits.h"

namespace ridge {
namespace {

constexpr uint64_t kRowsPerProgress = 1 << 16;

// Of one slot and database.
struct Tally {
  uint64_t keys = 0, counted_keys = 0;
  uint64_t dated = 0, counted_dated = 0;
  // Hashes of the records' deadlines are added, and those of the index subtracted.
  uint64_t deadline_balance = 0;
};

// Whether `value` is exactly this many varints.
bool IsVarints(std::string_view value, int count) {
  Decoder in(value);
  while (count-- > 0) in.Varint();
  return in.ok() && in.empty();
}

// Takes a store's rows in order.
class RowCheck {
 public:
  RowCheck(Store& store, SlotRange slots, Findings& findings)
      : store_(store), slots_(slots), findings_(findings), generations_(store, findings) {}

  absl::Status Add(std::string_view key, std::string_view value) {
    has_rows_ = true;
    RIDGE_ASSIGN_OR_RETURN(const bool well_formed, Take(key, value));
    if (!well_formed) findings_.Add("row {} is malformed", Quoted(key));
    return absl::OkStatus();
  }

  absl::StatusOr<uint64_t> Finish() {
    if (has_rows_ && !has_position_) findings_.Add("it has rows, but no log position");
    RIDGE_RETURN_IF_ERROR(generations_.Finish());
    uint64_t keys = 0;
    for (const auto& [group, tally] : tallies_) {
      const auto [slot, database] = group;
      keys += tally.keys;
      if (tally.keys != tally.counted_keys || tally.dated != tally.counted_dated) {
        findings_.Add("slot {} of database {} has {} keys and {} deadlines, but counts {} and {}",
                      slot, database, tally.keys, tally.dated, tally.counted_keys,
                      tally.counted_dated);
      }
      if (tally.deadline_balance != 0) {
        RIDGE_RETURN_IF_ERROR(NameWrongDeadlines(store_, slot, database, findings_));
      }
    }
    return keys;
  }

 private:
  // Each of these returns whether the row is well-formed.
  absl::StatusOr<bool> Take(std::string_view key, std::string_view value) {
    if (key == rows::kPositionKey) {
      has_position_ = true;
      return IsVarints(value, 3);
    }
    if (key == rows::kGenerationKey) {
      last_generation_ = Decoder(value).Varint();
      return IsVarints(value, 1);
    }
    if (key == rows::kKeptRepliesKey) return KeptReplies::Decode(value).has_value();
    if (key == rows::kOrderKey) return DatabaseOrder::In(value).has_value();
    const rows::KeyParts row(key);
    if (!row.rest.ok() || row.slot >= kSlots || row.database >= kDatabases) return false;
    if (!slots_.Contains(row.slot)) {
      findings_.Add("row {} is in slot {}, which is not this shard's", Quoted(key), row.slot);
    }
    Tally& tally = tallies_[{row.slot, row.database}];
    switch (static_cast<rows::Kind>(key.front())) {
      case rows::Kind::kPage:
        return rows::ReadPageParts(key) && rows::ReadValue(value);
      case rows::Kind::kCount:
        return row.rest.empty() && TakeCount(value, tally);
      case rows::Kind::kDeadline:
        return value.empty() && TakeDeadline(row.rest, tally);
      case rows::Kind::kRecord:
        return TakeRecord(row, value, tally);
    }
    return false;
  }

  static bool TakeCount(std::string_view value, Tally& tally) {
    Decoder in(value);
    tally.counted_keys = in.Varint();
    tally.counted_dated = in.Varint();
    return in.ok() && in.empty();
  }

  static bool TakeDeadline(Decoder name, Tally& tally) {
    const uint64_t deadline = be64toh(name.Fixed<uint64_t>());
    if (!name.ok() || deadline == kNoDeadline) return false;
    tally.deadline_balance -= Hash(name.rest(), deadline);
    return true;
  }

  absl::StatusOr<bool> TakeRecord(const rows::KeyParts& row, std::string_view stored,
                                  Tally& tally) {
    const std::string_view key = row.rest.rest();
    ++tally.keys;
    if (SlotOf(key) != row.slot) {
      findings_.Add("key {} in database {} is kept in slot {}, not in its own, {}", Quoted(key),
                    row.database, row.slot, SlotOf(key));
    }
    const std::optional<Value> value = rows::ReadValue(stored);
    if (!value || key.size() > kMaxKeyBytes) return false;
    if (value->deadline != kNoDeadline) {
      ++tally.dated;
      tally.deadline_balance += Hash(key, value->deadline);
    }
    if (value->type == ValueType::kString) return true;
    generations_.Add(row, *value);
    const uint64_t generation = PageRun::Of(*value).generation;
    const bool is_string = value->type == ValueType::kLongString;
    if (generation > last_generation_ || (is_string && generation == 0)) {
      findings_.Add("key {} in database {} has a generation that was never given out", Quoted(key),
                    row.database);
    }
    RIDGE_ASSIGN_OR_RETURN(const std::string fault,
                           FindFaultInPages(store_, row.slot, row.database, *value));
    if (!fault.empty()) findings_.Add("key {} in database {} {}", Quoted(key), row.database, fault);
    return !is_string || LongString::In(value->bytes).size <= kMaxValueBytes;
  }

  Store& store_;
  const SlotRange slots_;
  Findings& findings_;
  GenerationCheck generations_;
  absl::btree_map<std::pair<Slot, int>, Tally> tallies_;
  uint64_t last_generation_ = 0;
  bool has_rows_ = false;
  bool has_position_ = false;
};

}  // namespace

absl::StatusOr<uint64_t> CheckRows(Store& store, SlotRange slots, Findings& findings,
                                   absl::FunctionRef<void(uint64_t)> progress) {
  RowCheck check(store, slots, findings);
  const auto cursor = store.Read(std::string(rows::kPrefixBytes, '\xff'));
  uint64_t count = 0;
  for (cursor->Seek(""); cursor->valid(); cursor->Next()) {
    RIDGE_RETURN_IF_ERROR(check.Add(cursor->key(), cursor->value()));
    if (++count % kRowsPerProgress == 0) progress(count);
  }
  RIDGE_RETURN_IF_ERROR(cursor->status());
  return check.Finish();
}

}  // namespace ridge
