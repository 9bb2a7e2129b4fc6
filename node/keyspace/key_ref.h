#pragma once

#include <string_view>

#include "node/keyspace/edit.h"
#include "node/keyspace/field_deadlines.h"
#include "node/keyspace/record_table.h"

namespace ridge {

class Attempt;
class Database;

// A key opened by a command. An expired key has been deleted by then, and so is missing. Writing a
// key invalidates views of its bytes, and any other KeyRef to the same key.
class KeyRef {
 public:
  bool exists() const { return value_.exists(); }
  ValueType type() const { return is_long() ? ValueType::kString : value_.type; }
  // Missing, or of this type.
  bool Holds(ValueType wanted) const { return !exists() || type() == wanted; }
  // kNoDeadline if it has none or is missing.
  UnixMs deadline() const { return KeyDeadlineOf(value_); }

  // The key exists. kNoDeadline removes its deadline.
  void SetDeadline(UnixMs deadline);
  void Delete() {
    if (exists()) Write({});
  }
  // Makes the key a string. `bytes` are not a part of its present value.
  void SetString(std::string_view bytes, UnixMs deadline) {
    if (bytes.size() > kPageBytes) [[unlikely]] {
      return SetLongString(bytes, deadline);
    }
    Write({ValueType::kString, deadline, bytes});
  }

  // These are for a key that is a string, or missing and so empty.

  size_t size() const { return is_long() ? long_string().size : value_.bytes.size(); }
  bool is_long() const { return value_.type == ValueType::kLongString; }
  // Empty for a long string.
  std::string_view short_bytes() const { return is_long() ? std::string_view() : value_.bytes; }
  // Opens the pages of a stretch of the string, and returns whether it can be copied. If not, the
  // attempt is doomed.
  bool Fetch(size_t offset, size_t size) const;
  void CopyTo(char* out, size_t offset, size_t size) const;
  bool Equals(std::string_view bytes) const;
  // Writes `bytes` at `offset`, with zeros up to there, and keeps the deadline. They are not a part
  // of its present value.
  void Overwrite(size_t offset, std::string_view bytes);
  // Replaces whatever it holds with another key's string and deadline.
  void CopyString(const KeyRef& source);

  // The rest is for the data types, and serves pages too.

  Attempt& attempt() const { return *attempt_; }
  const Value& value() const { return value_; }
  std::string_view name() const { return key_.bytes; }
  Slot slot() const { return SlotOf(key_.bytes); }
  // Pages that the old value has and the new one has not are deleted.
  void Write(const Value& after);
  // It exists.
  void Change(const Edit& edit);
  // Takes the value of another key of its slot and database, with its pages, and deletes that key.
  void TakeOver(KeyRef& source);
  bool SharesPagesWith(const KeyRef& other) const {
    return database_ == other.database_ && slot() == other.slot();
  }

  enum class IfAbsent : uint8_t { kLoad, kMissing };
  // A page in this key's database. `name` outlives the result.
  KeyRef OpenPage(const PageName& name, IfAbsent if_absent = IfAbsent::kLoad) const;
  // They stay readable until the attempt ends, and need not be cached.
  void DeletePages(PageRun pages) const;

 private:
  friend class Attempt;
  KeyRef(Attempt& attempt, Database& database, int database_number, const HashedKey& key)
      : attempt_(&attempt), database_(&database), database_number_(database_number), key_(key) {}

  void Replace(const Value& after);
  void FindCellAgain();
  void NoteOldValue();
  LongString long_string() const { return LongString::In(value_.bytes); }
  void SetLongString(std::string_view bytes, UnixMs deadline);
  void OverwriteWithin(size_t offset, std::string_view bytes);
  void WritePages(LongString& string, size_t offset, std::string_view bytes);

  Attempt* attempt_;
  Database* database_;
  int database_number_;
  HashedKey key_;
  Value value_;
  Cell* cell_ = nullptr;
  uint64_t inserts_at_open_ = 0;  // `cell_` holds while no cell has been added since.
};

}  // namespace ridge
