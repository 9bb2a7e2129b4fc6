#include <set>

#include "tests/node/rocks_store_fixture.h"
#include "tests/support/scratch_directory.h"

namespace ridge {
namespace {

using Disks = std::vector<std::unique_ptr<FakeDisk>>;
using Files = std::vector<CheckpointFile>;

constexpr CopyId kImported = StoreOnFakeDisk::kCopy;
constexpr uint64_t kPieceBytes = 8192;

// Appends what the import lacks, or about `most` bytes of that.
absl::Status Fill(StoreImport& import, Store::Checkpoint& checkpoint, uint64_t most = UINT64_MAX) {
  for (size_t file = 0; file < checkpoint.files().size(); ++file) {
    while (import.staged()[file] < checkpoint.files()[file].bytes && most > 0) {
      const uint64_t offset = import.staged()[file];
      std::string piece(std::min(kPieceBytes, checkpoint.files()[file].bytes - offset), '\0');
      RIDGE_RETURN_IF_ERROR(checkpoint.Read(file, offset, piece));
      RIDGE_RETURN_IF_ERROR(import.Append(file, piece));
      most -= std::min(most, piece.size());
    }
  }
  return absl::OkStatus();
}

absl::Status Stage(StoreFactory& stores, Store::Checkpoint& checkpoint) {
  RIDGE_ASSIGN_OR_RETURN(const auto import, stores.Import(kImported, checkpoint.files()));
  RIDGE_RETURN_IF_ERROR(Fill(*import, checkpoint));
  return import->Finish();
}

struct TwoStores {
  TwoStores() {
    source.Open();
    Must(CommitRows(*source.store, rows));
  }

  std::unique_ptr<Store::Checkpoint> Checkpoint() { return Must(source.store->TakeCheckpoint()); }
  std::unique_ptr<StoreImport> Import(const Store::Checkpoint& checkpoint) {
    return Must(target.stores->Import(kImported, checkpoint.files()));
  }

  Rows Copied(Store::Checkpoint& checkpoint) {
    Must(Stage(*target.stores, checkpoint));
    Must(target.stores->Adopt(kImported));
    return Must(StoreOnFakeDisk::RowsOn(*target.disk.AfterPowerCut(Loss::kDropUnsynced, 0)));
  }

  void GiveTargetAStore() {
    target.Open();
    Must(CommitRows(*target.store, old_rows));
    target.store.reset();
  }

  Disks CrashesDuring(const std::function<void()>& work) {
    Disks crashes;
    target.disk.OnStep([&] {
      for (const Loss loss : {Loss::kNone, Loss::kDropUnsynced, Loss::kTear}) {
        crashes.push_back(target.disk.AfterPowerCut(loss, crashes.size()));
      }
    });
    work();
    target.disk.OnStep(nullptr);
    return crashes;
  }

  // Nothing stands for a store that fails to open. What was seen must outlast a second crash.
  static std::set<std::optional<Rows>> Outcomes(const Disks& crashes) {
    std::set<std::optional<Rows>> outcomes;
    for (const auto& crashed : crashes) {
      const absl::StatusOr<Rows> seen = StoreOnFakeDisk::RowsOn(*crashed);
      outcomes.insert(seen.ok() ? std::optional(*seen) : std::nullopt);
      if (!seen.ok()) continue;
      const auto again = crashed->AfterPowerCut(Loss::kDropUnsynced, 0);
      REQUIRE((Must(StoreOnFakeDisk::RowsOn(*again)) == *seen));
    }
    return outcomes;
  }

  const Rows rows = NoisyRows("k", 20, 1000);
  const Rows old_rows = {{"old", "1"}};
  StoreOnFakeDisk source, target;
};

TEST_CASE_METHOD(TwoStores, "a checkpoint outlasts cuts and merges, and then frees its tables") {
  const bool still_read_only = GENERATE(false, true);
  if (still_read_only) source.Open();
  auto checkpoint = Checkpoint();
  const std::string table = "/stores/7/" + checkpoint->files().front().name;
  // Four runs of one size are merged into one.
  for (int i = 0; i < 3; ++i) Must(CommitRows(*source.store, NoisyRows("k", 21, 1000)));
  Eventually([&] { return Checkpoint()->files().front() != checkpoint->files().front(); });
  CHECK(Copied(*checkpoint) == rows);
  checkpoint.reset();
  Eventually([&] { return !source.disk.Read(table).ok(); });
}

TEST_CASE_METHOD(TwoStores, "an adopted store can be changed, reopened and copied in turn") {
  GiveTargetAStore();
  CHECK(Copied(*Checkpoint()) == rows);
  CHECK(Must(target.disk.List("/stores")) == std::vector<std::string>{"7"});
  target.Open();
  Must(target.CommitMany());
  const Rows changed = Must(AllRows(*target.store));
  CHECK(changed.size() == rows.size() + 2);
  target.Open();
  source.store.reset();
  Must(Stage(*source.stores, *Must(target.store->TakeCheckpoint())));
  Must(source.stores->Adopt(kImported));
  CHECK(Must(StoreOnFakeDisk::RowsOn(source.disk)) == changed);
}

TEST_CASE_METHOD(TwoStores, "a store is imported, resumed, copied on and removed on a real disk") {
  const ScratchDirectory scratch;
  const auto stores = MakeRocksStores(scratch.path());
  Must(stores->Open(kImported, /*create=*/true));
  const auto checkpoint = Checkpoint();
  Must(Fill(*Must(stores->Import(kImported, checkpoint->files())), *checkpoint, kPieceBytes));
  CHECK(Must(stores->Import(kImported, checkpoint->files()))->staged().front() == kPieceBytes);
  Must(Stage(*stores, *checkpoint));
  Must(stores->Adopt(kImported));
  auto adopted = Must(stores->Open(kImported, /*create=*/false));
  CHECK(Copied(*Must(adopted->TakeCheckpoint())) == rows);
  adopted.reset();
  Must(stores->Remove(kImported));
  CHECK(Must(SystemFiles().List(scratch.path())).empty());
}

TEST_CASE_METHOD(TwoStores, "an empty store is copied too, from a full disk") {
  source.store = Must(source.stores->Open(CopyId{8}, /*create=*/true));
  source.disk.LeaveFree(0);
  CHECK(Copied(*Checkpoint()).empty());
}

TEST_CASE_METHOD(TwoStores, "an import goes on with the tables that a newer checkpoint shares") {
  Must(Fill(*Import(*Checkpoint()), *Checkpoint(), kPieceBytes));
  Must(CommitRows(*source.store, {{"z", "1"}}));
  source.Open();
  const auto newer = Checkpoint();
  CHECK(Import(*newer)->staged().front() == kPieceBytes);
  CHECK(Copied(*newer).size() == rows.size() + 1);
}

TEST_CASE_METHOD(TwoStores, "a staged table is not taken for another of the same name and size") {
  const auto first = Checkpoint();
  Must(Stage(*target.stores, *first));
  StoreOnFakeDisk twin;
  twin.Open();
  Rows changed = rows;
  changed.begin()->second[500] ^= 1;
  Must(CommitRows(*twin.store, changed));
  const auto second = Must(twin.store->TakeCheckpoint());
  REQUIRE(second->files().front().name == first->files().front().name);
  CHECK(second->files().front().fingerprint != first->files().front().fingerprint);

  Files lookalike = first->files();
  lookalike.front().fingerprint = second->files().front().fingerprint;
  CHECK(Must(target.stores->Import(kImported, lookalike))->staged().front() == 0);
  CHECK(absl::IsFailedPrecondition(target.stores->Adopt(kImported)));
  CHECK(Copied(*second) == changed);
}

TEST_CASE_METHOD(TwoStores, "an import with a damaged file is wiped, and starts again") {
  const auto checkpoint = Checkpoint();
  const CheckpointFile& file = checkpoint->files()[GENERATE(0, 1, 2)];
  const auto import = Import(*checkpoint);
  Must(Fill(*import, *checkpoint));
  target.disk.FlipByte("/stores/7.import/" + file.name, file.bytes / 2);
  CHECK(absl::IsDataLoss(import->Finish()));
  CHECK(Must(target.disk.List("/stores")).empty());
  CHECK(Copied(*checkpoint) == rows);
}

TEST_CASE_METHOD(TwoStores, "a file whose sync has failed is copied again") {
  const auto checkpoint = Checkpoint();
  target.disk.FailSyncs(PathsWith(".sst"));
  CHECK_FALSE(Stage(*target.stores, *checkpoint).ok());
  target.disk.FailSyncs(nullptr);
  CHECK(Import(*checkpoint)->staged().front() == 0);
}

TEST_CASE_METHOD(TwoStores, "an import leaves room on the disk") {
  const auto checkpoint = Checkpoint();
  target.disk.LeaveFree(checkpoint->files().front().bytes * 3 / 2);
  CHECK(absl::IsResourceExhausted(Stage(*target.stores, *checkpoint)));
}

TEST_CASE_METHOD(TwoStores, "a list that is no store's is refused before anything is written") {
  Files files = Checkpoint()->files();
  const std::string name =
      GENERATE("../7/1.sst", "IMPORT", "CURRENT", "SEAL-1-0/x", "SEAL-9-0", "");
  name.empty() ? files.pop_back() : files.push_back({name});
  CHECK(absl::IsInvalidArgument(target.stores->Import(kImported, files).status()));
  CHECK(Must(target.disk.List("/stores")).empty());
}

TEST_CASE_METHOD(TwoStores, "an import that a crash cuts short is whole or cannot be adopted") {
  const auto checkpoint = Checkpoint();
  // Its files have the same names as those to come.
  GiveTargetAStore();
  target.Open();
  Must(Stage(*target.stores, *Must(target.store->TakeCheckpoint())));
  target.store.reset();

  std::set<Rows> adopted;
  int resumed = 0;
  for (const auto& crashed : CrashesDuring([&] { Must(Stage(*target.stores, *checkpoint)); })) {
    const auto hasty = crashed->AfterPowerCut(Loss::kNone, 0);
    if (StoreOnFakeDisk::StoresOn(*hasty)->Adopt(kImported).ok()) {
      adopted.insert(Must(StoreOnFakeDisk::RowsOn(*hasty->AfterPowerCut(Loss::kDropUnsynced, 0))));
    }
    const auto stores = StoreOnFakeDisk::StoresOn(*crashed);
    resumed += Must(stores->Import(kImported, checkpoint->files()))->staged().front() > 0;
    Must(Stage(*stores, *checkpoint));
    const auto finished = crashed->AfterPowerCut(Loss::kDropUnsynced, 0);
    Must(StoreOnFakeDisk::StoresOn(*finished)->Adopt(kImported));
    REQUIRE((Must(StoreOnFakeDisk::RowsOn(*finished)) == rows));
  }
  CHECK(resumed > 0);
  adopted.erase(old_rows);
  CHECK((adopted == std::set{rows}));
}

TEST_CASE_METHOD(TwoStores, "a crash during an adoption leaves the old store, the new, or none") {
  GiveTargetAStore();
  Must(Stage(*target.stores, *Checkpoint()));
  const Disks crashes = CrashesDuring([&] { Must(target.stores->Adopt(kImported)); });
  for (const auto& crashed : crashes) {
    const auto retried = crashed->AfterPowerCut(Loss::kNone, 0);
    StoreOnFakeDisk::StoresOn(*retried)->Adopt(kImported).IgnoreError();
    REQUIRE((Must(StoreOnFakeDisk::RowsOn(*retried)) == rows));
  }
  CHECK((Outcomes(crashes) == std::set<std::optional<Rows>>{std::nullopt, old_rows, rows}));
}

TEST_CASE_METHOD(TwoStores, "removing a copy takes its store and its import, or can be repeated") {
  GiveTargetAStore();
  Must(Stage(*target.stores, *Checkpoint()));
  const Disks crashes = CrashesDuring([&] { Must(target.stores->Remove(kImported)); });
  CHECK(Must(target.disk.AfterPowerCut(Loss::kDropUnsynced, 0)->List("/stores")).empty());
  CHECK((Outcomes(crashes) == std::set<std::optional<Rows>>{std::nullopt, old_rows}));
  for (const auto& crashed : crashes) {
    Must(StoreOnFakeDisk::StoresOn(*crashed)->Remove(kImported));
    REQUIRE(Must(crashed->List("/stores")).empty());
  }
}

}  // namespace
}  // namespace ridge
