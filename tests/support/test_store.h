#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"
#include "node/keyspace/attempt.h"
#include "node/keyspace/keyspace.h"
#include "protocol/reply_writer.h"

namespace ridge::test_store {

// A reply as it is on the wire. A number converts to an integer reply and a string to a bulk one,
// so that a test can compare with either.
struct Answer {
  // NOLINTBEGIN(google-explicit-constructor)
  Answer() = default;
  template <std::integral Integer>
  Answer(Integer value) : resp(":" + std::to_string(value) + "\r\n") {}
  Answer(const std::string& bytes);
  Answer(const char* text) : Answer(std::string(text)) {}
  // NOLINTEND(google-explicit-constructor)

  bool operator==(const Answer&) const = default;

  std::string resp;
};

std::ostream& operator<<(std::ostream& out, const Answer& answer);

Answer Wire(std::string_view resp);
Answer Simple(std::string_view text);
Answer Error(std::string_view text);
Answer Array(std::initializer_list<Answer> elements);
inline const Answer kOk = Wire("+OK\r\n");
inline const Answer kNil = Wire("$-1\r\n");

// Runs shard commands on one keyspace that holds every slot, with no store and no log. Time passes
// only when the test says so.
class TestStore {
 public:
  static constexpr UnixMs kStartTime = 1'700'000'000'000;

  explicit TestStore(Resp resp = Resp::kV2) : resp_(resp) {}

  // `line` is an inline command, so it may have quotes and escapes.
  Answer Run(std::string_view line);
  Answer RunWords(const std::vector<std::string>& words);
  // Whether the last command recorded an effect.
  bool wrote() const { return wrote_; }

  void Advance(Duration time) { now_ += time.count(); }
  // Gives `key` a value that is not a string.
  void PutOtherType(std::string_view key);

 private:
  Keyspace keyspace_{SlotRange()};
  Attempt attempt_;
  Resp resp_;
  UnixMs now_ = kStartTime;
  bool wrote_ = false;
};

}  // namespace ridge::test_store
