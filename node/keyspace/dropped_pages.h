#pragma once

#include <absl/container/btree_map.h>

#include <utility>

#include "node/keyspace/record.h"

namespace ridge {

// Runs of pages that have gone, though their records and rows may remain.
class DroppedPages {
 public:
  struct Rest {
    uint64_t end;
    Slot slot;
  };
  // By generation and first page.
  using Runs = absl::btree_map<std::pair<uint64_t, uint64_t>, Rest>;

  // A run that overlaps others covers them.
  void Add(Slot slot, PageRun run) {
    runs_.erase(runs_.lower_bound({run.generation, run.first}),
                runs_.lower_bound({run.generation, run.end}));
    runs_[{run.generation, run.first}] = {run.end, slot};
  }
  bool Has(const Record& record) const {
    if (runs_.empty() || !record.is_page()) return false;
    const std::pair page(PageName::GenerationIn(record.key()), PageName::NumberIn(record.key()));
    const auto after = runs_.upper_bound(page);
    if (after == runs_.begin()) return false;
    const auto& [start, rest] = *std::prev(after);
    return start.first == page.first && page.second < rest.end;
  }
  const Runs& runs() const { return runs_; }

 private:
  Runs runs_;
};

}  // namespace ridge
