#include "tests/difference/judge.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <fmt/core.h>

#include <chrono>
#include <cstdlib>
#include <vector>

#include "tests/difference/allowances.h"
#include "tests/difference/old_redis.h"
#include "tests/difference/taming.h"
#include "tests/difference/value.h"

namespace ridge::difference {
namespace {

bool IsDraw(const Command& command) {
  return command.Is({"SRANDMEMBER", "HRANDFIELD", "ZRANDMEMBER", "RANDOMKEY"});
}

// The command that lists what a random or tied choice is made from.
Words Population(const Command& command) {
  const std::string key(command.Word(command.Is("GEOSEARCHSTORE") ? 2 : 1));
  if (command.Is("RANDOMKEY")) return {"KEYS", "*"};
  if (command.Is("SRANDMEMBER")) return {"SMEMBERS", key};
  if (command.Is("HRANDFIELD")) return {"HGETALL", key};
  return {"ZRANGE", key, "0", "-1", "WITHSCORES"};
}

// Members with their values or scores.
using Members = absl::flat_hash_map<std::string_view, std::string_view>;

Members ReadMembers(std::string_view population, size_t stride) {
  const std::vector<std::string_view> leaves = Value::Parse(population).Leaves();
  Members members;
  for (size_t at = 0; at + stride <= leaves.size(); at += stride) {
    members[leaves[at]] = leaves[at + stride - 1];
  }
  return members;
}

bool PoppedAny(const Value& reply) { return reply.type == '$' || !reply.items.empty(); }

bool IsIdFromClock(const Value& reply) {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  const std::optional<int64_t> ms = ParseInteger(reply.text.substr(0, reply.text.find('-')));
  return reply.type == '$' && ms &&
         std::chrono::abs(std::chrono::milliseconds(*ms) -
                          std::chrono::floor<std::chrono::milliseconds>(now)) < kPatience;
}

// The peer has run SCARD, then SREM of what was popped, then SMEMBERS of no key.
std::optional<Mismatch> JudgePop(const Command& command, const Value& actual,
                                 std::span<const std::string> peer) {
  const int64_t popped = actual.Leaves().size();
  const int64_t size = Value::Parse(peer[0]).AsInteger().value_or(0);
  const bool counted = command.size() > 2;
  const int64_t due = std::min(size, counted ? command.Integer(2).value_or(0) : 1);
  const char type = counted ? peer[2].front() : '$';
  if (command.size() <= 3 && actual.type == type && popped == due &&
      Value::Parse(peer[1]).AsInteger() == due) {
    return std::nullopt;
  }
  return Mismatch{fmt::format("{} with {} distinct members of the set", type, due),
                  actual.Render()};
}

bool IsFairDraw(const Command& command, const Value& actual, std::string_view population) {
  const Members members =
      ReadMembers(population, command.Is({"HRANDFIELD", "ZRANDMEMBER"}) ? 2 : 1);
  const std::vector<std::string_view> drawn = actual.Leaves();
  const size_t stride = command.size() == 4 ? 2 : 1;
  absl::flat_hash_set<std::string_view> seen;
  for (size_t at = 0; at + stride <= drawn.size(); at += stride) {
    const auto member = members.find(drawn[at]);
    if (member == members.end()) return false;
    if (!seen.insert(drawn[at]).second && command.Integer(2) > 0) return false;
    if (stride == 2 && member->second != drawn[at + 1] &&
        !(command.Is("ZRANDMEMBER") && SameDouble(member->second, drawn[at + 1]))) {
      return false;
    }
  }
  return true;
}

void ForgetGeoOrder(const Command& command, std::string_view population, Value& reply) {
  if (command.Has("ANY")) {
    if (reply.IsAggregate()) reply.EraseTexts();
  } else if (command.Has("ASC") || command.Has("DESC") || command.Has("COUNT")) {
    // Members at one position tie, so the position stands for the member.
    const Members members = ReadMembers(population, 2);
    for (Value& item : reply.items) {
      Value& name = item.items.empty() ? item : item.items.front();
      if (const auto found = members.find(name.text); found != members.end()) {
        name.text = found->second;
      }
    }
  } else {
    reply.SortItems(1);
  }
}

void ForgetSortOrder(const Command& command, std::string_view type, Value& reply) {
  const SortOrder order(command);
  const bool shows_weights = command.Find("BY") == 2 && command.WordIs(4, "GET") &&
                             command.Word(3) == command.Word(5) && !order.unsorted &&
                             std::ranges::count(command.words, command.Word(3)) == 2 &&
                             std::ranges::count(command.words, command.Word(4)) == 1;
  if (command.Has("ALPHA")) {
    // Redis collates texts only as far as their first zero byte.
    for (Value& item : reply.items) item.text = item.text.substr(0, item.text.find('\0'));
  }
  if (!(order.may_tie && !shows_weights) && !(order.unsorted && type == "+set\r\n")) return;
  if (command.Has("LIMIT")) reply.items.assign(reply.items.size(), Value());
  reply.SortItems(1);
}

// Removes the order that Redis leaves open.
void ForgetOrder(const Command& command, std::span<const std::string> peer, Value& reply) {
  if (command.Is({"HKEYS", "HVALS", "SMEMBERS", "SINTER", "SUNION", "SDIFF", "KEYS"})) {
    reply.SortItems(1);
  }
  if (command.Is("HGETALL")) reply.SortItems(2);
  if (command.IsGeoSearch()) ForgetGeoOrder(command, peer[0], reply);
  if (command.Is({"SORT", "SORT_RO"})) ForgetSortOrder(command, peer[0], reply);
}

}  // namespace

void Mirror(const Command& command, std::string_view actual, Pipeline& peer) {
  const std::string key(command.Word(1));
  if (command.Is("SPOP") && PoppedAny(Value::Parse(actual))) {
    Words removal{"SREM", key};
    for (const std::string_view member : Value::Parse(actual).Leaves())
      removal.emplace_back(member);
    peer.Add({"SCARD", key});
    peer.Add(removal);
    return peer.Add({"SMEMBERS", "no such key"});
  }
  if (command.Is("XADD") && command.Word(2) == "*" && IsIdFromClock(Value::Parse(actual))) {
    Words words = command.words;
    words[2] = Value::Parse(actual).text;
    return peer.Add(words);
  }
  if (IsDraw(command) || command.IsGeoSearch()) peer.Add(Population(command));
  if (command.Is({"SORT", "SORT_RO"})) peer.Add({"TYPE", key});
  peer.Add(command.words);
}

std::optional<Mismatch> Judge(const Command& command, std::string_view actual_bytes,
                              std::span<const std::string> peer, const Leeway& leeway) {
  const bool mirrored_pop = command.Is("SPOP") && peer.size() > 1;
  if (!mirrored_pop && actual_bytes == peer.back() && actual_bytes != Connection::kLost) {
    return std::nullopt;
  }
  Value actual = Value::Parse(actual_bytes);
  if (mirrored_pop) return JudgePop(command, actual, peer);
  Value expected = Value::Parse(peer.back());
  if (IsDraw(command) && !actual.IsError() && !actual.IsNull()) {
    if (!IsFairDraw(command, actual, peer[0])) {
      return Mismatch{"a draw from " + Value::Parse(peer[0]).Render(), actual.Render()};
    }
    expected.EraseTexts();
    actual.EraseTexts();
  }
  ForgetOrder(command, peer, expected);
  ForgetOrder(command, peer, actual);
  if (leeway.old_redis) AllowForOldRedis(command, expected, actual);
  AllowForClocks(command, leeway.clock_ms, expected, actual);
  AllowKnownDifferences(command, expected, actual);
  if (expected == actual && actual_bytes != Connection::kLost) return std::nullopt;
  return Mismatch{expected.Render(), actual.Render()};
}

}  // namespace ridge::difference
