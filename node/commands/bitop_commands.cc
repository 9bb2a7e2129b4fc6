// BITOP, which combines strings a page at a time.

#include <algorithm>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "base/coding.h"
#include "node/commands/families.h"
#include "node/commands/key_rules.h"
#include "node/commands/string_parts.h"
#include "protocol/text.h"

namespace ridge {
namespace {

enum class BitOperator : uint8_t { kAnd, kOr, kXor, kNot };

std::optional<BitOperator> ParseBitOperator(std::string_view word) {
  if (EqualsIgnoreCase(word, "and")) return BitOperator::kAnd;
  if (EqualsIgnoreCase(word, "or")) return BitOperator::kOr;
  if (EqualsIgnoreCase(word, "xor")) return BitOperator::kXor;
  if (EqualsIgnoreCase(word, "not")) return BitOperator::kNot;
  return std::nullopt;
}

template <typename Combine>
void CombineBytes(char* out, std::string_view bytes, Combine combine) {
  size_t at = 0;
  for (; at + 8 <= bytes.size(); at += 8) {
    PutFixed<uint64_t>(
        out + at, combine(LoadFixed<uint64_t>(out + at), LoadFixed<uint64_t>(bytes.data() + at)));
  }
  for (; at < bytes.size(); ++at) out[at] = combine(out[at], bytes[at]);
}

// Fills `out` with the result from `offset` on, which is where a page starts.
void CombinePage(BitOperator op, std::span<const KeyRef* const> sources, size_t offset,
                 std::span<char> out) {
  std::ranges::fill(out, op == BitOperator::kAnd || op == BitOperator::kNot ? '\xff' : '\0');
  PageBuffer buffer;
  for (const KeyRef* source : sources) {
    const std::string_view bytes = ViewInPage(*source, offset, out.size(), buffer);
    if (op == BitOperator::kAnd) {
      CombineBytes(out.data(), bytes, std::bit_and());
      std::ranges::fill(out.subspan(bytes.size()), '\0');
      out = out.first(bytes.size());
      if (out.empty()) return;
    } else if (op == BitOperator::kOr) {
      CombineBytes(out.data(), bytes, std::bit_or());
    } else {
      CombineBytes(out.data(), bytes, std::bit_xor());
    }
  }
}

// `target` is a string of at most `size` bytes, and may be among the sources. Only what differs is
// written, so pages of zeros stay absent.
void StoreCombined(BitOperator op, std::vector<const KeyRef*> sources, size_t size,
                   KeyRef& target) {
  PageBuffer before;
  PageBuffer after;
  // A source costs nothing past its end, where it makes an AND stop at once and the others skip it.
  std::ranges::sort(sources, {}, &KeyRef::size);
  for (size_t offset = 0; offset < size; offset += kPageBytes) {
    if (op != BitOperator::kAnd) {
      std::erase_if(sources, [offset](const KeyRef* source) { return source->size() <= offset; });
    }
    const size_t bytes = std::min(kPageBytes, size - offset);
    CombinePage(op, sources, offset, {after.data(), bytes});
    CopyPadded(target, before.data(), offset, bytes);
    if (!OverwriteChanged(target, offset, {before.data(), bytes}, {after.data(), bytes})) return;
  }
  GrowTo(target, size);
}

void BitOp(Call& call) {
  const std::optional<BitOperator> op = ParseBitOperator(call.args()[1]);
  if (!op) return call.Fail(kSyntaxError);
  const std::string_view target_name = call.args()[2];
  const Args names = call.args().subspan(3);
  if (op == BitOperator::kNot && names.size() != 1) {
    return call.Fail("ERR BITOP NOT must be called with a single source key.");
  }
  if (!call.Hold(names.size() * sizeof(KeyRef))) return;
  KeyRef target = call.keys().Open(target_name);
  std::vector<KeyRef> others;
  others.reserve(names.size());
  std::vector<const KeyRef*> sources;
  size_t size = 0;
  size_t total = 0;
  for (const std::string_view name : names) {
    // Writing the target would invalidate a second reference to it.
    sources.push_back(name == target_name ? &target : &others.emplace_back(call.keys().Open(name)));
    if (!RequireString(call, *sources.back())) return;
    size = std::max(size, sources.back()->size());
    total += sources.back()->size();
  }
  // All the sources are in memory at once.
  if (!call.MayStore(size) || !call.Hold(total - size)) return;
  for (const KeyRef* source : sources) source->Fetch(0, source->size());
  if (call.keys().doomed()) return;

  if (size == 0) {
    target.Delete();
  } else if (size <= kPageBytes) {
    PageBuffer result;
    CombinePage(*op, sources, 0, {result.data(), size});
    const std::string_view bytes(result.data(), size);
    const bool same = target.type() == ValueType::kString && target.Equals(bytes);
    if (!same || target.deadline() != kNoDeadline) target.SetString(bytes, kNoDeadline);
  } else {
    if (others.size() == sources.size()) target.Delete();
    RemoveDeadline(target);
    StoreCombined(*op, std::move(sources), size, target);
  }
  call.reply().Integer(size);
}

}  // namespace

std::span<const ShardBinding> BitOpCommands() {
  static constexpr ShardBinding kBindings[] = {{"bitop", BitOp}};
  return kBindings;
}

}  // namespace ridge
