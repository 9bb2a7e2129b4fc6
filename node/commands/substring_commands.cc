// Commands on a part of a string.

#include <algorithm>
#include <utility>

#include "node/commands/families.h"
#include "node/commands/key_rules.h"
#include "protocol/arg_reader.h"

namespace ridge {
namespace {

// Writes `bytes` at `offset`, padding with zeros up to there, and answers with the new length.
void Overwrite(Call& call, KeyRef& key, size_t offset, std::string_view bytes) {
  if (!call.MayStore(offset + bytes.size())) return;
  key.Overwrite(offset, bytes);
  call.reply().Integer(key.size());
}

void Append(Call& call) {
  KeyRef key = call.keys().Open(call.key());
  if (RequireString(call, key)) Overwrite(call, key, key.size(), call.args()[2]);
}

void SetRange(Call& call) {
  ArgReader reader(call.args(), 2);
  const int64_t offset = reader.Integer();
  const std::string_view bytes = reader.Word();
  if (!reader.ok()) return call.Fail(reader.error());
  if (offset < 0) return call.Fail("ERR offset is out of range");
  KeyRef key = call.keys().Open(call.key());
  if (!RequireString(call, key)) return;
  if (bytes.empty()) return call.reply().Integer(key.size());
  Overwrite(call, key, offset, bytes);
}

// Both ends are included, and negative ones count from the back. As in Redis, an end that lies
// before the string stands for its first byte.
std::pair<size_t, size_t> OffsetAndSize(int64_t size, int64_t first, int64_t last) {
  if (last < first && first < 0) return {};
  if (first < 0) first = std::max<int64_t>(first + size, 0);
  if (last < 0) last = std::max<int64_t>(last + size, 0);
  last = std::min(last, size - 1);
  if (first > last) return {};
  return {first, last - first + 1};
}

void GetRange(Call& call) {
  ArgReader reader(call.args(), 2);
  const int64_t first = reader.Integer();
  const int64_t last = reader.Integer();
  if (!reader.ok()) return call.Fail(reader.error());
  const KeyRef key = call.keys().Open(call.key());
  if (!RequireString(call, key)) return;
  const auto [offset, size] = OffsetAndSize(key.size(), first, last);
  ReplyWithBytes(call, key, offset, size);
}

void StrLen(Call& call) {
  const KeyRef key = call.keys().Open(call.key());
  if (RequireString(call, key)) call.reply().Integer(key.size());
}

}  // namespace

std::span<const ShardBinding> SubstringCommands() {
  static constexpr ShardBinding kBindings[] = {
      {"append", Append},   {"setrange", SetRange}, {"getrange", GetRange},
      {"substr", GetRange}, {"strlen", StrLen},
  };
  return kBindings;
}

}  // namespace ridge
