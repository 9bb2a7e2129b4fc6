// Commands on strings that estimate how many different elements they have been given.

#include <optional>
#include <string>

#include "base/coding.h"
#include "node/commands/families.h"
#include "node/commands/key_rules.h"
#include "node/commands/string_parts.h"
#include "node/types/hyperloglog.h"

namespace ridge {
namespace {

constexpr std::string_view kNotHll = "WRONGTYPE Key is not a valid HyperLogLog string value.";
constexpr std::string_view kCorruptHll = "INVALIDOBJ Corrupted HLL object detected";

// Enough of any string to find it corrupt.
constexpr size_t kHllReadBytes = hll::kMaxBytes + 2;

// A missing key is an empty value. Gives nothing after answering with an error, or if the attempt
// is doomed. Only a sparse value that was made elsewhere is long enough to need `buffer`.
std::optional<std::string_view> ReadHll(Call& call, const KeyRef& key, std::string& buffer) {
  if (!RequireString(call, key) || !FetchPadded(key, 0, kHllReadBytes)) return std::nullopt;
  if (!key.exists()) return hll::kEmpty;
  const std::string_view value = ViewPrefix(key, kHllReadBytes, buffer);
  if (hll::HasValidHeader(value)) return value;
  call.Fail(kNotHll);
  return std::nullopt;
}

// `before` is ReadHll's. The header is written apart, since it seldom changes and would tie every
// write to the start of the value.
void StoreHll(KeyRef& key, std::string_view before, std::string& after) {
  const hll::Patch stale = hll::MarkStale(after);
  after.replace(stale.offset, stale.size, stale.bytes());
  const std::string_view value = after;
  if (!key.exists() || value.size() < before.size()) return key.SetString(value, key.deadline());
  const bool same_header = before.starts_with(value.substr(0, hll::kHeaderBytes));
  OverwriteChanged(key, hll::kHeaderBytes, before.substr(hll::kHeaderBytes),
                   value.substr(hll::kHeaderBytes));
  if (!same_header) key.Overwrite(0, value.substr(0, hll::kHeaderBytes));
}

void AddToDenseHll(Call& call, KeyRef& key, Args elements) {
  bool changed = false;
  for (const std::string_view element : elements) {
    const std::optional<hll::Patch> patch =
        hll::RaiseDense(key.short_bytes(), hll::Observe(element));
    if (!patch) continue;
    if (!call.keys().MayWrite(patch->size)) return;
    key.Overwrite(patch->offset, patch->bytes());
    changed = true;
  }
  if (changed && hll::CachedCount(key.short_bytes())) {
    const hll::Patch stale = hll::MarkStale(key.short_bytes());
    key.Overwrite(stale.offset, stale.bytes());
  }
  call.reply().Integer(changed);
}

void PfAdd(Call& call) {
  KeyRef key = call.keys().Open(call.key());
  std::string buffer;
  const std::optional<std::string_view> before = ReadHll(call, key, buffer);
  if (!before) return;
  const Args elements = call.args().subspan(2);
  if (hll::IsDense(*before)) return AddToDenseHll(call, key, elements);
  if (key.size() > hll::kMaxBytes && !elements.empty()) return call.Fail(kCorruptHll);
  std::string after;
  after.reserve(before->size() + 64);  // Or the first run that is split would copy it again.
  after = *before;
  bool changed = !key.exists();
  for (const std::string_view element : elements) {
    const hll::Raised raised = hll::Raise(after, hll::Observe(element));
    if (raised == hll::Raised::kCorrupt) return call.Fail(kCorruptHll);
    changed |= raised == hll::Raised::kYes;
  }
  if (after.size() > key.size() && !call.MayStore(after.size())) return;
  if (changed) StoreHll(key, *before, after);
  call.reply().Integer(changed);
}

// Adds all the command's keys. On false the command returns at once.
bool UniteHlls(Call& call, hll::Union& all) {
  std::string buffer;
  for (const std::string_view name : call.args().subspan(1)) {
    const std::optional<std::string_view> value = ReadHll(call, call.keys().Open(name), buffer);
    if (value && !call.Hold(value->size())) return false;
    // The other keys are still opened, so that all the cold ones load together.
    if (call.keys().doomed()) continue;
    if (!value) return false;
    if (!all.Add(*value)) {
      call.Fail(kCorruptHll);
      return false;
    }
  }
  return !call.keys().doomed();
}

void PfCount(Call& call) {
  if (call.args().size() > 2) {
    hll::Union all;
    if (UniteHlls(call, all)) call.reply().Integer(all.Count());
    return;
  }
  KeyRef key = call.keys().Open(call.key());
  if (!key.exists()) return call.reply().Integer(0);
  std::string buffer;
  const std::optional<std::string_view> value = ReadHll(call, key, buffer);
  if (!value) return;
  if (const auto cached = hll::CachedCount(*value)) return call.reply().Integer(*cached);
  const std::optional<int64_t> count = hll::Count(*value);
  if (!count) return call.Fail(kCorruptHll);
  OverwriteChanged(key, hll::kCountOffset, value->substr(hll::kCountOffset, sizeof *count),
                   BytesOf(*count));
  call.reply().Integer(*count);
}

void PfMerge(Call& call) {
  hll::Union all;
  if (!UniteHlls(call, all)) return;
  KeyRef key = call.keys().Open(call.key());
  std::string buffer;
  const std::optional<std::string_view> before = ReadHll(call, key, buffer);
  if (!before) return;
  std::string after(*before);
  all.StoreIn(after);
  if (after.size() > key.size() && !call.MayStore(after.size())) return;
  StoreHll(key, *before, after);
  call.reply().Ok();
}

}  // namespace

std::span<const ShardBinding> HyperLogLogCommands() {
  static constexpr ShardBinding kBindings[] = {
      {"pfadd", PfAdd},
      {"pfcount", PfCount},
      {"pfmerge", PfMerge},
  };
  return kBindings;
}

}  // namespace ridge
