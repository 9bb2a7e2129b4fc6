#include "tests/difference/taming.h"

#include <algorithm>
#include <limits>
#include <string>
#include <utility>

#include "protocol/limits.h"
#include "tests/difference/one_slot.h"

namespace ridge::difference {
namespace {

constexpr int64_t kLargest = std::numeric_limits<int64_t>::max();
// Far from every idle time that an entry can be given.
constexpr std::string_view kLongIdleMs = "777000000";

bool IsLexKey(std::string_view key) { return key.starts_with("{t}lex"); }

// A range by name is defined only where all scores are equal.
bool BreaksLexOrder(const Command& command) {
  const bool stores = command.Is("ZRANGESTORE");
  if (stores && IsLexKey(command.Word(1))) return true;
  const size_t key = stores ? 2 : 1;
  if (IsLexKey(command.Word(key))) {
    for (size_t at = 2; command.Is("ZADD") && at < command.size(); at += 2) {
      if (command.words[at] != "0") return true;
    }
    return false;
  }
  const auto is_name = [&](size_t at) { return command.Word(at).find_first_of("([") == 0; };
  return command.name.starts_with('Z') &&
         (command.name.find("LEX") != command.name.npos || command.Has("BYLEX")) &&
         (is_name(key + 1) || is_name(key + 2));
}

// Valkey expires a field at once, in the background, if its deadline is in the last seconds of
// time.
bool OverflowsFieldDeadline(const Command& command) {
  for (size_t at = 2; command.name.starts_with('H') && at < command.size(); ++at) {
    const bool first = at == 2;
    if (command.WordIs(at - 1, "EXAT") || (first && command.Is("HEXPIREAT"))) {
      if (command.Integer(at) == kLargest / 1000) return true;
    } else if (command.WordIs(at - 1, "PXAT") || (first && command.Is("HPEXPIREAT"))) {
      if (command.Within(at, kLargest - 10'000, kLargest)) return true;
    }
  }
  return false;
}

bool IsIndefinite(const Command& command) {
  if (command.IsScan()) {
    // Cursors are each server's own.
    const size_t at = command.Is("SCAN") ? 1 : 2;
    return at < command.size() && command.words[at] != "0" &&
           command.words[at].find_first_of("abcdef{") != 0;
  }
  if (command.Is({"RENAME", "RENAMENX", "COPY"})) {
    return IsHyperLogLogKey(command.Word(1)) != IsHyperLogLogKey(command.Word(2));
  }
  // Valkey takes only the low 32 bits of this index, and these keys for the word that they spell.
  if (command.Is("LSET")) return command.Integer(2) && !command.Within(2, INT32_MIN, INT32_MAX);
  if (command.Is({"HGETEX", "HSETEX"}) && command.WordIs(1, "FIELDS")) return true;
  // Valkey doubles this count, which then overflows and may come out right.
  if (command.Is("HSETEX") &&
      command.Within(command.Find("FIELDS") + 1, -kLargest, -kLargest / 2)) {
    return true;
  }
  if (command.Is("SORT")) return command.Has("STORE") && SortOrder(command).may_tie;
  // The judge copies a generated ID to the peer only from this place.
  if (command.Is("XADD")) return command.Find("*") > 2;
  // What Valkey makes of a negative offset depends on the size of the sorted set.
  for (size_t at = 4; command.name.starts_with("ZR") && at < command.size(); ++at) {
    if (command.WordIs(at, "LIMIT") && command.Integer(at + 1).value_or(0) < 0) return true;
  }
  return BreaksLexOrder(command) || OverflowsFieldDeadline(command);
}

void AvoidShortIdleTimes(Command& command) {
  size_t at = command.Is({"XCLAIM", "XAUTOCLAIM"}) ? 4 : 0;
  if (command.Is("XPENDING") && command.WordIs(3, "IDLE")) at = 4;
  if (at != 0 && command.Within(at, 1, kLargest / 4)) command.words[at] = kLongIdleMs;
}

void AvoidOtherDatabases(Command& command) {
  if (!command.Is({"SELECT", "SWAPDB", "MOVE", "COPY"})) return;
  for (size_t at = 1; at < command.size(); ++at) {
    if (command.Within(at, kEpisodeDatabases, kDatabases - 1)) command.words[at] = "1";
  }
}

// Commands that remove whatever `command` may leave different on two correct servers.
std::vector<Words> Settling(const Command& command) {
  std::vector<Words> after;
  if (command.Is({"PFADD", "PFMERGE"}) && command.size() > 1 &&
      !IsHyperLogLogKey(command.words[1])) {
    after.push_back({"DEL", command.words[1]});
  }
  // Valkey counts the keys that this stores with a past deadline, until something looks at them.
  if (command.Is("MSETEX") && (command.Has("EXAT") || command.Has("PXAT"))) {
    for (size_t at = 2; at < command.size(); at += 2)
      after.push_back({"EXISTS", command.words[at]});
  }
  const bool trims = command.Is({"XADD", "XTRIM"});
  // Which of two members at the same distance is kept is open.
  const bool chooses = command.IsGeoSearch() && command.Has("COUNT");
  if (chooses && command.Is("GEOSEARCHSTORE")) after.push_back({"DEL", command.words[1]});
  for (size_t at = 2; (trims || chooses) && at + 1 < command.size(); ++at) {
    const std::string& next = command.words[at + 1];
    if (trims && command.words[at] == "~") {
      after.push_back({"XTRIM", command.words[1], command.words[at - 1], next});
    } else if (chooses && (command.WordIs(at, "STORE") || command.WordIs(at, "STOREDIST"))) {
      after.push_back({"DEL", next});
    }
  }
  return after;
}

}  // namespace

bool IsHyperLogLogKey(std::string_view key) { return key.starts_with("{t}hll"); }

SortOrder::SortOrder(const Command& command) {
  for (size_t at = 2; at + 1 < command.size(); ++at) {
    if (!command.WordIs(at, "BY")) continue;
    (command.words[at + 1].find('*') == std::string::npos ? unsorted : may_tie) = true;
  }
  may_tie = may_tie && command.Has("ALPHA");
}

void Tamer::Add(Command command, std::vector<Command>& commands) {
  KeepInOneSlot(command);
  if (TooCostly(command) || IsIndefinite(command)) return;
  SpreadLifetimes(command);
  AvoidShortIdleTimes(command);
  AvoidOtherDatabases(command);
  std::vector<Words> after = Settling(command);
  commands.push_back(std::move(command));
  for (Words& words : after) commands.emplace_back(std::move(words)).settles = true;
}

bool Tamer::TooCostly(const Command& command) const {
  constexpr int64_t kRefusedBytes = kMaxValueBytes;
  const int64_t most_bytes = long_strings_ ? 2'000'000 : 1'000;
  const auto far_bit = [&](size_t at) {
    const std::string_view word = command.Word(at);
    return word.starts_with('#') ? ParseInteger(word.substr(1)) > most_bytes / 8
                                 : command.Within(at, most_bytes * 8, kRefusedBytes * 8 - 1);
  };
  if (command.Is("LCS")) return long_strings_;
  if (command.Is("SETRANGE")) return command.Within(2, most_bytes, kRefusedBytes - 1);
  if (command.Is("SETBIT")) return far_bit(2);
  if (command.Is({"SRANDMEMBER", "HRANDFIELD", "ZRANDMEMBER"})) {
    return command.Within(2, -kLargest, -1000);
  }
  if (!command.Is({"BITFIELD", "XAUTOCLAIM"})) return false;
  for (size_t at = 2; at < command.size(); ++at) {
    if ((command.WordIs(at, "SET") || command.WordIs(at, "INCRBY")) && far_bit(at + 2)) return true;
    // Redis allocates for as many entries as it may claim.
    if (command.WordIs(at, "COUNT") && command.Within(at + 1, 100'000, kLargest / 16)) return true;
  }
  return false;
}

// A valid lifetime becomes long and unlike every other, so that nothing expires and GT and LT do
// not depend on when a command runs.
void Tamer::SpreadLifetimes(Command& command) {
  const auto spread = [&](size_t at, int64_t units_per_second) {
    constexpr int64_t kMostSeconds = kLargest / 1000 - kFixedDeadlineSeconds;
    if (!command.Within(at, 1, kMostSeconds * units_per_second)) return;
    const int64_t seconds = (100 + ++lifetimes_ * 7919 % 10007) * 1000;
    command.words[at] = std::to_string(seconds * units_per_second);
  };
  if (command.Is({"EXPIRE", "SETEX", "HEXPIRE"})) spread(2, 1);
  if (command.Is({"PEXPIRE", "PSETEX", "HPEXPIRE"})) spread(2, 1000);
  if (!command.Is({"SET", "GETEX", "MSETEX", "HGETEX", "HSETEX"})) return;
  for (size_t at = 2; at < command.size(); ++at) {
    if (command.WordIs(at, "EX")) spread(at + 1, 1);
    if (command.WordIs(at, "PX")) spread(at + 1, 1000);
  }
}

}  // namespace ridge::difference
