#include "protocol/set_options.h"

#include <limits>

#include "protocol/arg_reader.h"
#include "protocol/errors.h"
#include "protocol/numbers.h"

namespace ridge {
namespace {

using Condition = SetOptions::Condition;
using Expiry = SetOptions::Expiry;

enum class Grammar { kSet, kGetex, kMsetex };

struct TimeOption {
  std::string_view name;
  TimeScale scale;
};

constexpr TimeOption kTimeOptions[] = {{"ex", kSecondsFromNow},
                                       {"px", kMillisecondsFromNow},
                                       {"exat", kUnixSeconds},
                                       {"pxat", kUnixMilliseconds}};

const TimeScale* AcceptTimeOption(ArgReader& reader) {
  for (const TimeOption& option : kTimeOptions) {
    if (reader.Accept(option.name)) return &option.scale;
  }
  return nullptr;
}

void ReadDeadline(const CommandSpec& spec, std::string_view word, TimeScale scale, UnixMs now,
                  SetOptions& options) {
  const std::optional<int64_t> amount = ParseInteger(word);
  if (!amount) {
    options.error = kNotAnInteger;
  } else if (const auto deadline = scale.ToDeadline(*amount, now); *amount > 0 && deadline) {
    options.expiry = Expiry::kDeadline;
    options.deadline = *deadline;
  } else {
    options.error = InvalidExpireTime(spec);
  }
}

// An option may be repeated, IFEQ apart, and the last one counts. Rival options are an error.
SetOptions ParseOptions(const CommandSpec& spec, ArgReader reader, Grammar grammar, UnixMs now) {
  SetOptions options;
  const TimeScale* scale = nullptr;
  const auto choose_condition = [&](Condition condition) {
    const bool repeats = options.condition == condition && condition != Condition::kIfEq;
    if (options.condition != Condition::kNone && !repeats) reader.Fail(kSyntaxError);
    options.condition = condition;
  };
  const auto choose_expiry = [&](Expiry expiry, Args words) {
    if (!options.expiry_words.empty() && !EqualsIgnoreCase(options.expiry_words[0], words[0])) {
      reader.Fail(kSyntaxError);
    }
    options.expiry = expiry;
    options.expiry_words = words;
  };
  const bool stores = grammar != Grammar::kGetex;
  while (!reader.done()) {
    const Args words = reader.rest();
    if (const TimeScale* given = AcceptTimeOption(reader)) {
      scale = given;
      reader.Word();
      if (reader.ok()) choose_expiry(Expiry::kDeadline, words.first(2));
    } else if (stores && reader.Accept("nx")) {
      choose_condition(Condition::kNx);
    } else if (stores && reader.Accept("xx")) {
      choose_condition(Condition::kXx);
    } else if (reader.Accept(stores ? "keepttl" : "persist")) {
      choose_expiry(stores ? Expiry::kKeep : Expiry::kPersist, words.first(1));
    } else if (grammar == Grammar::kSet && reader.Accept("get")) {
      options.get = true;
    } else if (grammar == Grammar::kSet && reader.Accept("ifeq")) {
      options.expected = reader.Word();
      choose_condition(Condition::kIfEq);
    } else {
      reader.Fail(kSyntaxError);
    }
  }
  if (!reader.ok()) {
    options.error = reader.error();
  } else if (scale != nullptr) {
    ReadDeadline(spec, options.expiry_words[1], *scale, now, options);
  }
  return options;
}

}  // namespace

std::optional<UnixMs> TimeScale::ToDeadline(int64_t amount, UnixMs now) const {
  const std::optional<int64_t> ms = CheckedMultiply(amount, unit_ms);
  return ms && from_now ? CheckedAdd(*ms, now) : ms;
}

SetOptions ParseSet(const CommandSpec& spec, Args args, UnixMs now) {
  return ParseOptions(spec, ArgReader(args, 3), Grammar::kSet, now);
}

SetOptions ParseGetex(const CommandSpec& spec, Args args, UnixMs now) {
  return ParseOptions(spec, ArgReader(args, 2), Grammar::kGetex, now);
}

SetOptions ParseSetex(const CommandSpec& spec, Args args, TimeScale scale, UnixMs now) {
  SetOptions options;
  ReadDeadline(spec, args[2], scale, now, options);
  return options;
}

SetOptions ParseMsetex(const CommandSpec& spec, Args args, UnixMs now) {
  const std::optional<int64_t> count = ParseInteger(args[1]);
  if (!count || *count < 1 || *count > std::numeric_limits<int32_t>::max()) {
    return {.error = "ERR invalid numkeys value or out of range"};
  }
  const KeyPositions keys = spec.KeysIn(args);
  if (keys.count() == 0) return {.error = std::string(kSyntaxError)};
  return ParseOptions(spec, ArgReader(args, keys.end), Grammar::kMsetex, now);
}

}  // namespace ridge
