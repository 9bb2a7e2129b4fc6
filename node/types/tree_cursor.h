#pragma once

#include <absl/container/inlined_vector.h>

#include "node/types/tree.h"

namespace ridge {

class PageSearch;

// A place in a tree, with the way down to it: for reading an entry and then writing there. Any
// write to the tree, through it or not, is the end of its use.
class TreeCursor {
 public:
  // At `key`, or where it would go.
  TreeCursor(Tree& tree, std::string_view key);
  // At `rank`, or at the end.
  TreeCursor(Tree& tree, uint64_t rank);
  TreeCursor(const TreeCursor&) = delete;
  TreeCursor& operator=(const TreeCursor&) = delete;

  // It is at the entry that was asked for.
  bool found() const { return found_; }
  uint64_t rank() const;
  // It is found.
  TreeItem item() const { return {tree_, PageAt(leaf()), AtIn(leaf())}; }

  // Adds an entry here, before any that is found.
  void Insert(std::string_view key, std::string_view value);
  // These two are for an entry that is found.
  void SetValue(std::string_view value);
  void Erase() { EraseRun(leaf(), 1); }

 private:
  friend class Tree;

  // With pages of at least two children, this is never reached.
  static constexpr size_t kMaxDepth = 24;

  // A page below the root.
  struct Step {
    Step(Tree& tree, uint64_t page)
        : number(page), name(tree.NameOf(page)), ref(tree.key_.OpenPage(name)) {}

    uint64_t number;
    PageName name;
    KeyRef ref;
    size_t at = 0;
  };

  // A depth is 0 for the root.
  size_t leaf() const { return steps_.size(); }
  TreePage PageAt(size_t depth) const {
    return depth == 0 ? tree_.root() : Tree::PageOf(steps_[depth - 1].ref);
  }
  size_t AtIn(size_t depth) const { return depth == 0 ? root_at_ : steps_[depth - 1].at; }
  void Choose(size_t at) { (steps_.empty() ? root_at_ : steps_.back().at) = at; }
  TreePage Descend(const TreePage& page, size_t at);
  bool Follow(const TreeWay& way, const PageSearch& search);

  // Erases from here on as much as one page allows, up to `most` entries. Returns how many.
  uint64_t EraseSome(uint64_t most);
  void EraseRun(size_t depth, size_t count);
  void TakeOut(size_t depth, size_t at, size_t count);
  void Change(size_t depth, const Edit& edit);
  void Splice(size_t depth, size_t at, size_t erased, const TreeEntry& entry);
  void RecountAbove(size_t depth, int64_t change);

  void SplitWhereFull(bool inserted);
  bool Split(size_t depth, size_t middle);
  void MergeWhereSparse(size_t depth);
  bool Merge(size_t depth);
  bool Join(size_t depth, size_t at);
  void LowerRoot();

  Tree& tree_;
  size_t root_at_ = 0;
  absl::InlinedVector<Step, kMaxDepth> steps_;  // They do not move, since each points into itself.
  bool found_ = false;
  std::string compared_;  // A long key.
};

}  // namespace ridge
