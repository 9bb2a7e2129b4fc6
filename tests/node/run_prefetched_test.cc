#include <catch2/catch.hpp>
#include <numeric>
#include <vector>

#include "node/keyspace/record_table.h"

namespace ridge {
namespace {

TEST_CASE(
    "a prefetched run looks at and runs each item once and in order, however many there are") {
  struct Item {
    size_t number;
    HashedKey key;
    const RecordTable* table;
  };
  const RecordTable table;
  for (size_t count = 0; count <= 5 * kPrefetchWindow + 1; ++count) {
    CAPTURE(count);
    size_t asked = 0;
    std::vector<size_t> seen, ran;
    RunPrefetched<Item>(
        [&](Item& item) {
          REQUIRE(asked < ran.size() + kPrefetchWindow);
          // The call that finds the end writes to its item too, as a failed decoding does.
          item = {asked, HashedKey("key"), asked % 3 == 0 ? nullptr : &table};
          return asked++ < count;
        },
        [&](const Item& item) {
          REQUIRE(ran.size() < seen.size());
          ran.push_back(item.number);
        },
        [&](std::span<Item> window) {
          REQUIRE(ran == seen);
          REQUIRE(window.size() == std::min(kPrefetchWindow, count - seen.size()));
          for (const Item& item : window) seen.push_back(item.number);
        });

    std::vector<size_t> all(count);
    std::iota(all.begin(), all.end(), 0);
    CHECK(ran == all);
    CHECK(seen == all);
    CHECK(asked == count + 1);
  }
}

}  // namespace
}  // namespace ridge
