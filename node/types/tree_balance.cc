// The part of a TreeCursor that splits and merges pages. A page keeps its lowest entries for as
// long as it has its number, which is what a scan's cursor relies on.

#include <algorithm>
#include <array>
#include <vector>

#include "node/types/tree_cursor.h"

namespace ridge {
namespace {

using Entries = std::vector<std::string_view>;

size_t LimitOf(const TreePage& page) {
  return page.is_leaf() ? Tree::kLeafBytes : Tree::kInnerBytes;
}

void AddEntries(Entries& entries, const TreePage& page, size_t first, size_t end) {
  for (size_t at = first; at < end; ++at) entries.push_back(page.Encoded(at));
}

std::string ChildValue(uint64_t page, uint64_t total) {
  std::string value(TreePage::kChildBytes, '\0');
  PutU48(PutU48(value.data(), page), total);
  return value;
}

std::string EncodeEntry(const EntryPart& key, std::string_view value) {
  std::string encoded(key.bytes.size() + value.size() + TreeEntry::kOverhead, '\0');
  encoded.resize(TreeEntry{key, {value}}.Put(encoded.data()) - encoded.data());
  return encoded;
}

size_t MiddleOf(const TreePage& page) {
  const char* half = page.StartOf(0) + (page.StartOf(page.count()) - page.StartOf(0)) / 2;
  size_t middle = 1;
  while (middle + 1 < page.count() && page.StartOf(middle) < half) ++middle;
  return middle;
}

}  // namespace

void TreeCursor::SplitWhereFull(bool inserted) {
  const auto is_full = [this](size_t depth) {
    return PageAt(depth).body().size() > LimitOf(PageAt(depth));
  };
  if (!is_full(leaf())) return;
  // A tree that grows at one end leaves full pages behind.
  bool at_front = inserted;
  bool at_back = inserted;
  for (size_t depth = 0; depth <= leaf(); ++depth) {
    at_front &= AtIn(depth) == 0;
    at_back &= AtIn(depth) + 1 == PageAt(depth).count();
  }
  for (size_t depth = leaf(); is_full(depth); --depth) {
    const TreePage page = PageAt(depth);
    const size_t middle = at_back ? page.count() - 1 : at_front ? 1 : MiddleOf(page);
    if (!Split(depth, middle) || depth == 0) return;
  }
}

// Moves the entries from `middle` on to a new page. Returns false if the attempt is doomed.
bool TreeCursor::Split(size_t depth, size_t middle) {
  const std::string copy = PageAt(depth).WithHead({});
  const TreePage page(copy);
  EntryPart separator = page.EntryAt(middle).key;
  std::string first_entry(page.Encoded(middle));
  std::string upper;
  if (page.is_leaf()) {
    const EntryPart lower = page.EntryAt(middle - 1).key;
    // Blobs are read only if the first bytes do not tell the keys apart.
    const bool tie = lower.bytes.starts_with(separator.bytes) ||
                     (lower.is_long() && separator.bytes.starts_with(lower.bytes));
    const std::string_view below = tie ? tree_.Whole(lower, compared_) : lower.bytes;
    const std::string_view above = tie ? tree_.Whole(separator, upper) : separator.bytes;
    if (tree_.doomed()) return false;
    const size_t shared = std::ranges::mismatch(below, above).in2 - above.begin();
    separator = tree_.StoreKey(above.substr(0, shared + 1));
  } else {
    first_entry = EncodeEntry({}, page.EntryAt(middle).value.bytes);
  }
  Entries entries{first_entry};
  AddEntries(entries, page, middle + 1, page.count());
  const std::string right = TreePage::Build(page.level(), entries);
  const uint64_t moved = TreePage(right).total();
  const uint64_t number = tree_.NewPages(depth == 0 ? 2 : 1);
  tree_.WritePage(number, tree_.type_, right);
  const std::string link = EncodeEntry(separator, ChildValue(number, moved));

  if (depth > 0) {
    const size_t at = AtIn(depth - 1);
    Change(depth, {Edit::Kind::kSplice, middle, std::ssize(entries)});
    Change(depth - 1, {Edit::Kind::kRecount, at, -static_cast<int64_t>(moved)});
    Change(depth - 1, {Edit::Kind::kSplice, at + 1, 0, link});
    return true;
  }
  entries.clear();
  AddEntries(entries, page, 0, middle);
  tree_.WritePage(number + 1, tree_.type_, TreePage::Build(page.level(), entries));
  const std::string left_link = EncodeEntry({}, ChildValue(number + 1, page.total() - moved));
  const std::string root = TreePage::Build(page.level() + 1, Entries{left_link, link});
  tree_.SetRoot(tree_.root().head(), TreePage(root));
  return true;
}

void TreeCursor::MergeWhereSparse(size_t depth) {
  for (; depth > 0; --depth) {
    const TreePage page = PageAt(depth);
    if (page.count() == 0) {
      const size_t at = AtIn(depth - 1);
      tree_.DropPage(steps_[depth - 1].number);
      tree_.DropBlob(PageAt(depth - 1).EntryAt(at).key.blob);
      TakeOut(depth - 1, at, 1);
    } else if (page.body().size() >= LimitOf(page) / 4 || !Merge(depth)) {
      return;
    }
  }
  LowerRoot();
}

// Either neighbour will do: a sweep that thins the tree out has full pages ahead of it.
bool TreeCursor::Merge(size_t depth) {
  const size_t children = PageAt(depth - 1).count();
  if (children == 1) return true;  // Its parent is sparse too.
  const size_t at = AtIn(depth - 1);
  return (at > 0 && Join(depth, at - 1)) || (at + 1 < children && Join(depth, at));
}

// Joins the page at `at` to the next, if both are cached and fit: it is not worth a load. The right
// one stays, since a scan that deletes what it meets is about to come to it.
bool TreeCursor::Join(size_t depth, size_t at) {
  const std::array numbers{PageAt(depth - 1).ChildAt(at), PageAt(depth - 1).ChildAt(at + 1)};
  const std::array names{tree_.NameOf(numbers[0]), tree_.NameOf(numbers[1])};
  const KeyRef left_ref = tree_.key_.OpenPage(names[0], KeyRef::IfAbsent::kMissing);
  KeyRef right_ref = tree_.key_.OpenPage(names[1], KeyRef::IfAbsent::kMissing);
  if (!left_ref.exists() || !right_ref.exists()) return false;
  const TreePage left = Tree::PageOf(left_ref), right = Tree::PageOf(right_ref);
  if (left.body().size() + right.body().size() > LimitOf(left) * 3 / 4) return false;

  const EntryPart separator = PageAt(depth - 1).EntryAt(at + 1).key;
  const TreeEntry first = right.EntryAt(0);
  const std::string first_entry =
      left.is_leaf() ? std::string(right.Encoded(0)) : EncodeEntry(separator, first.value.bytes);
  const Blob unused = left.is_leaf() ? separator.blob : first.key.blob;
  Entries entries;
  AddEntries(entries, left, 0, left.count());
  entries.push_back(first_entry);
  AddEntries(entries, right, 1, right.count());
  const std::string joined = TreePage::Build(left.level(), entries);
  const std::string link = EncodeEntry(PageAt(depth - 1).EntryAt(at).key,
                                       ChildValue(numbers[1], TreePage(joined).total()));
  right_ref.Write({.type = tree_.type_, .bytes = joined});
  Change(depth - 1, {Edit::Kind::kSplice, at, 2, link});
  tree_.DropPage(numbers[0]);
  tree_.DropBlob(unused);
  return true;
}

void TreeCursor::LowerRoot() {
  while (!tree_.root().is_leaf() && tree_.root().count() == 1 && !tree_.doomed()) {
    const uint64_t number = tree_.root().ChildAt(0);
    const PageName name = tree_.NameOf(number);
    const KeyRef child = tree_.key_.OpenPage(name, KeyRef::IfAbsent::kMissing);
    if (!child.exists()) return;
    tree_.DropBlob(tree_.root().EntryAt(0).key.blob);
    tree_.DropPage(number);
    tree_.SetRoot(tree_.root().head(), Tree::PageOf(child));
  }
}

}  // namespace ridge
