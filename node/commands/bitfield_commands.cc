// Commands on integers of any width that lie at any bit of a string.

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <array>
#include <optional>

#include "node/commands/bit_offset.h"
#include "node/commands/families.h"
#include "node/commands/key_rules.h"
#include "node/commands/string_parts.h"
#include "protocol/arg_reader.h"

namespace ridge {
namespace {

// Holds any field's value plus any increment, and the nine bytes that a field can touch.
using WideInteger = __int128_t;

struct Bitfield {
  static constexpr size_t kMaxBytes = 9;

  uint64_t offset = 0;
  int width = 1;
  bool is_signed = false;

  size_t first_byte() const { return offset / 8; }
  size_t bytes() const { return (offset % 8 + width + 7) / 8; }
  // The bits of its last byte that follow it.
  size_t bits_after() const { return bytes() * 8 - offset % 8 - width; }
  WideInteger mask() const { return (WideInteger{1} << width) - 1; }
  int64_t most() const { return static_cast<int64_t>(is_signed ? mask() >> 1 : mask()); }
  int64_t least() const { return is_signed ? -most() - 1 : 0; }
  int64_t Wrap(WideInteger value) const {
    return static_cast<int64_t>(((value - least()) & mask()) + least());
  }

  // `in` and `out` are the bytes that it touches.
  int64_t Load(const char* in) const {
    WideInteger bits = 0;
    for (size_t i = 0; i < bytes(); ++i) bits = bits << 8 | static_cast<uint8_t>(in[i]);
    return Wrap(bits >> bits_after());
  }
  void Store(char* out, int64_t value) const {
    WideInteger flips = ((Load(out) ^ value) & mask()) << bits_after();
    for (size_t i = bytes(); i-- > 0; flips >>= 8) out[i] ^= static_cast<char>(flips);
  }
};

struct BitfieldStep {
  enum class Verb : uint8_t { kGet, kSet, kIncrBy };
  enum class OnOverflow : uint8_t { kWrap, kSaturate, kFail };

  Bitfield field;
  Verb verb = Verb::kGet;
  OnOverflow on_overflow = OnOverflow::kWrap;
  int64_t operand = 0;

  // What a write leaves in the field, or nothing if it fails.
  std::optional<int64_t> Result(int64_t old) const {
    const WideInteger wanted = verb == Verb::kSet ? operand : WideInteger{old} + operand;
    if (wanted >= field.least() && wanted <= field.most()) return static_cast<int64_t>(wanted);
    if (on_overflow == OnOverflow::kWrap) return field.Wrap(wanted);
    if (on_overflow == OnOverflow::kFail) return std::nullopt;
    // Redis takes a SET for too high if it is negative and the field unsigned, or so low that its
    // distance from the field's top passes 63 bits.
    const bool wraps_round =
        verb == Verb::kSet && (!field.is_signed || field.most() - wanted > INT64_MAX);
    return wanted > field.most() || wraps_round ? field.most() : field.least();
  }
};

using BitfieldSteps = absl::InlinedVector<BitfieldStep, 8>;

Bitfield ReadBitfield(ArgReader& reader) {
  const std::string_view type = reader.Word();
  const bool is_signed = type.starts_with('i');
  const int64_t width =
      is_signed || type.starts_with('u') ? ParseInteger(type.substr(1)).value_or(0) : 0;
  if (width < 1 || width > (is_signed ? 64 : 63)) {
    reader.Fail(
        "ERR Invalid bitfield type. Use something like i16 u8. Note that u64 is not supported but "
        "i64 is.");
    return {};
  }
  const std::string_view place = reader.Word();
  const bool in_widths = place.starts_with('#');
  const std::optional<int64_t> number = ParseInteger(place.substr(in_widths ? 1 : 0));
  // The product wraps, as it does in Redis.
  const uint64_t offset = static_cast<uint64_t>(number.value_or(0)) * (in_widths ? width : 1);
  if (!number || offset > kMaxBitOffset) reader.Fail(kBadBitOffset);
  return {offset, static_cast<int>(width), is_signed};
}

BitfieldStep::OnOverflow ReadOnOverflow(ArgReader& reader) {
  if (reader.Accept("sat")) return BitfieldStep::OnOverflow::kSaturate;
  if (reader.Accept("fail")) return BitfieldStep::OnOverflow::kFail;
  if (!reader.Accept("wrap")) reader.Fail("ERR Invalid OVERFLOW type specified");
  return BitfieldStep::OnOverflow::kWrap;
}

BitfieldSteps ReadBitfieldSteps(ArgReader& reader) {
  using Verb = BitfieldStep::Verb;
  BitfieldSteps steps;
  auto on_overflow = BitfieldStep::OnOverflow::kWrap;
  while (!reader.done()) {
    if (reader.Accept("get", 2)) {
      steps.push_back({ReadBitfield(reader)});
    } else if (reader.Accept("set", 3)) {
      steps.push_back({ReadBitfield(reader), Verb::kSet, on_overflow, reader.Integer()});
    } else if (reader.Accept("incrby", 3)) {
      steps.push_back({ReadBitfield(reader), Verb::kIncrBy, on_overflow, reader.Integer()});
    } else if (reader.Accept("overflow", 1)) {
      on_overflow = ReadOnOverflow(reader);
    } else {
      reader.Fail(kSyntaxError);
    }
  }
  return steps;
}

// Returns false if the attempt is doomed.
bool RunBitfieldStep(const BitfieldStep& step, KeyRef& key, ReplyWriter& reply) {
  const Bitfield& field = step.field;
  std::array<char, Bitfield::kMaxBytes> before{};
  CopyPadded(key, before.data(), field.first_byte(), field.bytes());
  const int64_t old = field.Load(before.data());
  const std::optional<int64_t> result =
      step.verb == BitfieldStep::Verb::kGet ? old : step.Result(old);
  if (!result) {
    reply.Null();
    return true;
  }
  reply.Integer(step.verb == BitfieldStep::Verb::kSet ? old : *result);
  if (*result == old) return true;
  auto after = before;
  field.Store(after.data(), *result);
  return OverwriteChanged(key, field.first_byte(), {before.data(), field.bytes()},
                          {after.data(), field.bytes()});
}

void RunBitfield(Call& call) {
  ArgReader reader(call.args(), 2);
  const BitfieldSteps steps = ReadBitfieldSteps(reader);
  if (!reader.ok()) return call.Fail(reader.error());
  size_t written_size = 0;
  for (const BitfieldStep& step : steps) {
    if (step.verb == BitfieldStep::Verb::kGet) continue;
    written_size = std::max(written_size, step.field.first_byte() + step.field.bytes());
  }
  if (written_size > 0 && call.spec().Has(kReadOnly)) {
    return call.Fail("ERR BITFIELD_RO only supports the GET subcommand");
  }
  KeyRef key = call.keys().Open(call.key());
  if (!RequireString(call, key)) return;
  if (written_size > key.size() && !call.MayStore(written_size)) return;
  // As in Redis, it grows even for writes that then fail.
  GrowTo(key, written_size);
  for (const BitfieldStep& step : steps) {
    FetchPadded(key, step.field.first_byte(), step.field.bytes());
  }
  if (call.keys().doomed()) return;
  call.reply().Array(steps.size());
  for (const BitfieldStep& step : steps) {
    if (!RunBitfieldStep(step, key, call.reply()) || !call.ReplyFits()) return;
  }
}

}  // namespace

std::span<const ShardBinding> BitfieldCommands() {
  static constexpr ShardBinding kBindings[] = {
      {"bitfield", RunBitfield},
      {"bitfield_ro", RunBitfield},
  };
  return kBindings;
}

}  // namespace ridge
