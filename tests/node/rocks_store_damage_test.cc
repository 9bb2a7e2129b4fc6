#include "tests/node/rocks_store_fixture.h"

namespace ridge {
namespace {

constexpr size_t kFooterBytes = 53;

struct Damage : StoreOnFakeDisk {
  // A second call undoes the first.
  void Flip(const std::string& path, uint64_t offset, uint8_t bits) {
    const auto file = Must(disk.OpenHandle(path, /*create=*/false));
    std::string byte = file->ReadAt(offset, 1);
    byte[0] = static_cast<char>(byte[0] ^ bits);
    Must(file->Write(offset, byte));
  }

  // Says whether it was an error.
  static bool RequireDamagedOr(const Rows& expected, const absl::StatusOr<Rows>& rows) {
    if (rows.ok()) {
      REQUIRE((*rows == expected));
    } else {
      REQUIRE(absl::IsDataLoss(rows.status()));
      REQUIRE_THAT(ErrorOf(rows), Catch::StartsWith("store /stores/7 is damaged"));
    }
    return !rows.ok();
  }

  // Whether a store that is opened now fails to give `rows`, all at once or by `keys`.
  bool Refuses(const Rows& rows, const std::vector<std::string>& keys) {
    const auto factory = StoresOn(disk, {.read_only = true});
    const auto opened = factory->Open(kCopy, /*create=*/false);
    if (!opened.ok()) return RequireDamagedOr(rows, opened.status());
    const bool scan_failed = RequireDamagedOr(rows, AllRows(**opened));
    return RequireDamagedOr(rows, RowsNamed(**opened, keys)) || scan_failed;
  }
};

TEST_CASE_METHOD(Damage,
                 "a damaged byte in any file gives an error or the right rows, and Verify tells") {
  Open();
  for (const char* key : {"a", "b", "c", "d"}) Must(CommitRows(*store, {{key, "1"}}));
  Eventually([&] { return Files(".sst").size() == 1; });
  auto writer = store->Write();
  writer->DeleteRange("b", "d");
  writer->Put("b", "2");
  Must(writer->Commit());
  writer.reset();
  const Rows rows = {{"a", "1"}, {"b", "2"}, {"d", "1"}};

  for (const std::string& path : Files()) {
    const size_t size = Must(disk.Read(path)).size();
    // OPTIONS is large, and never read back.
    const size_t step = PathsWith("OPTIONS")(path) ? 500 : 1;
    for (size_t offset = 0; offset < size; offset += step) {
      // In a footer, this bit gives another valid version or kind of checksum.
      const uint8_t bits = size - offset <= kFooterBytes ? 4 : 0xff;

      CAPTURE(path, offset, +bits);
      Flip(path, offset, bits);
      const bool matters = Refuses(rows, {"a", "b", "c", "d"}) || path.ends_with(".sst");
      REQUIRE(store->Verify().code() ==
              (matters ? absl::StatusCode::kDataLoss : absl::StatusCode::kOk));
      Flip(path, offset, bits);
    }
  }
  CHECK(store->Verify().ok());
}

TEST_CASE_METHOD(Damage, "damage to any part of a large index or filter is noticed") {
  Rows rows;
  // Keys that differ only at the end make for a large index.
  for (int i = 0; i < 500; ++i) rows[fmt::format("{:0200}", i)] = std::string(2000, 'x');
  Open();
  Must(CommitRows(*store, rows));
  Must(CommitRows(*store, rows));
  // With no memory, they are written in parts.
  Restart({.memory_bytes = GENERATE(size_t{0}, size_t{16} << 20), .tidy_after = Duration(0)});
  Eventually([&] { return Files(".sst").size() == 1; });
  std::vector<std::string> keys;
  for (const auto& [key, value] : rows) keys.push_back(key);

  const std::string path = Files(".sst").at(0);
  for (uint64_t offset = 0; offset < TableBytes(); offset += 2999) {
    CAPTURE(offset);
    Flip(path, offset, 1);
    Refuses(rows, keys);
    REQUIRE(absl::IsDataLoss(store->Verify()));
    Flip(path, offset, 1);
  }
}

TEST_CASE_METHOD(Damage, "a scan that cannot enter the next table of a run says so") {
  // So little memory makes for the smallest tables, of 4 MiB.
  Restart({.memory_bytes = 0, .tidy_after = Duration(0)});
  Must(CommitRows(*store, NoisyRows("k", 270, 16 << 10)));
  const std::vector<std::string> first = Files(".sst");
  Must(CommitRows(*store, NoisyRows("k", 30, 16 << 10)));
  Eventually([&] { return !disk.OpenHandle(first.at(0), /*create=*/false).ok(); });
  store.reset();
  const std::vector<std::string> tables = Files(".sst");
  REQUIRE(tables.size() == 2);
  Flip(std::ranges::max(tables), 0, 1);
  CHECK(absl::IsDataLoss(RowsOn(disk).status()));
}

TEST_CASE_METHOD(Damage,
                 "compaction stops for good at a damaged file, and does not drop its rows") {
  Open();
  for (const char* key : {"b", "c", "d"}) Must(CommitRows(*store, {{key, "old"}}));
  const std::string path = Files(".sst").at(GENERATE(0, 1, 2));
  disk.FlipByte(path, 0);
  Must(CommitRows(*store, {{"a", "new"}, {"z", "new"}}));
  Eventually([&] { return absl::IsDataLoss(store->Write()->Commit()); });

  const uint64_t steps = disk.steps();
  CHECK(absl::IsDataLoss(CommitRows(*store, {{"a", "1"}})));
  CHECK(disk.steps() == steps);
  store.reset();
  disk.FlipByte(path, 0);
  CHECK(Must(RowsOn(disk)).size() == 5);
}

TEST_CASE_METHOD(Damage, "a MANIFEST that is damaged while the store is read costs no table") {
  Open();
  Must(CommitRows(*store, {{"a", "1"}}));
  const std::string manifest = Files("MANIFEST").at(0);
  const size_t last_record = Must(disk.Read(manifest)).size();
  Must(CommitRows(*store, {{"b", "2"}}));
  Open();
  // A length that reaches past the end looks like a torn write.
  constexpr size_t kHighByteOfLength = 5;
  Flip(manifest, last_record + kHighByteOfLength, 0x10);
  CHECK(absl::IsDataLoss(CommitRows(*store, {{"c", "3"}})));
  CHECK(Must(AllRows(*store)) == Rows{{"a", "1"}, {"b", "2"}});
  store.reset();
  CHECK(Files(".sst").size() == 2);
}

}  // namespace
}  // namespace ridge
