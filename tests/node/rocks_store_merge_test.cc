#include <rocksdb/env.h>
#include <rocksdb/file_system.h>

#include <future>
#include <numeric>

#include "node/store/rocks_database.h"
#include "tests/node/rocks_store_fixture.h"

namespace ridge {
namespace {

constexpr uint64_t kMiB = 1 << 20;

StoreShape Idle(const std::vector<uint64_t>& runs, uint64_t freed_bytes = 0) {
  return {runs, runs.size(), freed_bytes};
}

TEST_CASE("a growing store keeps few runs, and rewrites each row a few times") {
  std::mt19937 random(GENERATE(1, 2, 3));
  std::vector<uint64_t> runs;
  uint64_t cut_bytes = 0;
  uint64_t merged_bytes = 0;
  size_t most_runs = 0;
  for (int cut = 0; cut < 2000; ++cut) {
    runs.insert(runs.begin(), kMiB + random() % (2 * kMiB));
    cut_bytes += runs.front();
    most_runs = std::max(most_runs, runs.size());
    while (const auto plan = PlanMerge(Idle(runs), UINT64_MAX)) {
      const auto first = runs.begin() + static_cast<ptrdiff_t>(plan->first);
      REQUIRE(plan->bytes == std::reduce(first, first + static_cast<ptrdiff_t>(plan->count)));
      runs.insert(runs.erase(first, first + static_cast<ptrdiff_t>(plan->count)), plan->bytes);
      merged_bytes += plan->bytes;
    }
  }
  CHECK(BacklogOf(most_runs) == 0);
  CHECK(merged_bytes < 7 * cut_bytes);
}

TEST_CASE("a store with too many runs always has a merge to make") {
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    std::vector<uint64_t> runs(kMaxRuns);
    for (uint64_t& run : runs) run = uint64_t{1024} << random() % 30;
    if (round % 2 == 0) std::ranges::sort(runs);
    REQUIRE(PlanMerge(Idle(runs), UINT64_MAX));
  }
}

TEST_CASE("a merge leaves out runs that are busy or too large") {
  const std::vector<uint64_t> runs = {1, 1, 1, 1, 4, 4, 4};
  CHECK(PlanMerge(Idle(runs), 16) == MergePlan{0, 7, 16});
  CHECK(PlanMerge(Idle(runs), 5) == MergePlan{0, 4, 4});
  CHECK(PlanMerge({runs, 4}, 16) == MergePlan{0, 4, 4});
  CHECK_FALSE(PlanMerge({runs, 3}, 16));
}

TEST_CASE("a large store is tidied only for a fair gain, and a tiny one always") {
  CHECK_FALSE(PlanTidying(Idle({kMiB, 1000 * kMiB})));
  CHECK(PlanTidying(Idle({100 * kMiB, 1000 * kMiB})));
  CHECK(PlanTidying(Idle({kMiB, 1000 * kMiB}, /*freed_bytes=*/100 * kMiB)));
  CHECK(PlanTidying(Idle({1000, 500'000})));
  CHECK_FALSE(PlanTidying(Idle({500'000})));
}

// A store whose merges hang, as on a very slow disk, until they are let go.
struct SlowMerges : StoreOnFakeDisk {
  class Gate final : public rocksdb::FileSystemWrapper {
   public:
    using FileSystemWrapper::FileSystemWrapper;
    const char* Name() const override { return "Gate"; }
    rocksdb::IOStatus NewWritableFile(const std::string& path, const rocksdb::FileOptions& options,
                                      std::unique_ptr<rocksdb::FSWritableFile>* file,
                                      rocksdb::IODebugContext* debug) override {
      if (path.starts_with("/stores/7/") && path.ends_with(".sst")) {
        reached = true;
        open.wait(false);
      }
      return target()->NewWritableFile(path, options, file, debug);
    }

    std::atomic<bool> reached = false;
    std::atomic<bool> open = false;
  };

  SlowMerges() {
    stores = MakeRocksStores("/stores", {.env = env.get(), .tidy_after = std::nullopt});
    Open();
    for (int i = 0; i < 4; ++i) Must(CommitRows(*store, NoisyRows("k", 100, 1000)));
    Eventually([&] { return gate->reached.load(); });
  }

  ~SlowMerges() {
    LetGo();
    store.reset();
    stores.reset();
  }

  void LetGo() const {
    gate->open = true;
    gate->open.notify_all();
  }

  const std::shared_ptr<Gate> gate = std::make_shared<Gate>(disk.env()->GetFileSystem());
  const std::unique_ptr<rocksdb::Env> env = rocksdb::NewCompositeEnv(gate);
};

TEST_CASE_METHOD(SlowMerges, "a long merge does not hold up the small ones of another store") {
  const auto other = Must(stores->Open(CopyId{8}, /*create=*/true));
  for (size_t i = 0; i < 2 * kMaxRuns; ++i) Must(CommitRows(*other, {{"a", std::to_string(i)}}));
  Eventually([&] { return other->backlog() == 0; });
  CHECK(Files(".sst").size() == 4);
}

TEST_CASE_METHOD(SlowMerges, "the backlog rises in small steps, and then changes wait") {
  CHECK(store->backlog() == 0);
  for (double before = 0; before < 1; before = store->backlog()) {
    Must(CommitRows(*store, {{"a", "1"}}));
    REQUIRE(store->backlog() - before == Approx(0.05).margin(0.05));
  }
  auto waiting = std::async(std::launch::async, [&] { return CommitRows(*store, {{"a", "2"}}); });
  CHECK(waiting.wait_for(Duration(20)) == std::future_status::timeout);

  SECTION("until the merges end") {
    LetGo();
    CHECK(waiting.get().ok());
    Eventually([&] { return store->backlog() == 0; });
  }
  SECTION("or until a stop, which ends the merges and leaves reads alone") {
    const std::vector<std::string> tables = Files(".sst");
    stores->Interrupt();
    CHECK(absl::IsCancelled(waiting.get()));
    CHECK(Must(RowsNamed(*store, {"a"})) == Rows{{"a", "1"}});
    LetGo();
    store.reset();
    CHECK(Files(".sst") == tables);
  }
}

TEST_CASE_METHOD(StoreOnFakeDisk, "a stop fails a change that is under way") {
  Open();
  const auto writer = store->Write();
  writer->Put("a", "1");
  stores->Interrupt();
  CHECK(absl::IsCancelled(writer->Commit()));
  CHECK(Must(AllRows(*store)).empty());
}

// Most of its bytes are in a few of its rows.
struct WithPages : StoreOnFakeDisk {
  WithPages() {
    Open();
    Rows rows = counters;
    rows.insert(pages.begin(), pages.end());
    Must(CommitRows(*store, rows));
  }

  void Drop(int count, std::string_view how) {
    const auto writer = store->Write();
    writer->Put(counters.begin()->first, counters.begin()->second);
    const auto end = std::next(pages.begin(), count);
    if (how == "range") writer->DeleteRange("p", end == pages.end() ? "q" : end->first);
    for (auto page = pages.begin(); page != end; ++page) {
      if (how == "delete") writer->Delete(page->first);
      if (how == "shrink") writer->Put(page->first, "");
    }
    Must(writer->Commit());
  }

  const Rows counters = NoisyRows("c", 2000, 3);
  const Rows pages = NoisyRows("p", 100, 16 << 10);
};

TEST_CASE_METHOD(WithPages,
                 "the space of dropped rows comes back by itself, also after a restart") {
  const uint64_t before = TableBytes();
  const bool restart = GENERATE(false, true);
  if (!restart) Restart({.tidy_after = Duration(0)});
  Drop(25, GENERATE("delete", "range", "shrink"));
  if (restart) Restart({.tidy_after = Duration(0)});
  Eventually([&] { return TableBytes() < before / 5 * 4; });
  CHECK(Must(RowsNamed(*store, {"p000025"})).at("p000025") == pages.at("p000025"));
}

TEST_CASE_METHOD(WithPages,
                 "a store that is mostly garbage is merged at once, on a nearly full disk too") {
  disk.LeaveFree(300'000);
  Drop(100, "range");
  Eventually([&] { return TableBytes() < 100'000; });
  CHECK((Must(AllRows(*store)) == counters));
}

TEST_CASE_METHOD(WithPages, "a merge does not start unless the disk has room for it") {
  Drop(40, "range");
  store.reset();
  const RocksShared shared({.env = disk.env()});
  RocksDatabase database(shared, "/stores", "7");
  Must(database.Open(/*create=*/false));
  Must(database.StartDraft());
  const std::vector<SortedRun> runs = database.instance()->Runs();
  disk.LeaveFree(kMiB);
  const uint64_t steps = disk.steps();
  CHECK(absl::IsResourceExhausted(database.Merge(runs, /*reserved_bytes=*/0)));
  disk.LeaveFree(4 * kMiB);
  CHECK(absl::IsResourceExhausted(database.Merge(runs, /*reserved_bytes=*/3 * kMiB)));
  CHECK(disk.steps() == steps);
  CHECK(database.Merge(runs, /*reserved_bytes=*/0).ok());
}

TEST_CASE_METHOD(StoreOnFakeDisk, "a table whose filter no longer fits is rewritten in parts") {
  const Rows rows = NoisyRows("k", 60'000, 0);
  Open();
  Must(CommitRows(*store, rows));
  Restart({.memory_bytes = 64 << 10, .tidy_after = std::nullopt});
  Eventually([&] {
    const std::vector<std::string> tables = Files(".sst");
    return tables.size() == 1 && PathsWith("partitionedfilter")(disk.Read(tables[0]).value_or(""));
  });
  CHECK((Must(AllRows(*store)) == rows));
}

TEST_CASE_METHOD(StoreOnFakeDisk, "tables written with any memory are read with any other") {
  const size_t written_with = GENERATE(size_t{0}, size_t{1} << 30);
  const size_t read_with = GENERATE(size_t{0}, size_t{1} << 30);
  const Rows rows = NoisyRows("k", 3000, 50);
  Restart({.memory_bytes = written_with, .tidy_after = std::nullopt});
  Must(CommitRows(*store, rows));
  const bool in_parts =
      Must(disk.Read(Files(".sst").at(0))).find("partitionedfilter") != std::string::npos;
  CHECK(in_parts == (written_with == 0));
  Restart({.memory_bytes = read_with, .tidy_after = std::nullopt});
  std::vector<std::string> keys{"absent"};
  for (const auto& [key, value] : rows) keys.push_back(key);
  CHECK((Must(RowsNamed(*store, keys)) == rows));
}

}  // namespace
}  // namespace ridge
