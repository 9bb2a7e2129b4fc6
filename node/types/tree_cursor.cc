#include "node/types/tree_cursor.h"

#include <endian.h>

#include <algorithm>
#include <array>

#include "base/logging.h"
#include "base/prefetch.h"

namespace ridge {
namespace {

// As std::string_view::compare, but with no call for the short keys that are usual.
int CompareBytes(std::string_view a, std::string_view b) {
  const size_t common = std::min(a.size(), b.size());
  if (common < sizeof(uint64_t)) {
    for (size_t at = 0; at < common; ++at) {
      if (a[at] != b[at]) return static_cast<uint8_t>(a[at]) - static_cast<uint8_t>(b[at]);
    }
  } else {
    const size_t last = common - sizeof(uint64_t);
    for (size_t at = 0;; at = std::min(at + sizeof(uint64_t), last)) {
      const auto x = LoadFixed<uint64_t>(a.data() + at), y = LoadFixed<uint64_t>(b.data() + at);
      if (x != y) return be64toh(x) < be64toh(y) ? -1 : 1;
      if (at == last) break;
    }
  }
  return (a.size() > b.size()) - (a.size() < b.size());
}

}  // namespace

TreeCursor::TreeCursor(Tree& tree, std::string_view key) : tree_(tree) {
  TreePage page = tree.root();
  while (!page.is_leaf()) {
    const size_t at = Search(page, key);
    page = Descend(page, std::exchange(found_, false) ? at : at - 1);
    // A search would otherwise wait for one line after another.
    if (page.is_leaf()) PrefetchAll(page.body());
  }
  Choose(Search(page, key));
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

// The first position whose key is not less than `key`.
size_t TreeCursor::Search(const TreePage& page, std::string_view key) {
  size_t low = page.is_leaf() ? 0 : 1;
  for (size_t high = page.count(); low < high;) {
    const size_t middle = (low + high) / 2;
    const char* start = page.StartOf(middle);
    const size_t header = TreeEntry::TakeHeader(start);
    std::string_view present(start, header >> 2);
    if ((header & TreeEntry::kLongKey) != 0 && key.starts_with(present)) [[unlikely]] {
      present = tree_.Whole(page.EntryAt(middle).key, compared_);
    }
    const int order = CompareBytes(present, key);
    if (order == 0) {
      found_ = true;
      return middle;
    }
    order < 0 ? low = middle + 1 : high = middle;
  }
  return low;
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
