#include <set>

#include "tests/node/rocks_store_fixture.h"

namespace ridge {
namespace {

using Disks = std::vector<std::unique_ptr<FakeDisk>>;

struct OnFakeDisk : StoreOnFakeDisk {
  Disks CrashesNow() const {
    Disks crashes;
    for (const Loss loss : {Loss::kNone, Loss::kDropUnsynced, Loss::kTear, Loss::kTear}) {
      crashes.push_back(disk.AfterPowerCut(loss, 4 * disk.steps() + crashes.size()));
    }
    return crashes;
  }

  Disks CrashesDuring(const std::function<void()>& work) {
    Disks crashes;
    disk.OnStep([&] { std::ranges::move(CrashesNow(), std::back_inserter(crashes)); });
    work();
    disk.OnStep(nullptr);
    return crashes;
  }

  // What the store holds after each crash. Having been seen, that must outlast a second one.
  static std::set<Rows> Outcomes(const Disks& crashes, bool create = false) {
    std::set<Rows> outcomes;
    for (const auto& crashed : crashes) {
      const Rows rows = Must(RowsOn(*crashed, create));
      REQUIRE(Must(RowsOn(*crashed->AfterPowerCut(Loss::kDropUnsynced, 0))) == rows);
      outcomes.insert(rows);
    }
    return outcomes;
  }
};

TEST_CASE_METHOD(OnFakeDisk, "a store whose creation was cut short can be created again") {
  CHECK(Outcomes(CrashesDuring([&] { Open(); }), /*create=*/true) == std::set{Rows()});
  CHECK(Outcomes(CrashesNow()) == std::set{Rows()});
}

TEST_CASE_METHOD(OnFakeDisk, "a crash leaves all of a commit or none, and all once it returned") {
  Open();
  Rows before;
  for (const Rows& after : {Rows{{"a", "1"}, {"b", "1"}}, Rows{{"b", "2"}, {"c", "2"}}}) {
    const Disks crashes = CrashesDuring([&] {
      const auto writer = store->Write();
      writer->DeleteRange("a", "z");
      for (const auto& [key, value] : after) writer->Put(key, value);
      Must(writer->Commit());
    });
    CHECK(Outcomes(crashes) == std::set{before, after});
    CHECK(Outcomes(CrashesNow()) == std::set{after});
    before = after;
  }
  Open();
  CHECK(Outcomes(CrashesDuring([&] { store->Write(); })) == std::set{before});
}

TEST_CASE_METHOD(OnFakeDisk, "a crash during compaction leaves the rows of some commit") {
  Open();
  std::set<Rows> states = {Rows()};
  const Disks crashes = CrashesDuring([&] {
    // There cannot be this many runs, so a merge has finished by the end.
    for (size_t i = 0; i <= kMaxRuns; ++i) {
      const Rows rows = {{"a", std::to_string(i)}, {"b", std::to_string(i)}};
      Must(CommitRows(*store, rows));
      states.insert(rows);
    }
    store.reset();
  });
  std::set<Rows> outcomes;
  for (size_t i = 0; i < crashes.size(); i += 3) outcomes.insert(Must(RowsOn(*crashes[i])));
  CHECK(outcomes == states);
}

TEST_CASE_METHOD(OnFakeDisk, "a store whose disk skipped a sync is refused after a power cut") {
  Open();
  disk.IgnoreSyncs(PathsWith(GENERATE("MANIFEST", ".")));
  Must(CommitRows(*store, {{"a", "1"}}));
  CHECK(absl::IsDataLoss(RowsOn(*disk.AfterPowerCut(Loss::kDropUnsynced, 0)).status()));
}

TEST_CASE_METHOD(OnFakeDisk, "a commit that cannot be written fails and changes nothing") {
  Open();
  Must(CommitRows(*store, {{"a", "1"}}));
  disk.FailWrites(PathsWith(GENERATE("draft", "MANIFEST")));
  CHECK_THAT(MessageOf(CommitRows(*store, {{"a", "2"}})), Catch::Contains("Input/output error"));
  store.reset();
  CHECK(Outcomes(CrashesNow()) == std::set{Rows{{"a", "1"}}});
}

TEST_CASE_METHOD(OnFakeDisk, "a disk that fails at any step of a commit leaves all of it or none") {
  const Rows before = {{"a", "1"}};
  const Rows after = {{"a", "2"}};
  for (uint64_t healthy_steps = 0;; ++healthy_steps) {
    CAPTURE(healthy_steps);
    Open();
    Must(CommitRows(*store, before));
    const uint64_t failing_from = disk.steps() + healthy_steps;
    disk.FailWrites([=, this](const std::string&) { return disk.steps() >= failing_from; });
    const bool committed = CommitRows(*store, after).ok();
    store.reset();
    disk.FailWrites(nullptr);
    for (const Rows& rows : Outcomes(CrashesNow())) {
      REQUIRE((rows == after || (rows == before && !committed)));
    }
    if (committed) break;
    // A new store keeps compaction, whose steps would count too, out of the next round.
    for (const std::string& name : Must(disk.List("/stores/7"))) {
      Must(disk.Remove("/stores/7/" + name));
    }
  }
}

TEST_CASE_METHOD(OnFakeDisk, "after failing at any step, a store is read, and then written again") {
  const bool only_syncs = GENERATE(false, true);
  const Rows last = {{"a", "3"}};
  bool committed = false;
  for (uint64_t healthy_steps = 0; !committed; ++healthy_steps) {
    CAPTURE(only_syncs, healthy_steps);
    Open();
    Must(CommitRows(*store, {{"a", "1"}}));
    // So that the steps of becoming writable count too.
    Open();
    const auto cursor = store->Read("z");
    const uint64_t failing_from = disk.steps() + healthy_steps;
    const auto failing = [=, this](const std::string&) { return disk.steps() >= failing_from; };
    only_syncs ? disk.FailSyncs(failing) : disk.FailWrites(failing);
    committed = CommitRows(*store, {{"a", "2"}}).ok();
    if (!committed) REQUIRE_FALSE(CommitRows(*store, {{"a", "2"}}).ok());
    REQUIRE(Must(AllRows(*store)).size() == 1);

    disk.FailSyncs(nullptr);
    disk.FailWrites(nullptr);
    Must(CommitRows(*store, last));
    REQUIRE(Must(RowsOn(*disk.AfterPowerCut(Loss::kDropUnsynced, 0))) == last);
    REQUIRE(Must(RowsUnder(*cursor)) == Rows{{"a", "1"}});
    for (const std::string& path : Files()) Must(disk.Remove(path));
  }
}

TEST_CASE_METHOD(OnFakeDisk, "a MANIFEST whose sync has failed is never relied on") {
  Open();
  const std::string manifest = Files("MANIFEST").at(0);
  disk.FailSyncs(PathsWith(manifest));
  CHECK_FALSE(CommitRows(*store, {{"a", "1"}}).ok());
  // The kernel reports a failure once, and forgets what it could not write.
  disk.FailSyncs(nullptr);
  disk.IgnoreSyncs(PathsWith(manifest));
  GENERATE(false, true) ? Open() : Must(CommitRows(*store, {{"b", "2"}}));
  CHECK(Outcomes(CrashesNow()) == std::set{Must(AllRows(*store))});
}

TEST_CASE_METHOD(OnFakeDisk,
                 "commits fail rather than wait for failing merges, and resume with them") {
  Open();
  disk.FailWrites(MergeOutputs());
  CHECK_THAT(MessageOf(CommitMany()),
             Catch::StartsWith("store /stores/7") && Catch::Contains("Input/output error"));
  disk.FailWrites(nullptr);
  Eventually([&] { return CommitRows(*store, {{"a", "well"}}).ok() && store->backlog() == 0; });
  CHECK(Outcomes(CrashesNow()) == std::set{Rows{{"a", "well"}, {"z", "many"}}});
}

TEST_CASE_METHOD(OnFakeDisk, "a store opens on a full disk, and takes changes once there is room") {
  Open();
  const Disks crashes = CrashesDuring([&] { Must(CommitRows(*store, {{"a", "1"}})); });
  for (size_t i = 0; i < crashes.size(); i += 4) {
    FakeDisk& full = *crashes[i];
    full.LeaveFree(0);
    const auto factory = StoresOn(full);
    const auto opened = Must(factory->Open(kCopy, /*create=*/false));
    Rows rows = Must(AllRows(*opened));
    REQUIRE(Must(RowsOn(*full.AfterPowerCut(Loss::kDropUnsynced, 0))) == rows);

    const Rows more = NoisyRows("k", 50, 1000);
    const absl::Status refused = CommitRows(*opened, more);
    REQUIRE(absl::IsResourceExhausted(refused));
    REQUIRE_THAT(MessageOf(refused), Catch::StartsWith("store /stores/7"));
    full.LeaveFree(1 << 20);
    Must(CommitRows(*opened, more));
    rows.insert(more.begin(), more.end());
    REQUIRE((Must(AllRows(*opened)) == rows));
  }
}

TEST_CASE_METHOD(OnFakeDisk, "a cursor keeps its tables while the store is reopened and merged") {
  Open();
  Must(CommitRows(*store, {{"b", "old"}}));
  const std::string table = Files(".sst").at(0);
  Open();
  auto cursor = store->Read("z");
  Must(CommitMany());
  Eventually([&] { return Files(".sst").size() > kMaxRuns + 2; });
  CHECK(disk.Read(table).ok());
  CHECK(Must(RowsUnder(*cursor)) == Rows{{"b", "old"}});
  cursor.reset();
  Eventually([&] { return Files(".sst").size() <= kComfortableRuns; });
}

TEST_CASE_METHOD(OnFakeDisk, "a read-only store changes nothing, whatever a crash has left") {
  Open();
  Must(CommitRows(*store, {{"a", "1"}}));
  for (const auto& crashed : CrashesDuring([&] { Must(CommitRows(*store, {{"a", "2"}})); })) {
    {
      const auto factory = StoresOn(*crashed, {.read_only = true, .tidy_after = Duration(0)});
      REQUIRE(absl::IsNotFound(factory->Open(CopyId{8}, /*create=*/true).status()));
      const auto opened = Must(factory->Open(kCopy, /*create=*/false));
      Must(opened->Verify());
      REQUIRE(absl::IsFailedPrecondition(CommitRows(*opened, {{"b", "1"}})));
      REQUIRE(Must(AllRows(*opened)).size() == 1);
    }
    REQUIRE(crashed->steps() == 0);
  }
}

}  // namespace
}  // namespace ridge
