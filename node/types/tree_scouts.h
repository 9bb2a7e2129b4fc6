#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "node/keyspace/record_table.h"
#include "node/keyspace/tree_way.h"
#include "node/types/tree_search.h"

namespace ridge {

// Searches cached trees for many keys side by side, so that their waits for memory overlap. It
// changes nothing, and only saves the commands that follow their own searches.
class TreeScouts {
 public:
  // `root` is in `table`, and no leaf. The way to `key` is left in `way`, which outlives Run.
  void Add(const RecordTable& table, Slot slot, const TreePage& root, std::string_view key,
           TreeWay& way);
  // Nothing has been written since Add.
  void Run();
  void Clear() { scouts_.clear(); }

  // These take a scout's number, after Run.
  size_t size() const { return scouts_.size(); }
  std::optional<std::string_view> ValueFoundBy(size_t number) const;
  // For a command that is going to move its entries.
  void PrefetchLeafOf(size_t number) const;

 private:
  struct Scout {
    const RecordTable* table;
    Slot slot;
    uint64_t generation;
    int root_level;
    TreeWay* way;
    PageSearch search;
    TreePage page;
    PageSearch::Range range;
    uint64_t child_hash = 0;
    const Record* child = nullptr;
  };

  void SearchPages();
  void Descend();

  std::vector<Scout> scouts_;
  std::vector<Scout*> going_;
};

}  // namespace ridge
