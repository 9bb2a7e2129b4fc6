#include "node/keyspace/key_ref.h"

#include <algorithm>
#include <array>

#include "base/logging.h"
#include "node/keyspace/attempt.h"

namespace ridge {
namespace {

// A value this small is logged whole, so that no other copy has to load it.
constexpr size_t kLoggedWholeBytes = 96;

}  // namespace

void KeyRef::FindCellAgain() {
  if (std::exchange(inserts_at_open_, attempt_->inserts_) != attempt_->inserts_) {
    cell_ = database_->table().Find(key_);
  }
}

void KeyRef::NoteOldValue() {
  Buffer& undo = attempt_->undo_;
  char* at = undo.Reserve(1 + kMaxVarintBytes + value_.bytes.size());
  undo.Commit(PutString(PutFixed(at, value_.type), value_.bytes));
}

void KeyRef::Write(const Value& after) {
  if (value_.type > ValueType::kString && !key_.is_page) [[unlikely]] {
    const PageRun pages = PageRun::Of(value_);
    if (pages.generation != 0 && pages.generation != PageRun::Of(after).generation) {
      DeletePages(pages);
    }
  }
  Replace(after);
}

void KeyRef::Replace(const Value& after) {
  Attempt& attempt = *attempt_;
  if (attempt.doomed()) return;
  FindCellAgain();
  NoteOldValue();
  const Presence before = Presence::Of(value_);
  const Effect::Kind kind = key_.is_page ? Effect::Kind::kWritePage : Effect::Kind::kWrite;
  AppendEffect(attempt.keyspace_->open_effects_,
               {kind, database_number_, key_.bytes, before, after});
  if (cell_ == nullptr) ++attempt.inserts_;
  if (!before.exists) attempt.added_bytes_ += after.bytes.size();
  value_ = database_->Write(key_, cell_, before, after, attempt.open_index())->value();
  attempt.must_wait_ = true;
}

void KeyRef::Change(const Edit& edit) {
  Attempt& attempt = *attempt_;
  if (attempt.doomed()) return;
  const size_t size = edit.SizeAfter(value_.bytes);
  if (std::max(size, value_.bytes.size()) <= kLoggedWholeBytes) {
    std::array<char, kLoggedWholeBytes> bytes;
    CopyBytes(bytes.data(), value_.bytes);
    edit.Apply(bytes.data(), value_.bytes.size());
    return Replace({value_.type, value_.deadline, {bytes.data(), size}});
  }
  FindCellAgain();
  if (edit.has_inverse()) {
    const Edit inverse = edit.Inverse(value_.bytes);
    attempt.undo_.Commit(
        inverse.Put(attempt.undo_.Reserve(Edit::kOverhead + inverse.bytes.size())));
  } else {
    NoteOldValue();
  }
  AppendEditEffect(attempt.keyspace_->open_effects_, database_number_, key_.bytes, key_.is_page,
                   edit);
  const Record* const in_place = cell_->dirty() ? cell_->record() : nullptr;
  const Record* const record = database_->Change(key_, cell_, edit, size, attempt.open_index());
  if (record != in_place) attempt.other_cost_ += size / 2;
  value_ = record->value();
  attempt.must_wait_ = true;
}

void KeyRef::SetDeadline(UnixMs deadline) {
  std::optional<FieldDeadlines> fields = FieldDeadlines::Of(value_);
  if (!fields) return Replace({value_.type, deadline, value_.bytes});
  fields->key_deadline = deadline;
  const TreePage root(value_.bytes);
  Replace({value_.type, Earlier(value_.deadline, deadline),
           root.WithHead({root.head().paging, BytesOf(*fields)})});
}

void KeyRef::TakeOver(KeyRef& source) {
  RIDGE_CHECK(SharesPagesWith(source));
  Write(source.value_);
  source.Replace({});
}

KeyRef KeyRef::OpenPage(const PageName& name, IfAbsent if_absent) const {
  return attempt_->Find(*database_, database_number_, HashedKey(name.view(), /*page=*/true),
                        if_absent);
}

void KeyRef::DeletePages(PageRun pages) const { attempt_->Drop(database_number_, slot(), pages); }

}  // namespace ridge
