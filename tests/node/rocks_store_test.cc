#include "node/store/rocks_store.h"

#include <algorithm>
#include <catch2/catch.hpp>
#include <random>

#include "base/file_system.h"
#include "node/store/rocks_database.h"
#include "node/store/rocks_merge_policy.h"
#include "node/store/rocks_writer.h"
#include "tests/node/store_rows.h"
#include "tests/support/scratch_directory.h"
#include "tests/support/status_checks.h"

namespace ridge {
namespace {

namespace fs = std::filesystem;

constexpr CopyId kStored{7};

struct OnDisk {
  absl::Status Reopen(bool create = false) {
    store.reset();
    RIDGE_ASSIGN_OR_RETURN(store, stores->Open(kStored, create));
    return absl::OkStatus();
  }

  std::vector<std::string> Files(std::string_view part = "") const {
    std::vector<std::string> names = Must(SystemFiles().List(scratch / "7"));
    std::erase_if(names, [&](const std::string& name) { return name.find(part) == name.npos; });
    return names;
  }

  ScratchDirectory scratch;
  std::unique_ptr<StoreFactory> stores = MakeRocksStores(scratch.path());
  std::unique_ptr<Store> store = Must(stores->Open(kStored, true));
};

TEST_CASE_METHOD(OnDisk, "a missing store is an error unless it may be created") {
  CHECK_THAT(ErrorOf(stores->Open(CopyId{8}, false)), Catch::Contains(scratch / "8 is missing"));
  CHECK_FALSE(fs::exists(scratch / "8"));
  Must(CommitRows(*store, {{"a", "1"}}));
  Must(Reopen(/*create=*/true));
  CHECK(Must(AllRows(*store)) == Rows{{"a", "1"}});
}

TEST_CASE_METHOD(OnDisk, "a store reports the keys that exist") {
  Must(CommitRows(*store, {{"a", "1"}, {"c", ""}}));
  CHECK(Must(RowsNamed(*store, {"a", "b", "c", "c"})) == Rows{{"a", "1"}, {"c", ""}});
  CHECK(Must(RowsNamed(*store, {})).empty());
}

TEST_CASE("the cache keeps no rows, and no more of the indexes and filters than it may") {
  const ScratchDirectory scratch;
  const size_t memory_bytes = GENERATE(size_t{1} << 30, size_t{64} << 10);
  const RocksShared shared({.memory_bytes = memory_bytes, .tidy_after = std::nullopt});
  RocksMerger merger(shared.settings);
  RocksDatabase database(shared, scratch.path(), "7");
  Must(database.Open(/*create=*/true));
  RocksMerger::Member member(merger, database);
  constexpr int kRows = 60'000;
  const auto key = [](int row) { return fmt::format("counter:{:012}", row); };
  const auto writer = MakeRocksWriter(database, member);
  for (int row = 0; row < kRows; ++row) writer->Put(key(row), "123");
  Must(writer->Commit());

  std::string value;
  for (int row = 0; row < kRows; row += 50) {
    REQUIRE(database.instance()->db().Get({}, key(row), &value).ok());
  }
  CHECK(shared.cache->GetUsage() < std::min<size_t>(memory_bytes, 2 * kRows));
  CHECK(shared.cache->GetCapacity() < size_t{4} << 20);
  CHECK(database.instance()->Runs().at(0).bytes < size_t{13} * kRows);
}

TEST_CASE("tables hold their indexes and filters only within the limit, and while they are open") {
  constexpr size_t kLimit = 1 << 20;
  RocksCache cache(kLimit);
  CHECK_FALSE(cache.AddTable(1, /*can_hold=*/false));
  CHECK(cache.IsRoomy());
  CHECK(cache.AddTable(kLimit / 2, /*can_hold=*/true));
  CHECK_FALSE(cache.IsRoomy());
  CHECK_FALSE(cache.AddTable(kLimit / 2, /*can_hold=*/true));
  CHECK(cache.GetCapacity() == kLimit / 2);
  cache.RemoveTable(kLimit / 2, /*held=*/true);
  CHECK(cache.GetCapacity() == kLimit);
}

TEST_CASE_METHOD(OnDisk, "a cursor stops at its end and misses later changes") {
  Must(CommitRows(*store, {{"a", "1"}, {"b", "2"}, {"d", "3"}}));
  const auto cursor = store->Read(std::string("d"));
  Must(CommitRows(*store, {{"b", "new"}, {"c", "new"}}));
  CHECK(Must(RowsUnder(*cursor, "aa")) == Rows{{"b", "2"}});
}

TEST_CASE_METHOD(OnDisk, "a cold scan crosses several runs, and many blocks") {
  std::mt19937 random(1);
  Rows all;
  for (int file = 100; file < 180; ++file) {
    Rows rows;
    // The first file is large enough for read-ahead and a partitioned index.
    for (int row = 0; row < (file == 100 ? 8000 : 10); ++row) {
      std::string& value = rows[fmt::format("{}:{:0200}", file, row)];
      value.resize(row % 1000 == 9 ? 40'000 : 300);
      if (row % 200 < 100) std::ranges::generate(value, [&] { return random(); });
    }
    Must(CommitRows(*store, rows));
    all.merge(rows);
  }
  store.reset();
  stores = MakeRocksStores(scratch.path());
  Must(Reopen());
  CHECK((Must(AllRows(*store)) == all));
}

TEST_CASE_METHOD(OnDisk, "an abandoned or misordered change leaves nothing") {
  auto writer = store->Write();
  writer->Put("b", "1");
  if (GENERATE(false, true)) {
    writer->Put("a", "2");
    writer->Put("c", "3");
    CHECK_THAT(MessageOf(writer->Commit()), Catch::Contains(scratch / "7"));
  }
  writer.reset();
  CHECK(Must(AllRows(*store)).empty());
  CHECK(Files(".tmp").empty());
}

TEST_CASE_METHOD(OnDisk, "opening removes leftover drafts and writes no LOG") {
  scratch.Put("7/draft-9.tmp", "half a table");
  Must(Reopen());
  CHECK(Files(".tmp").empty());
  CHECK(Files("LOG").empty());
}

TEST_CASE_METHOD(OnDisk,
                 "range deletions spare their own change, through compaction and reopening") {
  std::mt19937 random(GENERATE(1, 2));
  std::vector<std::string> keys;
  for (int i = 100; i < 160; ++i) keys.push_back(std::to_string(i));
  Rows model;
  // More changes than there may be runs, so the loop cannot end without compactions.
  constexpr int kChanges = 3 * static_cast<int>(kMaxRuns);
  for (int change = 0; change < kChanges; ++change) {
    auto writer = store->Write();
    for (int ranges = random() % 4; ranges > 0; --ranges) {
      const std::string& from = keys[random() % keys.size()];
      const std::string& to = keys[random() % keys.size()];
      writer->DeleteRange(from, to);
      std::erase_if(model, [&](const auto& row) { return from <= row.first && row.first < to; });
    }
    for (const std::string& key : keys) {
      if (key == "130" || random() % 4 == 0) {
        writer->Put(key, model[key] = std::to_string(change));
      } else if (random() % 8 == 0) {
        writer->Delete(key);
        model.erase(key);
      }
    }
    Must(writer->Commit());
    writer.reset();
    if (change % 18 == 17) Must(Reopen());

    REQUIRE(Must(AllRows(*store)) == model);
    REQUIRE(Must(RowsNamed(*store, keys)) == model);
  }
  CHECK(Files(".sst").size() < kChanges / 2);
}

TEST_CASE_METHOD(OnDisk, "a store that lost a file, or the end of one, is refused and left alone") {
  Must(CommitRows(*store, {{"a", "1"}}));
  const fs::path manifest = scratch / ("7/" + Files("MANIFEST").at(0));
  const size_t older_size = fs::file_size(manifest);
  Must(CommitRows(*store, {{"b", "2"}}));
  store.reset();
  SECTION("the last record of the MANIFEST") { fs::resize_file(manifest, older_size); }
  SECTION("a whole file") {
    fs::remove(scratch / ("7/" + Files(GENERATE("CURRENT", "MANIFEST", "SEAL", ".sst")).at(0)));
  }
  const std::vector<std::string> before = Files();
  CHECK_THAT(MessageOf(Reopen(/*create=*/true)), Catch::Contains(scratch / "7"));
  CHECK_THAT(Files(), Catch::UnorderedEquals(before));
}

}  // namespace
}  // namespace ridge
