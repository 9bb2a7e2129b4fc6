// Commands that treat a string as a number. They keep its deadline.

#include <array>
#include <charconv>
#include <cmath>
#include <limits>
#include <optional>
#include <string>

#include "node/commands/families.h"
#include "node/commands/key_rules.h"
#include "protocol/numbers.h"

namespace ridge {
namespace {

void Add(Call& call, int64_t delta) {
  KeyRef counter = call.keys().Open(call.key());
  if (!RequireString(call, counter)) return;
  const std::optional<int64_t> before = counter.exists() ? ParseInteger(counter.short_bytes()) : 0;
  if (!before) return call.Fail(kNotAnInteger);
  const std::optional<int64_t> after = CheckedAdd(*before, delta);
  if (!after) return call.Fail(kOverflow);
  std::array<char, kMaxIntegerBytes> digits;
  const char* end = std::to_chars(digits.data(), digits.data() + digits.size(), *after).ptr;
  counter.SetString({digits.data(), end}, counter.deadline());
  call.reply().Integer(*after);
}

void Incr(Call& call) { Add(call, 1); }

void Decr(Call& call) { Add(call, -1); }

void IncrBy(Call& call) {
  const std::optional<int64_t> delta = ParseInteger(call.args()[2]);
  if (!delta) return call.Fail(kNotAnInteger);
  Add(call, *delta);
}

void DecrBy(Call& call) {
  const std::optional<int64_t> delta = ParseInteger(call.args()[2]);
  if (!delta) return call.Fail(kNotAnInteger);
  if (*delta == std::numeric_limits<int64_t>::min())
    return call.Fail("ERR decrement would overflow");
  Add(call, -*delta);
}

void IncrByFloat(Call& call) {
  KeyRef counter = call.keys().Open(call.key());
  if (!RequireString(call, counter)) return;
  const std::optional<long double> before =
      counter.exists() ? ParseLongDouble(counter.short_bytes()) : 0;
  const std::optional<long double> delta = ParseLongDouble(call.args()[2]);
  if (!before || !delta) return call.Fail(kNotAFloat);
  const long double after = *before + *delta;
  if (!std::isfinite(after)) return call.Fail(kNotFinite);
  const std::string text = FormatLongDouble(after);
  counter.SetString(text, counter.deadline());
  call.reply().Bulk(text);
}

}  // namespace

std::span<const ShardBinding> CounterCommands() {
  static constexpr ShardBinding kBindings[] = {
      {"incr", Incr},
      {"decr", Decr},
      {"incrby", IncrBy},
      {"decrby", DecrBy},
      {"incrbyfloat", IncrByFloat},
  };
  return kBindings;
}

}  // namespace ridge
