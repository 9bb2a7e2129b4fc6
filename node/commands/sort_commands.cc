// SORT and SORT_RO.

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "node/commands/collection_rules.h"
#include "node/commands/families.h"
#include "node/types/hash_fields.h"
#include "node/types/sorted_set.h"
#include "node/types/tree_cursor.h"
#include "protocol/limits.h"

namespace ridge {
namespace {

struct SortOptions {
  std::optional<std::string_view> by;
  std::vector<std::string_view> gets;
  int64_t offset = 0;
  int64_t limit = -1;
  bool falling = false;
  bool alpha = false;
  bool sorts = true;

  void Read(ArgReader& reader, bool may_store) {
    while (!reader.done()) {
      if (reader.Accept("asc")) {
        falling = false;
      } else if (reader.Accept("desc")) {
        falling = true;
      } else if (reader.Accept("alpha")) {
        alpha = true;
      } else if (reader.Accept("limit", 2)) {
        offset = std::max<int64_t>(reader.Integer(), 0);
        limit = reader.Integer();
      } else if (may_store && reader.Accept("store", 1)) {
        reader.Word();
      } else if (reader.Accept("by", 1)) {
        by = reader.Word();
        sorts &= by->find('*') != std::string_view::npos;
      } else if (reader.Accept("get", 1)) {
        gets.push_back(reader.Word());
      } else {
        reader.Fail(kSyntaxError);
      }
    }
  }

  Ranks Limit(uint64_t size) const {
    const uint64_t first = std::min<uint64_t>(offset, size);
    return {first, first + std::min<uint64_t>(limit, size - first)};
  }
};

struct SortItem {
  std::string element;
  std::optional<std::string> text;  // What BY gives.
  double score = 0;
};

// The string or field that `pattern` names for `element`.
std::optional<std::string> LookUpPattern(Call& call, std::string_view pattern,
                                         std::string_view element) {
  if (pattern == "#")
    return call.Hold(element.size()) ? std::optional(std::string(element)) : std::nullopt;
  const size_t star = pattern.find('*');
  if (star == std::string_view::npos) return std::nullopt;
  size_t arrow = pattern.find("->", star);
  if (arrow + 2 == pattern.size()) arrow = std::string_view::npos;
  std::string name(pattern.substr(0, arrow));
  name.replace(star, 1, element);
  if (name.size() > kMaxKeyBytes || !call.Hold(name.size())) return std::nullopt;
  if (SlotOf(name) != SlotOf(call.key())) {
    call.Refuse("ERR the patterns of BY and GET must have the same {tag} as the sorted key");
    return std::nullopt;
  }
  const KeyRef key = call.keys().Open(name);
  if (arrow == std::string_view::npos) {
    if (key.type() != ValueType::kString || !call.Hold(key.size()) || !key.Fetch(0, key.size())) {
      return std::nullopt;
    }
    std::string bytes(key.size(), '\0');
    key.CopyTo(bytes.data(), 0, bytes.size());
    return bytes;
  }
  if (key.type() != ValueType::kHash) return std::nullopt;
  HashFields hash(key);
  const std::string_view field = pattern.substr(arrow + 2);
  if (HasPassed(hash.DeadlineOf(field), call.keys().now())) hash.Erase(field);
  const std::optional<TreeItem> item = hash.Find(field);
  return item && call.Hold(item->value_size()) ? std::optional(std::string(item->value()))
                                               : std::nullopt;
}

// Without sorting, only those within the limit.
std::vector<SortItem> ReadSortItems(Call& call, const KeyRef& key, const SortOptions& options) {
  std::vector<SortItem> items;
  const auto add = [&](std::string_view element, double = 0) {
    items.push_back({std::string(element)});
    return call.Hold(sizeof(SortItem) + element.size());
  };
  Tree tree(key, key.type());
  const bool scored = key.type() == ValueType::kSortedSet;
  const uint64_t size = scored ? SortedSet(key).size() : tree.size();
  Ranks ranks = options.sorts ? Ranks{0, size} : options.Limit(size);
  const bool backwards = !options.sorts && options.falling && key.type() != ValueType::kSet;
  if (backwards) ranks = {size - ranks.end, size - ranks.first};
  const Order order = backwards ? Order::kFalling : Order::kRising;
  if (scored) {
    SortedSet(key).ForEach(ranks, order, add);
  } else {
    tree.ForEach(ranks, order, [&](const TreeItem& item) {
      return add(key.type() == ValueType::kSet ? item.key() : item.value());
    });
  }
  return items;
}

// Returns false if one is no number.
bool SortItems(Call& call, std::vector<SortItem>& items, const SortOptions& options) {
  bool numbers = true;
  for (SortItem& item : items) {
    if (options.by) item.text = LookUpPattern(call, *options.by, item.element);
    if (options.alpha || (options.by && !item.text)) continue;
    const std::optional<double> score = ParseSortWeight(item.text ? *item.text : item.element);
    numbers &= score.has_value();
    item.score = score.value_or(0);
  }
  if (!numbers || !call.going()) return numbers;
  const auto less = [&](const SortItem& a, const SortItem& b) {
    if (options.alpha && a.text != b.text) return a.text < b.text;
    return a.score != b.score ? a.score < b.score : a.element < b.element;
  };
  std::ranges::sort(items, [&](const SortItem& a, const SortItem& b) {
    return options.falling ? less(b, a) : less(a, b);
  });
  const Ranks kept = options.Limit(items.size());
  items.resize(kept.end);
  items.erase(items.begin(), items.begin() + kept.first);
  return true;
}

void Sort(Call& call) {
  SortOptions options;
  ArgReader reader(call.args(), 2);
  options.Read(reader, call.spec().Has(kWrite));
  if (!reader.ok()) return call.Fail(reader.error());
  const KeyRef key = call.keys().Open(call.key());
  if (key.type() != ValueType::kSet && key.type() != ValueType::kSortedSet &&
      !Require(call, key, ValueType::kList)) {
    return;
  }
  const size_t destination = call.spec().KeysIn(call.args()).destination;
  // What is stored of a set does not depend on how the set is kept.
  if (!options.sorts && destination != 0 && key.type() == ValueType::kSet) {
    options.sorts = options.alpha = true;
    options.by.reset();
  }
  std::vector<SortItem> items = ReadSortItems(call, key, options);
  if (options.sorts && !SortItems(call, items, options)) {
    return call.Fail("ERR One or more scores can't be converted into double");
  }
  if (!call.going()) return;

  if (options.gets.empty()) options.gets.emplace_back("#");
  std::vector<std::optional<std::string>> results;
  for (const SortItem& item : items) {
    for (const std::string_view get : options.gets) {
      if (!call.Hold(0)) return;
      results.push_back(LookUpPattern(call, get, item.element));
    }
  }
  if (destination == 0) {
    call.reply().Array(results.size());
    for (const auto& result : results) result ? call.reply().Bulk(*result) : call.reply().Null();
    return;
  }
  ListTree list(EmptiedKey(call, call.args()[destination]));
  for (size_t at = 0; at < results.size() && call.going(); ++at) {
    TreeCursor(list, at).Insert({}, results[at].value_or(""));
  }
  call.reply().Integer(std::ssize(results));
}

}  // namespace

std::span<const ShardBinding> SortCommands() {
  static constexpr ShardBinding kBindings[] = {{"sort", Sort}, {"sort_ro", Sort}};
  return kBindings;
}

}  // namespace ridge
