// Commands that cover every shard of a database.

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "base/random.h"
#include "protocol/arg_reader.h"
#include "protocol/reply_reader.h"
#include "protocol/scan_cursor.h"
#include "proxy/handlers.h"

namespace ridge {
namespace {

// The most keys that a shard looks at in one step, whatever COUNT says.
constexpr int64_t kMaxStepKeys = 4096;

void SendToEveryShard(FanOut& fan_out, std::initializer_list<std::string_view> words) {
  for (const ShardConfig& shard : fan_out.map()->shards) fan_out.Send(shard.slots.first, words);
}

void Dbsize(FanOut& fan_out, const RouterCall&) {
  SendToEveryShard(fan_out, {"shard.count"});
  fan_out.Then([&fan_out](FanOut::Replies& replies) { fan_out.reply().Integer(SumOf(replies)); });
}

// Memory is always freed in the background, so SYNC and ASYNC are alike.
void Flush(FanOut& fan_out, const RouterCall& call) {
  ArgReader reader(call.args);
  if (!reader.Accept("sync")) reader.Accept("async");
  reader.ExpectEnd();
  if (!reader.ok()) return fan_out.reply().Error(reader.error());
  SendToEveryShard(fan_out, {"shard.flush", call.spec.name == "flushall" ? "all" : "db"});
  fan_out.Then([&fan_out](FanOut::Replies&) { fan_out.reply().Ok(); });
}

void SwapDb(FanOut& fan_out, const RouterCall& call) {
  constexpr std::string_view kFirst = "ERR invalid first DB index";
  constexpr std::string_view kSecond = "ERR invalid second DB index";
  ArgReader reader(call.args);
  reader.IntegerIn(INT32_MIN, INT32_MAX, kFirst, kFirst);
  reader.IntegerIn(INT32_MIN, INT32_MAX, kSecond, kSecond);
  if (!reader.ok()) return fan_out.reply().Error(reader.error());
  fan_out.Send(0, std::array<std::string_view, 3>{"shard.swap", call.args[1], call.args[2]});
  fan_out.Then([&fan_out](FanOut::Replies& order) {
    SendToEveryShard(fan_out, {"shard.order", ReplyReader(order.front()).Bulk()});
    fan_out.ThenWhatever([&fan_out](FanOut::Replies& replies) {
      if (std::ranges::none_of(replies, ReplyReader::IsError)) return fan_out.reply().Ok();
      fan_out.reply().Error("UNCERTAIN some shards have not swapped yet; SWAPDB 0 0 completes it");
    });
  });
}

// Asks a shard that is chosen by its share of the keys, and starts again if that has only expired
// ones to give.
void PickKey(FanOut& fan_out, int tries) {
  SendToEveryShard(fan_out, {"shard.count"});
  fan_out.Then([&fan_out, tries, map = fan_out.map()](FanOut::Replies& counts) {
    const int64_t keys = SumOf(counts);
    if (keys == 0 || tries == 0) return fan_out.reply().Null();
    auto left = static_cast<int64_t>(RandomId() / 2 % keys);
    size_t shard = 0;
    while ((left -= ReplyReader(counts[shard]).Number()) >= 0) ++shard;
    fan_out.Send(map->shards[shard].slots.first, std::array<std::string_view, 1>{"shard.random"});
    fan_out.Then([&fan_out, tries](FanOut::Replies& replies) {
      ReplyReader(replies.front()).Number() < 0 ? PickKey(fan_out, tries - 1)
                                                : fan_out.reply().Raw(replies.front());
    });
  });
}

void RandomKey(FanOut& fan_out, const RouterCall&) { PickKey(fan_out, /*tries=*/100); }

// A walk through the shards in slot order.
struct Walk {
  uint64_t cursor = 0;
  int64_t count = 10;
  std::string pattern = "*";
  std::string type;
  bool to_the_end = false;  // For KEYS.

  Buffer keys;  // Still encoded, which takes the least memory.
  int64_t found = 0;
  int64_t effort = 0;  // Keys asked of shards that had more to give.
};

void Reply(FanOut& fan_out, Walk& walk) {
  if (!walk.to_the_end) {
    fan_out.reply().Array(2);
    fan_out.reply().Bulk(std::to_string(walk.cursor));
    fan_out.reply().Array(walk.found);
    return fan_out.reply().Raw(walk.keys.view());
  }
  // A forgotten handle repeats keys, which SCAN allows and KEYS does not.
  std::vector<std::string_view> keys(walk.found);
  ReplyReader reader(walk.keys.view());
  for (std::string_view& key : keys) key = reader.Bulk();
  std::ranges::sort(keys);
  keys.erase(std::ranges::unique(keys).begin(), keys.end());
  fan_out.reply().Array(keys.size());
  for (const std::string_view key : keys) fan_out.reply().Bulk(key);
}

// Goes on past shards with few keys, so that a small database takes one SCAN as it does in Redis.
void Continue(FanOut& fan_out, Walk walk) {
  const int64_t step = std::min(walk.count, kMaxStepKeys);
  const std::string cursor = std::to_string(walk.cursor);
  const std::string count = std::to_string(step);
  fan_out.Send(
      ScanCursor::Of(walk.cursor).slot,
      std::array<std::string_view, 5>{"shard.scan", cursor, count, walk.pattern, walk.type});
  fan_out.Then([&fan_out, step, walk = std::move(walk)](FanOut::Replies& replies) mutable {
    ReplyReader reader(replies.front());
    reader.Number();
    walk.cursor = reader.Number();
    if (const bool shard_ended = reader.Number() != 0; !shard_ended) walk.effort += step;
    walk.found += reader.Number();
    walk.keys.Append(reader.rest());

    const bool enough = !walk.to_the_end && std::max(walk.effort, walk.found) >= walk.count;
    walk.cursor == 0 || enough ? Reply(fan_out, walk) : Continue(fan_out, std::move(walk));
  });
}

bool IsTypeName(std::string_view name) {
  constexpr std::array kNames = {"string", "list", "set", "zset", "hash", "stream"};
  return std::ranges::find(kNames, name) != kNames.end();
}

void Scan(FanOut& fan_out, const RouterCall& call) {
  Walk walk;
  const std::optional<uint64_t> cursor = ParseCursor(call.args[1]);
  if (!cursor) return fan_out.reply().Error(kInvalidCursor);
  walk.cursor = *cursor % ((ScanCursor::kMaxHandle + 1) * kSlots);

  ArgReader reader(call.args, 2);
  while (!reader.done()) {
    if (reader.Accept("count")) {
      walk.count = reader.Integer();
      if (walk.count < 1) reader.Fail(kSyntaxError);
    } else if (reader.Accept("match")) {
      walk.pattern = reader.Word();
    } else if (reader.Accept("type")) {
      const std::string_view type = reader.Word();
      walk.type = Lowercase(type);
      if (reader.ok() && !IsTypeName(walk.type)) {
        return fan_out.reply().Error("ERR unknown type name '" + std::string(Excerpt(type, 128)) +
                                     "'");
      }
    } else {
      reader.Fail(kSyntaxError);
    }
  }
  if (!reader.ok()) return fan_out.reply().Error(reader.error());
  Continue(fan_out, std::move(walk));
}

void Keys(FanOut& fan_out, const RouterCall& call) {
  Continue(fan_out,
           {.count = kMaxStepKeys, .pattern = std::string(call.args[1]), .to_the_end = true});
}

}  // namespace

std::span<const RouterBinding> DatabaseCommands() {
  static constexpr RouterBinding kBindings[] = {
      {"dbsize", Dbsize}, {"flushdb", Flush}, {"flushall", Flush},      {"scan", Scan},
      {"keys", Keys},     {"swapdb", SwapDb}, {"randomkey", RandomKey},
  };
  return kBindings;
}

}  // namespace ridge
