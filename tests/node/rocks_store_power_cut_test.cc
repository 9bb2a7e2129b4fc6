#include <catch2/catch.hpp>
#include <set>

#include "node/store/rocks_merge_policy.h"
#include "node/store/rocks_store.h"
#include "tests/node/store_rows.h"
#include "tests/support/fake_disk.h"
#include "tests/support/status_checks.h"

namespace ridge {
namespace {

using Disks = std::vector<std::unique_ptr<FakeDisk>>;

constexpr CopyId kCopy{7};

absl::StatusOr<Rows> RowsOn(FakeDisk& disk, bool create = false) {
  const auto stores = MakeRocksStores("/stores", {.env = disk.env(), .tidy_after = std::nullopt});
  RIDGE_ASSIGN_OR_RETURN(const auto store, stores->Open(kCopy, create));
  return AllRows(*store);
}

struct OnFakeDisk {
  OnFakeDisk() { Must(disk.CreateDirectories("/stores")); }

  void Open() {
    store.reset();
    store = Must(stores->Open(kCopy, /*create=*/true));
  }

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

  FakeDisk disk;
  std::unique_ptr<StoreFactory> stores =
      MakeRocksStores("/stores", {.env = disk.env(), .tidy_after = std::nullopt});
  std::unique_ptr<Store> store;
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
    // Level 0 cannot hold this many, so a compaction has finished by the end.
    for (int i = 0; i < static_cast<int>(kMaxRuns) + 3; ++i) {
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
  const std::string part = GENERATE("MANIFEST", ".");
  disk.IgnoreSyncs([part](const std::string& path) { return path.find(part) != path.npos; });
  Must(CommitRows(*store, {{"a", "1"}}));
  CHECK(absl::IsDataLoss(RowsOn(*disk.AfterPowerCut(Loss::kDropUnsynced, 0)).status()));
}

TEST_CASE_METHOD(OnFakeDisk, "a flipped byte in any file gives an error or the right rows") {
  Open();
  Must(CommitRows(*store, {{"a", "1"}, {"b", "1"}, {"c", "1"}}));
  Must(CommitRows(*store, {{"d", "2"}}));
  auto writer = store->Write();
  writer->DeleteRange("b", "d");
  writer->Put("b", "3");
  Must(writer->Commit());
  writer.reset();
  Must(CommitRows(*store, {{"e", "4"}}));
  store.reset();

  int refused = 0;
  const auto check = [&](const absl::StatusOr<Rows>& rows) {
    if (rows.ok()) {
      REQUIRE(*rows == Rows{{"a", "1"}, {"b", "3"}, {"d", "2"}, {"e", "4"}});
    } else {
      REQUIRE_THAT(ErrorOf(rows), Catch::StartsWith("store /stores/7"));
      ++refused;
    }
  };
  for (const std::string& name : Must(disk.List("/stores/7"))) {
    const std::string path = "/stores/7/" + name;
    const std::string bytes = Must(disk.Read(path));
    // OPTIONS is large, and never read back.
    for (size_t offset = 0; offset < bytes.size();
         offset += name.starts_with("OPTIONS") ? 500 : 1) {
      CAPTURE(name, offset);
      const auto damaged = disk.AfterPowerCut(Loss::kNone, 0);
      damaged->FlipByte(path, offset);
      const auto factory =
          MakeRocksStores("/stores", {.env = damaged->env(), .tidy_after = std::nullopt});
      const auto opened = factory->Open(kCopy, /*create=*/true);
      check(opened.ok() ? AllRows(**opened) : opened.status());
      if (opened.ok()) check(RowsNamed(**opened, {"a", "b", "c", "d", "e"}));
    }
  }
  CHECK(refused > 0);
}

TEST_CASE_METHOD(OnFakeDisk, "compaction stops at a damaged file, and does not drop its rows") {
  Open();
  for (const char* key : {"b", "c", "d"}) Must(CommitRows(*store, {{key, "old"}}));
  store.reset();
  std::vector<std::string> tables = Must(disk.List("/stores/7"));
  std::erase_if(tables, [](const std::string& name) { return !name.ends_with(".sst"); });
  const std::string path = "/stores/7/" + tables.at(GENERATE(0, 1, 2));
  disk.FlipByte(path, 0);
  Open();
  absl::Status status;
  for (int i = 0; i < 2 * static_cast<int>(kMaxRuns) && status.ok(); ++i) {
    status = CommitRows(*store, {{"a", "new"}, {"e", "new"}});
  }
  CHECK(absl::IsDataLoss(status));
  CHECK(disk.Read(path).ok());
}

TEST_CASE_METHOD(OnFakeDisk, "a commit that cannot be written fails and changes nothing") {
  Open();
  Must(CommitRows(*store, {{"a", "1"}}));
  const std::string part = GENERATE("draft", "MANIFEST");
  disk.FailWrites([part](const std::string& path) { return path.find(part) != path.npos; });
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

TEST_CASE_METHOD(OnFakeDisk, "commits fail rather than wait for a compaction that has failed") {
  Open();
  // Cuts and compactions both sync .sst files, but only compactions start one under that name.
  disk.FailWrites([this](const std::string& path) {
    return path.ends_with(".sst") && disk.Read(path).value_or("").empty();
  });
  absl::Status status;
  for (int i = 0; i < 2 * static_cast<int>(kMaxRuns) && status.ok(); ++i) {
    status = CommitRows(*store, {{"a", std::to_string(i)}, {"b", ""}});
  }
  CHECK_THAT(MessageOf(status),
             Catch::StartsWith("store /stores/7") && Catch::Contains("Input/output error"));
}

}  // namespace
}  // namespace ridge
