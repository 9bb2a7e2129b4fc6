#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"
#include "node/commands/call.h"
#include "tests/support/backed_keyspace.h"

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

// Runs shard commands on one keyspace that holds every slot, with no log. Time passes only when the
// test says so. If RIDGE_TEST_COLD is set, all is cut and evicted after each command.
class TestStore final : private CallLimits {
 public:
  static constexpr UnixMs kStartTime = 1'700'000'000'000;

  explicit TestStore(Resp resp = Resp::kV2);

  // `line` is an inline command, so it may have quotes and escapes.
  Answer Run(std::string_view line);
  Answer RunWords(const std::vector<std::string>& words);
  // Whether the last command recorded an effect.
  bool wrote() const { return logged_bytes_ > 0; }
  size_t logged_bytes() const { return logged_bytes_; }

  void Advance(Duration time) { now_ += time.count(); }
  void LimitMessages(size_t bytes) { max_bytes_ = bytes; }
  BackedKeyspace& keys() { return keys_; }

 private:
  size_t max_bytes() const override { return max_bytes_; }
  bool AdmitReply(size_t) override { return true; }

  BackedKeyspace keys_;
  Resp resp_;
  UnixMs now_ = kStartTime;
  uint64_t calls_ = 0;
  size_t logged_bytes_ = 0;
  size_t max_bytes_ = SIZE_MAX;
};

}  // namespace ridge::test_store
