#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace ridge::chaos {

// Each has a write whose reply says just what it followed. So the order of a key's writes is known,
// and the check needs no search.
enum class KeyKind {
  kCounter,   // INCR
  kField,     // HINCRBY of one field, in a hash whose others come and go
  kText,      // APPEND of a unique value
  kRegister,  // SET of a unique value, with GET
};

struct Key {
  std::string name;
  KeyKind kind;
  int slot;
};

// A write of its key's kind, or a GET or HGET.
struct Operation {
  enum class Outcome { kUnknown, kDone, kNotApplied };

  size_t key = 0;
  int connection = 0;
  bool writes = false;
  std::string value;  // Of APPEND or SET; see ValueFor.
  // In one count of all sends and replies.
  uint64_t sent = 0;
  uint64_t answered = UINT64_MAX;
  Outcome outcome = Outcome::kUnknown;
  std::string reply;  // As SimClient gives it.
};

// What clients have sent and been told, in the order sent. Its last operation on each text is a GET
// that came after all others.
struct History {
  // A unique value for the operation at this position.
  static std::string ValueFor(size_t position, size_t padding);
  std::string Describe(size_t position) const;

  std::vector<Key> keys;
  std::vector<Operation> operations;
};

// Throws std::runtime_error unless the operations can have taken effect one at a time, such that:
//  - each that is done did so once, between its send and its reply, and saw the latest write;
//  - each that is not applied never did, and each that is unknown did so at most once;
//  - those of one connection on one slot did so in the order sent.
void CheckHistory(const History& history);

}  // namespace ridge::chaos
