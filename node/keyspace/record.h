#pragma once

#include <bit>
#include <cstdint>
#include <memory>
#include <new>
#include <string_view>

#include "base/coding.h"
#include "node/keyspace/value.h"

namespace ridge {

// A key and its value in one allocation: this header, the key, the value's bytes, and the deadline
// if there is one. A record whose value does not exist says that the key is known to be missing.
class Record {
 public:
  struct Deleter {
    void operator()(Record* record) const { ::operator delete(record); }
  };
  using Owned = std::unique_ptr<Record, Deleter>;

  static constexpr int kStampBits = 14;

  static Owned Make(std::string_view key, const Value& value, uint64_t stamp) {
    Owned record(new (::operator new(AllocationFor(key.size(), value))) Record(key));
    record->Assign(value, stamp);
    return record;
  }

  std::string_view key() const { return {bytes(), key_size_}; }
  UnixMs deadline() const {
    return has_deadline_ ? LoadFixed<UnixMs>(bytes() + key_size_ + value_size_) : kNoDeadline;
  }
  Value value() const {
    return {static_cast<ValueType>(type_), deadline(), {bytes() + key_size_, value_size_}};
  }
  // The low bits of the index of the log entry that last wrote it.
  uint64_t stamp() const { return stamp_; }
  size_t allocated_bytes() const {
    return RoundUp(sizeof(Record) + key_size_ + value_size_ + has_deadline_ * sizeof(UnixMs));
  }

  bool Fits(const Value& value) const {
    return AllocationFor(key_size_, value) == allocated_bytes();
  }

  // `value` fits. Its bytes may be this record's own.
  void Assign(const Value& value, uint64_t stamp) {
    char* end = CopyBytes(bytes() + key_size_, value.bytes);
    if (value.deadline != kNoDeadline) PutFixed(end, value.deadline);
    value_size_ = value.bytes.size();
    stamp_ = stamp;
    type_ = static_cast<uint64_t>(value.type);
    has_deadline_ = value.deadline != kNoDeadline;
  }

 private:
  explicit Record(std::string_view key) : key_size_(key.size()) { CopyBytes(bytes(), key); }

  // The allocator's own size classes, so that the slack is free and needs no field.
  static size_t RoundUp(size_t size) {
    const size_t step = size <= 128 ? 16 : std::bit_floor(size - 1) / 4;
    return (size + step - 1) & ~(step - 1);
  }
  static size_t AllocationFor(size_t key_size, const Value& value) {
    return RoundUp(sizeof(Record) + key_size + value.bytes.size() +
                   (value.deadline != kNoDeadline ? sizeof(UnixMs) : 0));
  }

  char* bytes() { return reinterpret_cast<char*>(this + 1); }
  const char* bytes() const { return reinterpret_cast<const char*>(this + 1); }

  uint64_t key_size_ : 16;
  uint64_t value_size_ : 30 = 0;
  uint64_t stamp_ : kStampBits = 0;
  uint64_t type_ : 3 = 0;
  uint64_t has_deadline_ : 1 = 0;
};

static_assert(sizeof(Record) == 8);

}  // namespace ridge
