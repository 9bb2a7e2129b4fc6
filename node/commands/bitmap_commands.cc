// Commands that set, read, count and find the bits of a string.

#include <algorithm>
#include <bit>
#include <optional>

#include "base/coding.h"
#include "node/commands/bit_offset.h"
#include "node/commands/families.h"
#include "node/commands/key_rules.h"
#include "node/commands/string_parts.h"
#include "protocol/arg_reader.h"

namespace ridge {
namespace {

uint64_t ReadBitOffset(ArgReader& reader) {
  return reader.IntegerIn(0, kMaxBitOffset, kBadBitOffset, kBadBitOffset);
}

uint8_t MaskOfBit(uint64_t bit) { return 0x80 >> bit % 8; }

// Zero past the end. It means nothing if the attempt is doomed.
uint8_t ByteOfBit(const KeyRef& key, uint64_t bit) {
  char byte = 0;
  if (FetchPadded(key, bit / 8, 1)) CopyPadded(key, &byte, bit / 8, 1);
  return byte;
}

void SetBit(Call& call) {
  constexpr std::string_view kBadBit = "ERR bit is not an integer or out of range";
  ArgReader reader(call.args(), 2);
  const uint64_t bit = ReadBitOffset(reader);
  const bool on = reader.IntegerIn(0, 1, kBadBit, kBadBit) == 1;
  if (!reader.ok()) return call.Fail(reader.error());
  KeyRef key = call.keys().Open(call.key());
  if (!RequireString(call, key)) return;
  const bool grows = bit / 8 >= key.size();
  if (grows && !call.MayStore(bit / 8 + 1)) return;
  const uint8_t before = ByteOfBit(key, bit);
  const uint8_t after = on ? before | MaskOfBit(bit) : before & ~MaskOfBit(bit);
  if (grows || after != before) key.Overwrite(bit / 8, BytesOf(after));
  call.reply().Integer((before & MaskOfBit(bit)) != 0);
}

void GetBit(Call& call) {
  ArgReader reader(call.args(), 2);
  const uint64_t bit = ReadBitOffset(reader);
  if (!reader.ok()) return call.Fail(reader.error());
  const KeyRef key = call.keys().Open(call.key());
  if (RequireString(call, key)) call.reply().Integer((ByteOfBit(key, bit) & MaskOfBit(bit)) != 0);
}

// Both ends are included.
struct BitSpan {
  uint64_t first;
  uint64_t last;

  size_t first_byte() const { return first / 8; }
  size_t end_byte() const { return last / 8 + 1; }
  // The bits of its first and last bytes that lie outside it.
  uint8_t mask_before() const { return 0xff00 >> first % 8; }
  uint8_t mask_after() const { return 0x7f >> last % 8; }
};

// [start [end [BYTE|BIT]]], where negative ends count from the back.
struct BitRangeWords {
  int64_t start = 0;
  std::optional<int64_t> end;
  int64_t bits_per_unit = 8;

  // As in Redis, an end that lies before the string stands for its first unit.
  std::optional<BitSpan> Within(const KeyRef& key) const {
    const int64_t units = static_cast<int64_t>(key.size()) * 8 / bits_per_unit;
    const auto place = [&](int64_t at) { return at < 0 ? std::max<int64_t>(at + units, 0) : at; };
    const uint64_t first = place(start);
    const uint64_t stop = std::min<uint64_t>(place(end.value_or(-1)) + uint64_t{1}, units);
    if (first >= stop) return std::nullopt;
    return BitSpan{first * bits_per_unit, stop * bits_per_unit - 1};
  }
};

// A bad unit is found before a bad end.
BitRangeWords ReadBitRange(ArgReader& reader) {
  BitRangeWords range;
  if (reader.rest().size() > 3) reader.Fail(kSyntaxError);
  if (!reader.done()) range.start = reader.Integer();
  const std::string_view unit = reader.rest().size() == 2 ? reader.rest().back() : "byte";
  if (EqualsIgnoreCase(unit, "bit")) range.bits_per_unit = 1;
  if (range.bits_per_unit == 8 && !EqualsIgnoreCase(unit, "byte")) reader.Fail(kSyntaxError);
  if (!reader.done()) range.end = reader.Integer();
  return range;
}

// Inlined so that each caller compiles it for its own instruction set.
[[gnu::always_inline]] inline uint64_t CountOnesByWord(std::string_view bytes) {
  uint64_t ones = 0;
  size_t at = 0;
#pragma GCC unroll 4
  for (; at + 8 <= bytes.size(); at += 8) {
    ones += __builtin_popcountll(LoadFixed<uint64_t>(bytes.data() + at));
  }
  for (; at < bytes.size(); ++at) ones += __builtin_popcount(static_cast<uint8_t>(bytes[at]));
  return ones;
}

#ifdef __x86_64__
[[gnu::target("popcnt")]] uint64_t CountOnesWithPopcnt(std::string_view bytes) {
  return CountOnesByWord(bytes);
}
#endif

uint64_t CountOnes(std::string_view bytes) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("popcnt")) return CountOnesWithPopcnt(bytes);
#endif
  return CountOnesByWord(bytes);
}

void BitCount(Call& call) {
  ArgReader reader(call.args(), 2);
  const BitRangeWords range = ReadBitRange(reader);
  if (!reader.ok()) return call.Fail(reader.error());
  const KeyRef key = call.keys().Open(call.key());
  if (!RequireString(call, key)) return;
  const std::optional<BitSpan> span = range.Within(key);
  const bool backwards = range.start < 0 && range.end && *range.end < range.start;
  if (!span || backwards) return call.reply().Integer(0);
  if (!key.Fetch(span->first_byte(), span->end_byte() - span->first_byte())) return;
  uint64_t ones = 0;
  PageBuffer buffer;
  for (size_t at = span->first_byte(); at < span->end_byte();) {
    const std::string_view bytes = ViewInPage(key, at, span->end_byte() - at, buffer);
    ones += CountOnes(bytes);
    if (at == span->first_byte()) ones -= std::popcount<uint8_t>(bytes[0] & span->mask_before());
    at += bytes.size();
    if (at == span->end_byte()) ones -= std::popcount<uint8_t>(bytes.back() & span->mask_after());
  }
  call.reply().Integer(ones);
}

// The first place from `at` on that does not hold `filler`, or the size.
size_t SkipFiller(std::string_view bytes, size_t at, uint8_t filler) {
  const uint64_t word = filler * uint64_t{0x0101010101010101};
  while (at + 8 <= bytes.size() && LoadFixed<uint64_t>(bytes.data() + at) == word) at += 8;
  while (at < bytes.size() && static_cast<uint8_t>(bytes[at]) == filler) ++at;
  return at;
}

// Fetches twice as much each time, so that an early hit loads little and a late one few times.
std::optional<uint64_t> FindBit(const KeyRef& key, BitSpan span, bool on) {
  const uint8_t filler = on ? 0 : 0xff;
  PageBuffer buffer;
  size_t fetched = span.first_byte();
  size_t window = kPageBytes;
  for (size_t at = span.first_byte(); at < span.end_byte();) {
    if (at == fetched) {
      fetched = std::min(at - at % kPageBytes + window, span.end_byte());
      window *= 2;
      if (!key.Fetch(at, fetched - at)) break;
    }
    const std::string_view bytes = ViewInPage(key, at, fetched - at, buffer);
    for (size_t i = 0; (i = SkipFiller(bytes, i, filler)) < bytes.size(); ++i) {
      uint8_t hits = bytes[i] ^ filler;
      if (at + i == span.first_byte()) hits &= ~span.mask_before();
      if (at + i + 1 == span.end_byte()) hits &= ~span.mask_after();
      if (hits != 0) return (at + i) * 8 + std::countl_zero(hits);
    }
    at += bytes.size();
  }
  return std::nullopt;
}

void BitPos(Call& call) {
  ArgReader reader(call.args(), 2);
  const bool on = reader.IntegerIn(0, 1, "ERR The bit argument must be 1 or 0.") == 1;
  const BitRangeWords range = ReadBitRange(reader);
  if (!reader.ok()) return call.Fail(reader.error());
  const KeyRef key = call.keys().Open(call.key());
  if (!RequireString(call, key)) return;
  if (!key.exists()) return call.reply().Integer(on ? -1 : 0);
  const std::optional<BitSpan> span = range.Within(key);
  if (!span) return call.reply().Integer(-1);
  if (const auto bit = FindBit(key, *span, on)) return call.reply().Integer(*bit);
  // With no end given, the string goes on in zeros.
  call.reply().Integer(on || range.end ? -1 : static_cast<int64_t>(span->last + 1));
}

}  // namespace

std::span<const ShardBinding> BitmapCommands() {
  static constexpr ShardBinding kBindings[] = {
      {"setbit", SetBit},
      {"getbit", GetBit},
      {"bitcount", BitCount},
      {"bitpos", BitPos},
  };
  return kBindings;
}

}  // namespace ridge
