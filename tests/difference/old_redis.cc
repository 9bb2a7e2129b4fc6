#include "tests/difference/old_redis.h"

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>

#include "tests/difference/allowances.h"

namespace ridge::difference {
namespace {

// How the old text starts, and how the new one does.
constexpr std::pair<std::string_view, std::string_view> kRewordedErrors[] = {
    {"ERR could not decode requested zset member", "ERR member "},
    {"ERR Unbalanced XREAD", "ERR Unbalanced 'xread"},
};

bool IsNewer(const Command& command) {
  return command.Is({"DELIFEQ", "MSETEX", "HEXPIRE", "HPEXPIRE", "HEXPIREAT", "HPEXPIREAT", "HTTL",
                     "HPTTL", "HEXPIRETIME", "HPEXPIRETIME", "HPERSIST", "HGETEX", "HSETEX",
                     "HGETDEL"}) ||
         command.Has("IFEQ") || command.Has("NOVALUES") || command.Has("NOSCORES") ||
         command.Has("BYPOLYGON") || (command.Is({"ZRANK", "ZREVRANK"}) && command.size() > 3) ||
         (command.Is("BITCOUNT") && command.size() == 3) ||
         (command.Is({"XREAD", "XREADGROUP"}) && command.Has("+"));
}

// Redis 7.0 takes these for doubles.
bool IsLooseDouble(std::string_view word) {
  if (word.starts_with('(')) word.remove_prefix(1);
  return word.starts_with("0x") || word.starts_with(' ');
}

bool HasOldFault(const Command& command) {
  if (command.name.starts_with('Z') || command.name.starts_with("GEO")) {
    return std::ranges::any_of(command.words, IsLooseDouble);
  }
  // An index is cut to 32 bits.
  if (command.Is("LSET")) return command.Integer(2) && !command.Within(2, INT32_MIN, INT32_MAX);
  if (command.Is({"LREM", "LPOS"})) return command.Has("-9223372036854775808");
  // A key that is stored with a past deadline still counts in DBSIZE.
  if (command.Is("SET")) {
    return (command.Has("EXAT") && command.Within(command.Find("EXAT") + 1, 1, INT32_MAX)) ||
           (command.Has("PXAT") && command.Within(command.Find("PXAT") + 1, 1, UINT32_MAX + 1L));
  }
  // The last ID may go below one that has been deleted.
  if (command.Is("XSETID")) return true;
  // The versions take different texts for numbers, and so would store different results.
  return command.Is("SORT") && command.Has("STORE") && !command.Has("ALPHA");
}

// Whether only the newer version finds this fault, or finds it before it looks at the key.
bool IsNewerError(const Command& command, std::string_view error) {
  if (command.Is("SCAN")) return error.starts_with("ERR unknown type name");
  if (command.Is("GETEX")) {
    return error.starts_with("ERR invalid expire") || error.starts_with("ERR value is not");
  }
  return command.Is({"BITCOUNT", "BITPOS"}) &&
         (error == "ERR syntax error" || error.starts_with("ERR value is not"));
}

}  // namespace

bool IsOldRedis(Connection& connection) {
  return connection.Run({"INFO", "server"}).find("redis_version:7.0.") != std::string::npos;
}

bool DiffersInOldRedis(const Command& command) { return IsNewer(command) || HasOldFault(command); }

void AllowForOldRedis(const Command& command, Value& expected, Value& actual) {
  constexpr std::string_view kNotNumbers = "ERR One or more scores";
  if ((expected.text.starts_with(kNotNumbers) && actual.IsAggregate()) ||
      (actual.text.starts_with(kNotNumbers) && expected.IsAggregate())) {
    actual = expected;
  }
  if (actual.IsError()) {
    const bool reworded = std::ranges::any_of(kRewordedErrors, [&](const auto& texts) {
      return expected.text.starts_with(texts.first) && actual.text.starts_with(texts.second);
    });
    if (reworded || IsNewerError(command, actual.text)) actual = expected;
    return;
  }
  // Doubles have 17 digits.
  if (command.name.starts_with('Z')) {
    ForEachPair(expected, actual, [](Value& a, Value& b) {
      if (a.text != b.text && a.type != ':' && SameDouble(a.text, b.text)) b.text = a.text;
    });
  }
  // Small integers are shared. A consumer that has been given nothing may not exist yet.
  if ((command.Is("OBJECT") && command.WordIs(1, "REFCOUNT")) ||
      (command.Is("XGROUP") && command.WordIs(1, "CREATECONSUMER"))) {
    expected.EraseTexts();
    actual.EraseTexts();
  }
  if (!command.Is("XINFO")) return;
  if (command.WordIs(1, "CONSUMERS")) actual.items = expected.items;
  ForEachField(expected, actual, [](std::string_view name, Value& a, Value& b) {
    // A group's progress is estimated differently once entries have been deleted.
    if (name == "consumers" || name == "entries-read" || name == "lag") b = a;
  });
}

}  // namespace ridge::difference
