#pragma once

#include <bit>
#include <cstdint>
#include <string_view>

#include "base/coding.h"
#include "node/keyspace/edit.h"
#include "node/keyspace/pages.h"
#include "node/keyspace/value.h"

namespace ridge {

// A key or a page, in one piece of memory: this header, its name, the value's bytes, and the
// deadline if there is one. A record whose value does not exist says that it is known to be
// missing.
class Record {
 public:
  static constexpr int kStampBits = 20;
  static constexpr size_t kAlignment = 16;

  // What a record knows of its last write.
  struct Origin {
    uint64_t index = 0;     // Of the log entry.
    bool unstored = false;  // The store will have no row for it unless this record makes one.
  };

  // Rounded up, so that most changes of a value fit in place, and the slack needs no field.
  static size_t BytesFor(size_t key_size, const Value& value) {
    return RoundUp(key_size + value.bytes.size(), value.deadline != kNoDeadline, value.type);
  }

  // It is placed at the start of BytesFor bytes.
  Record(std::string_view key, bool is_page, const Value& value, Origin origin)
      : key_size_(key.size()), is_page_(is_page) {
    CopyBytes(bytes(), key);
    Assign(value, origin);
  }

  std::string_view key() const { return {bytes(), key_size_}; }
  bool is_page() const { return is_page_; }
  Slot slot() const { return is_page_ ? PageName::SlotIn(key()) : SlotOf(key()); }
  UnixMs deadline() const {
    return has_deadline_ ? LoadFixed<UnixMs>(bytes() + key_size_ + value_size_) : kNoDeadline;
  }
  Value value() const {
    return {static_cast<ValueType>(type_), deadline(), {bytes() + key_size_, value_size_}};
  }
  // The low bits of its origin's index.
  uint64_t stamp() const { return stamp_; }
  bool unstored() const { return unstored_; }
  size_t allocated_bytes() const {
    return RoundUp(key_size_ + value_size_, has_deadline_, static_cast<ValueType>(type_));
  }

  bool Fits(const Value& value) const { return BytesFor(key_size_, value) == allocated_bytes(); }

  // The value fits once `edit` has given it `size` bytes.
  void Change(const Edit& edit, size_t size, uint64_t index) {
    const UnixMs kept = deadline();
    edit.Apply(bytes() + key_size_, value_size_);
    if (has_deadline_) PutFixed(bytes() + key_size_ + size, kept);
    value_size_ = size;
    stamp_ = index;
  }

  // `value` fits. Its bytes may be this record's own.
  void Assign(const Value& value, Origin origin) {
    char* end = CopyBytes(bytes() + key_size_, value.bytes);
    if (value.deadline != kNoDeadline) PutFixed(end, value.deadline);
    value_size_ = value.bytes.size();
    stamp_ = origin.index;
    unstored_ = origin.unstored;
    type_ = static_cast<uint64_t>(value.type);
    has_deadline_ = value.deadline != kNoDeadline;
  }

 private:
  // A tree's page changes its size with most writes, and so has longer steps.
  static size_t RoundUp(size_t payload, bool has_deadline, ValueType type) {
    const size_t size = sizeof(Record) + payload + (has_deadline ? sizeof(UnixMs) : 0);
    size_t step = kAlignment;
    if (size > 512) step = std::bit_floor(size - 1) / (IsCollection(type) ? 4 : 16);
    return (size + step - 1) & ~(step - 1);
  }

  char* bytes() { return reinterpret_cast<char*>(this + 1); }
  const char* bytes() const { return reinterpret_cast<const char*>(this + 1); }

  uint64_t key_size_ : 16;
  uint64_t value_size_ : 22 = 0;
  uint64_t stamp_ : kStampBits = 0;
  uint64_t type_ : 3 = 0;
  uint64_t has_deadline_ : 1 = 0;
  uint64_t unstored_ : 1 = 0;
  uint64_t is_page_ : 1;
};

static_assert(sizeof(Record) == 8);

}  // namespace ridge
