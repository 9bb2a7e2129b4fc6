#pragma once

#include <absl/functional/function_ref.h>

#include <catch2/catch.hpp>
#include <map>
#include <random>
#include <string>

#include "node/types/tree.h"
#include "tests/commands/stored_trees.h"
#include "tests/support/backed_keyspace.h"

namespace ridge::tree_test {

// A tree on a primary and its backup. Both evict all that they can at each cut and load.
class TreeRig {
 public:
  static constexpr const char* kKey = "{t}tree";
  using Use = absl::FunctionRef<void(Tree&)>;

  explicit TreeRig(ValueType type = ValueType::kHash) : type_(type) {
    primary.backup = &backup;
    for (BackedKeyspace* each : {&primary, &backup}) {
      each->cache_bytes = 0;
      each->load_bytes = INT64_MAX;
    }
  }

  // Returns the size of the effects.
  size_t Run(Use use, std::string_view key = kKey) {
    return primary.Run(1, [&](Attempt& attempt) {
      Tree tree(attempt.Open(key), type_);
      use(tree);
    });
  }
  // What `ask` returns in the attempt that is kept.
  auto Ask(const auto& ask) {
    decltype(ask(std::declval<Tree&>())) answer{};
    Run([&](Tree& tree) { answer = ask(tree); });
    return answer;
  }
  void RunAndUndo(Use use) {
    REQUIRE(0 == Run([&](Tree& tree) {
              use(tree);
              if (!tree.doomed()) tree.key().attempt().Undo();
            }));
  }
  size_t LoadsWhenCold(Use use) {
    primary.Settle();
    REQUIRE(primary.keyspace().usage().clean == 0);
    const size_t before = primary.loaded();
    Run(use);
    return primary.loaded() - before;
  }

  // Of both copies, after a cut.
  Rows Cut() {
    primary.Settle();
    backup.Settle();
    Rows rows = RowsOf(primary.store());
    REQUIRE((rows == RowsOf(backup.store())));
    return rows;
  }
  StoredTree Audit(const std::string& key = kKey) { return TreeAudit::Of(Cut())[key]; }

  BackedKeyspace primary{{SlotOf(kKey), SlotOf(kKey)}};
  BackedKeyspace backup{{SlotOf(kKey), SlotOf(kKey)}};

 private:
  ValueType type_;
};

inline Contents ContentsOf(Tree& tree, Ranks ranks = {0, UINT64_MAX},
                           Order order = Order::kRising) {
  Contents contents;
  tree.ForEach(ranks, order, [&](const TreeItem& item) {
    contents.emplace_back(item.key(), item.value());
    return true;
  });
  return contents;
}

}  // namespace ridge::tree_test
