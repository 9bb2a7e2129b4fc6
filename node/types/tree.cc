#include "node/types/tree.h"

#include <algorithm>

#include "node/types/tree_cursor.h"

namespace ridge {
namespace {

// A scan's cursor is the number of the leaf where it goes on, above these bits of the generation.
constexpr int kCursorGenerationBits = 20;
constexpr uint64_t kCursorGenerationMask = (uint64_t{1} << kCursorGenerationBits) - 1;

}  // namespace

// Past a cold page it goes on for some times as far as it has come. So a walk that is soon stopped
// loads little, and a long one is doomed only a few times.
class Tree::Walk {
 public:
  Walk(Tree& tree, Order order, Visit visit) : tree_(tree), order_(order), visit_(visit) {}

  // `ranks` are within `page`, and not empty. Returns whether to go on.
  bool Through(const TreePage& page, Ranks ranks) {
    const bool rising = order_ == Order::kRising;
    if (page.is_leaf()) return ThroughLeaf(page, ranks);
    for (auto [at, start] = page.ChildWith(rising ? ranks.first : ranks.end - 1);;) {
      const uint64_t end = start + page.TotalAt(at);
      const Ranks part{std::max(ranks.first, start) - start, std::min(ranks.end, end) - start};
      const TreePage child = tree_.Read(page.ChildAt(at));
      if (!(child.count() > 0 ? Through(child, part) : Passed(part.size()))) return false;
      if (rising ? end >= ranks.end : start <= ranks.first) return true;
      start = rising ? (++at, end) : start - page.TotalAt(--at);
    }
  }

 private:
  [[gnu::flatten]] bool ThroughLeaf(const TreePage page, Ranks ranks) {
    for (uint64_t done = 0; done < ranks.size(); ++done) {
      const size_t at = order_ == Order::kRising ? ranks.first + done : ranks.end - 1 - done;
      if (!visit_({tree_, page, at}) || !Passed(1)) return false;
    }
    return true;
  }

  bool Passed(uint64_t entries) {
    constexpr int64_t kGrowth = 8;
    ahead_ += tree_.doomed() ? -static_cast<int64_t>(entries) : kGrowth;
    return ahead_ > 0;
  }

  Tree& tree_;
  const Order order_;
  const Visit visit_;
  int64_t ahead_ = 256;
};

void Tree::ForEach(Ranks ranks, Order order, Visit visit) {
  ranks.end = std::min(ranks.end, size());
  if (ranks.size() > 0) Walk(*this, order, visit).Through(root(), ranks);
}

std::optional<TreeItem> Tree::Find(std::string_view key) {
  const TreeCursor cursor(*this, key);
  return cursor.found() ? std::optional(cursor.item()) : std::nullopt;
}

uint64_t Tree::RankOf(std::string_view key) { return TreeCursor(*this, key).rank(); }

bool Tree::Put(std::string_view key, std::string_view value) {
  TreeCursor cursor(*this, key);
  cursor.found() ? cursor.SetValue(value) : cursor.Insert(key, value);
  return !cursor.found();
}

bool Tree::Erase(std::string_view key) {
  TreeCursor cursor(*this, key);
  if (cursor.found()) cursor.Erase();
  return cursor.found();
}

void Tree::Erase(Ranks ranks) {
  ranks.end = std::min(ranks.end, size());
  if (ranks.size() == size() && type_ != ValueType::kStream) return key_.Delete();
  for (uint64_t left = ranks.size(); left > 0 && !doomed();) {
    TreeCursor cursor(*this, ranks.first);
    if (cursor.found()) left -= cursor.EraseSome(left);
  }
}

Tree::ScanStep Tree::Scan(uint64_t cursor, uint64_t count, Ranks within) {
  if (is_one_page()) return {within};
  uint64_t first = within.first;
  const uint64_t mark = generation() & kCursorGenerationMask;
  if (cursor != 0 && (cursor & kCursorGenerationMask) == mark) {
    // If that leaf is gone, the scan starts again.
    const PageName name = NameOf(cursor >> kCursorGenerationBits);
    const KeyRef page = key_.OpenPage(name);
    if (page.type() == type_ && PageOf(page).is_leaf() && PageOf(page).count() > 0) {
      // A leaf that went with many others may linger, without its blobs. Its keys are low enough.
      const EntryPart lowest = PageOf(page).EntryAt(0).key;
      const bool whole = lowest.is_long() && CopyBlob(lowest.blob, long_key_);
      first = std::max(first, RankOf(whole ? long_key_ : lowest.bytes));
    }
  }
  const ScanStep rest{{first, within.end}};
  count = std::max<uint64_t>(count, 1);
  if (count >= rest.ranks.size()) return rest;
  const TreeCursor last(*this, first + count - 1);
  const uint64_t end =
      first + count - 1 - last.AtIn(last.leaf()) + last.PageAt(last.leaf()).count();
  if (end >= within.end) return rest;
  return {{first, end},
          TreeCursor(*this, end).steps_.back().number << kCursorGenerationBits | mark};
}

}  // namespace ridge
