#include "node/types/tree_scouts.h"

#include <algorithm>

namespace ridge {
namespace {

constexpr auto kWithoutBlob = [](const EntryPart& part) { return part.bytes; };

}  // namespace

void TreeScouts::Add(const RecordTable& table, Slot slot, const TreePage& root,
                     std::string_view key, TreeWay& way) {
  key = key.substr(0, TreeWay::kKeyBytes);
  CopyBytes(way.key_bytes.data(), key);
  way.key_size = key.size();
  way.levels = 0;
  scouts_.push_back({&table, slot, root.head().paging.generation, root.level(), &way,
                     PageSearch(way.key()), root});
}

void TreeScouts::Run() {
  for (Scout& scout : scouts_) going_.push_back(&scout);
  while (!going_.empty()) {
    SearchPages();
    Descend();
  }
}

void TreeScouts::SearchPages() {
  size_t most = 0;
  for (Scout* scout : going_) {
    scout->range = {0, scout->page.count()};
    most = std::max(most, scout->range.size);
  }
  for (; most > 1; most -= most / 2) {
    for (Scout* scout : going_) {
      PageSearch::Range range = scout->range;
      scout->search.Halve(scout->page, range, kWithoutBlob);
      Prefetch(scout->page.StartOf(range.middle()));
      scout->range = range;
    }
  }
}

// Each loop ends where it would wait.
void TreeScouts::Descend() {
  std::erase_if(going_, [](Scout* scout) {
    const size_t level = scout->page.level();
    if (level < TreeWay::kLevels) scout->way->positions[level] = scout->range.first;
    if (level == 0) {
      scout->way->levels = scout->root_level + 1;
      return true;
    }
    const PageName name(scout->slot, scout->generation, scout->page.ChildAt(scout->range.first));
    scout->child_hash = HashedKey(name.view()).hash;
    scout->table->PrefetchCell(scout->child_hash);
    return false;
  });
  for (Scout* scout : going_) {
    scout->child = scout->table->PrefetchRecord(scout->child_hash);
    constexpr size_t kUsualHeaderBytes = 256;
    if (scout->child) PrefetchAll({reinterpret_cast<const char*>(scout->child), kUsualHeaderBytes});
  }
  // It may be another record with much the same hash, which leads nowhere useful, but safely.
  std::erase_if(going_, [](Scout* scout) {
    if (scout->child == nullptr || !IsCollection(scout->child->value().type)) return true;
    const TreePage child(scout->child->value().bytes);
    if (child.level() >= scout->page.level() || child.count() == 0) return true;
    scout->page = child;
    Prefetch(child.StartOf(child.count() / 2));
    return false;
  });
}

std::optional<std::string_view> TreeScouts::ValueFoundBy(size_t number) const {
  const Scout& scout = scouts_[number];
  if (!scout.page.is_leaf()) return std::nullopt;
  const TreeEntry entry = scout.page.EntryAt(scout.range.first);
  return entry.key.bytes == scout.way->key() ? std::optional(entry.value.bytes) : std::nullopt;
}

void TreeScouts::PrefetchLeafOf(size_t number) const {
  if (scouts_[number].page.is_leaf()) PrefetchAll(scouts_[number].page.body());
}

}  // namespace ridge
