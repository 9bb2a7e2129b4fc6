#include "node/types/tree_cursor.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/logging.h"
#include "base/prefetch.h"
#include "node/types/tree_search.h"

namespace ridge {

TreeCursor::TreeCursor(Tree& tree, std::string_view key) : tree_(tree) {
  const auto whole = [this](const EntryPart& part) { return tree_.Whole(part, compared_); };
  const PageSearch search(key);
  if (const TreeWay* way = tree.key_.attempt().WayTo(key)) {
    if (Follow(*way, search)) return;
    steps_.clear();
  }
  const auto find_in = [&](const TreePage& page) {
    // A search would otherwise wait for one line after another.
    if (page.is_leaf() && !steps_.empty()) PrefetchAll(page.body());
    return search.Find(page, whole);
  };
  TreePage page = tree.root();
  while (!page.is_leaf()) page = Descend(page, find_in(page));
  if (page.count() == 0) return;
  const size_t at = find_in(page);
  const int order = search.Compare(page, at, whole);
  found_ = order == 0;
  Choose(at + (order < 0 ? 1 : 0));
}

// Any way down leads to a leaf of the tree, and that is the right one if it has the key, or keys on
// both sides of it. Returns whether it is.
bool TreeCursor::Follow(const TreeWay& way, const PageSearch& search) {
  const auto whole = [this](const EntryPart& part) { return tree_.Whole(part, compared_); };
  TreePage page = tree_.root();
  if (way.levels > TreeWay::kLevels || std::cmp_not_equal(way.levels, page.level() + 1))
    return false;
  size_t at = 0;
  for (;; page = Descend(page, at)) {
    at = way.positions[page.level()];
    if (at >= page.count()) return false;
    if (page.is_leaf()) break;
  }
  const int order = search.Compare(page, at, whole);
  const bool between =
      order < 0 && at + 1 < page.count() && search.Compare(page, at + 1, whole) > 0;
  found_ = order == 0;
  Choose(at + (between ? 1 : 0));
  return found_ || between;
}

TreeCursor::TreeCursor(Tree& tree, uint64_t rank) : tree_(tree) {
  TreePage page = tree.root();
  rank = std::min(rank, page.total());
  while (!page.is_leaf()) {
    const TreePage::Child child = page.ChildWith(rank);
    rank -= child.first_rank;
    page = Descend(page, child.at);
  }
  found_ = rank < page.count();
  Choose(std::min<uint64_t>(rank, page.count()));
}

TreePage TreeCursor::Descend(const TreePage& page, size_t at) {
  RIDGE_CHECK(steps_.size() < kMaxDepth);
  Choose(at);
  const KeyRef& child = steps_.emplace_back(tree_, page.ChildAt(at)).ref;
  RIDGE_CHECK(child.exists() || tree_.doomed());
  return Tree::PageOf(child);
}

uint64_t TreeCursor::rank() const {
  uint64_t rank = 0;
  for (size_t depth = 0; depth <= leaf(); ++depth) rank += PageAt(depth).TotalBefore(AtIn(depth));
  return rank;
}

void TreeCursor::Change(size_t depth, const Edit& edit) {
  depth == 0 ? tree_.ChangeRoot(edit) : steps_[depth - 1].ref.Change(edit);
}

void TreeCursor::Splice(size_t depth, size_t at, size_t erased, const TreeEntry& entry) {
  std::array<char, Tree::kShortKeyBytes + Tree::kShortValueBytes + TreeEntry::kOverhead> room;
  const std::string_view encoded(room.data(), entry.Put(room.data()));
  Change(depth, {Edit::Kind::kSplice, at, static_cast<int64_t>(erased), encoded});
}

void TreeCursor::RecountAbove(size_t depth, int64_t change) {
  while (depth-- > 0) Change(depth, {Edit::Kind::kRecount, AtIn(depth), change});
}

void TreeCursor::Insert(std::string_view key, std::string_view value) {
  if (!tree_.key_.attempt().MayWrite(key.size() + value.size())) return;
  Splice(leaf(), AtIn(leaf()), 0, {tree_.StoreKey(key), tree_.StoreValue(value)});
  RecountAbove(leaf(), 1);
  SplitWhereFull(/*inserted=*/true);
}

void TreeCursor::SetValue(std::string_view value) {
  if (!tree_.key_.attempt().MayWrite(value.size())) return;
  const size_t depth = leaf();
  const EntryPart old = PageAt(depth).EntryAt(AtIn(depth)).value;
  if (!old.is_long() && old.bytes.size() == value.size()) {
    if (old.bytes == value) return;
    const std::string_view page = (depth == 0 ? tree_.key_ : steps_.back().ref).value().bytes;
    const auto offset = static_cast<size_t>(old.bytes.data() - page.data());
    return Change(depth, {Edit::Kind::kOverwrite, offset, std::ssize(page), value});
  }
  tree_.DropBlob(old.blob);
  const EntryPart stored = tree_.StoreValue(value);
  Splice(depth, AtIn(depth), 1, {PageAt(depth).EntryAt(AtIn(depth)).key, stored});
  SplitWhereFull(/*inserted=*/false);
}

uint64_t TreeCursor::EraseSome(uint64_t most) {
  size_t depth = leaf();
  while (depth > 0 && AtIn(depth) == 0 && PageAt(depth).total() <= most) --depth;
  const TreePage page = PageAt(depth);
  size_t count = 0;
  uint64_t total = 0;
  for (size_t at = AtIn(depth); at < page.count(); ++at, ++count) {
    const uint64_t its = page.is_leaf() ? 1 : page.TotalAt(at);
    if (total + its > most) break;
    total += its;
  }
  EraseRun(depth, count);
  return total;
}

void TreeCursor::EraseRun(size_t depth, size_t count) {
  if (!tree_.key_.attempt().MayWrite(0)) return;
  const size_t at = AtIn(depth);
  const TreePage page = PageAt(depth);
  const uint64_t before = page.total();
  tree_.DropEntries(page, at, count);
  if (!tree_.key_.attempt().MayWrite(0)) return;
  TakeOut(depth, at, count);
  if (depth > 0) RecountAbove(depth, static_cast<int64_t>(PageAt(depth).total() - before));
  MergeWhereSparse(depth);
}

// Takes entries out of a page. One that is left with none is an empty leaf, whatever it was.
void TreeCursor::TakeOut(size_t depth, size_t at, size_t count) {
  if (count < PageAt(depth).count()) {
    Change(depth, {Edit::Kind::kSplice, at, static_cast<int64_t>(count)});
  } else if (depth > 0) {
    steps_[depth - 1].ref.Write({.type = tree_.type_, .bytes = TreePage::kEmpty});
  } else if (tree_.type_ == ValueType::kStream) {
    tree_.SetRoot(tree_.root().head(), TreePage(TreePage::kEmpty));
  } else {
    tree_.key_.Delete();
  }
}

}  // namespace ridge
