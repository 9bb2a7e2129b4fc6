// Commands whose keys lie in several shards. Each shard's part is atomic; the whole is not.

#include <absl/container/flat_hash_map.h>

#include <optional>
#include <string>
#include <vector>

#include "protocol/reply_reader.h"
#include "protocol/set_options.h"
#include "proxy/handlers.h"

namespace ridge {
namespace {

// A command's keys, each with the words that follow it, divided by shard.
struct Division {
  struct Part {
    Slot slot;
    std::vector<size_t> keys;  // Positions among the command's words.
  };

  Division(const FanOut& fan_out, const CommandSpec& spec, Args args) {
    const KeyPositions keys = spec.KeysIn(args);
    absl::flat_hash_map<size_t, uint32_t> part_of_shard;
    for (size_t at = keys.first; at < keys.end; at += keys.step) {
      const Slot slot = SlotOf(args[at]);
      const auto [found, added] =
          part_of_shard.try_emplace(fan_out.ShardNumberOf(slot), parts.size());
      if (added) parts.push_back({slot});
      parts[found->second].keys.push_back(at);
      part_of_key.push_back(found->second);
    }
  }

  // Sends each part as `name`, with `words_per_key` words for each of its keys. With `options`, the
  // number of keys goes before them, and the options after.
  void Send(FanOut& fan_out, std::string_view name, Args args, size_t words_per_key,
            std::optional<Args> options = std::nullopt) const {
    std::vector<std::string_view> words;
    for (const Part& part : parts) {
      const std::string count = options ? std::to_string(part.keys.size()) : "";
      words.assign(1, name);
      if (options) words.push_back(count);
      for (const size_t at : part.keys)
        words.insert(words.end(), &args[at], &args[at] + words_per_key);
      if (options) words.insert(words.end(), options->begin(), options->end());
      fan_out.Send(part.slot, words);
    }
  }

  std::vector<Part> parts;
  std::vector<uint32_t> part_of_key;
};

void Mget(FanOut& fan_out, const RouterCall& call) {
  Division division(fan_out, call.spec, call.args);
  division.Send(fan_out, "mget", call.args, 1);
  fan_out.Then([&fan_out, part_of_key = std::move(division.part_of_key)](FanOut::Replies& replies) {
    std::vector<ReplyReader> parts;
    for (const std::string& reply : replies) parts.emplace_back(reply).Number();
    fan_out.reply().Array(part_of_key.size());
    for (const uint32_t part : part_of_key) fan_out.reply().Raw(parts[part].EncodedBulk());
  });
}

// DEL, UNLINK, EXISTS and TOUCH.
void CountKeys(FanOut& fan_out, const RouterCall& call) {
  Division(fan_out, call.spec, call.args).Send(fan_out, call.spec.name, call.args, 1);
  fan_out.Then([&fan_out](FanOut::Replies& replies) { fan_out.reply().Integer(SumOf(replies)); });
}

void Mset(FanOut& fan_out, const RouterCall& call) {
  Division(fan_out, call.spec, call.args).Send(fan_out, "mset", call.args, 2);
  fan_out.Then([&fan_out](FanOut::Replies&) { fan_out.reply().Ok(); });
}

void SetParts(FanOut& fan_out, const Division& division, Args args, Args expiry) {
  division.Send(fan_out, "msetex", args, 2, expiry);
  fan_out.Then([&fan_out](FanOut::Replies&) { fan_out.reply().Integer(1); });
}

// MSETEX, and MSETNX, which is MSETEX with NX.
void SetIf(FanOut& fan_out, const RouterCall& call, const SetOptions& options) {
  if (!options.ok()) return fan_out.reply().Error(options.error);
  Division division(fan_out, call.spec, call.args);
  if (options.condition == SetOptions::Condition::kNone) {
    return SetParts(fan_out, division, call.args, options.expiry_words);
  }
  division.Send(fan_out, "exists", call.args, 1);
  const int64_t wanted =
      options.condition == SetOptions::Condition::kNx ? 0 : std::ssize(division.part_of_key);
  using Strings = std::vector<std::string>;
  fan_out.Then([&fan_out, wanted, division = std::move(division),
                args = Strings(call.args.begin(), call.args.end()),
                expiry = Strings(options.expiry_words.begin(), options.expiry_words.end())](
                   FanOut::Replies& replies) {
    if (SumOf(replies) != wanted) return fan_out.reply().Integer(0);
    using Views = std::vector<std::string_view>;
    SetParts(fan_out, division, Views(args.begin(), args.end()),
             Views(expiry.begin(), expiry.end()));
  });
}

void Msetnx(FanOut& fan_out, const RouterCall& call) {
  SetIf(fan_out, call, {.condition = SetOptions::Condition::kNx});
}

void Msetex(FanOut& fan_out, const RouterCall& call) {
  SetIf(fan_out, call, ParseMsetex(call.spec, call.args, call.clock.WallTime()));
}

}  // namespace

std::span<const RouterBinding> MultiKeyCommands() {
  static constexpr RouterBinding kBindings[] = {
      {"mget", Mget},     {"mset", Mset},        {"msetnx", Msetnx},    {"msetex", Msetex},
      {"del", CountKeys}, {"unlink", CountKeys}, {"exists", CountKeys}, {"touch", CountKeys},
  };
  return kBindings;
}

}  // namespace ridge
