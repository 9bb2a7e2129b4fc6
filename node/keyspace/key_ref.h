#pragma once

#include <string_view>

#include "node/keyspace/record_table.h"

namespace ridge {

class Attempt;

// A key opened by a command. An expired key has been deleted by then, and so is missing. Writing a
// key invalidates views of its bytes, and any other KeyRef to the same key.
class KeyRef {
 public:
  bool exists() const { return value_.exists(); }
  ValueType type() const { return is_long() ? ValueType::kString : value_.type; }
  // Missing, or of this type.
  bool Holds(ValueType wanted) const { return !exists() || type() == wanted; }
  // kNoDeadline if it has none or is missing.
  UnixMs deadline() const { return value_.deadline; }

  // The key exists. kNoDeadline removes its deadline.
  void SetDeadline(UnixMs deadline) { Write({value_.type, deadline, value_.bytes}); }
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

  // The rest is for a key that is a string, or missing and so empty.

  size_t size() const { return is_long() ? long_string().size : value_.bytes.size(); }
  bool is_long() const { return value_.type == ValueType::kLongString; }
  // Empty for a long string.
  std::string_view short_bytes() const { return is_long() ? std::string_view() : value_.bytes; }
  // Opens the pages of a stretch of the string, and returns whether it can be copied. If not, the
  // attempt is doomed.
  bool Fetch(size_t offset, size_t size) const;
  void CopyTo(char* out, size_t offset, size_t size) const;
  bool Equals(std::string_view bytes) const;
  // Writes `bytes` at `offset`, with zeros up to there, and keeps the deadline.
  void Overwrite(size_t offset, std::string_view bytes);

 private:
  friend class Attempt;
  KeyRef(Attempt& attempt, const HashedKey& key) : attempt_(attempt), key_(key) {}

  void Write(const Value& after);
  LongString long_string() const { return LongString::In(value_.bytes); }
  void SetLongString(std::string_view bytes, UnixMs deadline);
  void WritePages(LongString& string, size_t offset, std::string_view bytes);

  Attempt& attempt_;
  HashedKey key_;
  Value value_;
  Cell* cell_ = nullptr;
  uint64_t writes_at_open_ = 0;  // `cell_` holds while nothing has been written since.
};

}  // namespace ridge
