#include "tests/support/fake_disk.h"

#include <rocksdb/env.h>

#include <array>
#include <catch2/catch.hpp>
#include <set>

#include "tests/support/status_checks.h"

namespace ridge {
namespace {

using Access = FileSystem::Access;
using Outcomes = std::set<std::string>;

constexpr uint64_t kSeeds = 100;

// The contents of "/f" that a crash can leave, "gone" among them.
Outcomes OutcomesOf(const FakeDisk& disk, Loss loss) {
  Outcomes outcomes;
  for (uint64_t seed = 0; seed < kSeeds; ++seed) {
    outcomes.insert(disk.AfterPowerCut(loss, seed)->Read("/f").value_or("gone"));
  }
  return outcomes;
}

TEST_CASE("a fake file needs one sync for its bytes and another for its name") {
  FakeDisk disk;
  const auto file = Must(disk.Open("/f", Access::kBuffered));
  Must(file->Write(0, "one"));
  SECTION("bytes only") {
    Must(file->Sync());
    CHECK(OutcomesOf(disk, Loss::kDropUnsynced) == Outcomes{"gone"});
    CHECK(OutcomesOf(disk, Loss::kTear) == Outcomes{"gone", "one"});
  }
  SECTION("name only") {
    Must(disk.SyncDirectory("/"));
    CHECK(OutcomesOf(disk, Loss::kDropUnsynced) == Outcomes{""});
    CHECK(OutcomesOf(disk, Loss::kTear) == Outcomes{"", "o", "on", "one"});
  }
  CHECK(Must(disk.Read("f")) == "one");
}

TEST_CASE("a fake directory is durable only through its parent") {
  FakeDisk disk;
  Must(disk.MakeDirectory("/a"));
  Must(ReplaceFile(disk, "/a/f", "one"));
  CHECK(absl::IsNotFound(disk.AfterPowerCut(Loss::kDropUnsynced, 0)->List("/a").status()));
  Must(disk.CreateDirectories("a/b/"));
  CHECK(Must(disk.AfterPowerCut(Loss::kDropUnsynced, 0)->List("/a")).size() == 2);
}

TEST_CASE("a process crash keeps everything, and makes nothing durable") {
  FakeDisk disk;
  Must(Must(disk.Open("/f", Access::kBuffered))->Write(0, "one"));
  const auto after = disk.AfterPowerCut(Loss::kNone, 0);
  CHECK(Must(after->Read("/f")) == "one");
  CHECK(OutcomesOf(*after, Loss::kDropUnsynced) == Outcomes{"gone"});
  Must(Must(after->Open("/f", Access::kBuffered))->Write(0, "two"));
  CHECK(Must(disk.Read("/f")) == "one");
}

TEST_CASE("overwritten sectors tear independently, and the others not at all") {
  FakeDisk disk;
  const std::string old_sector(512, 'o');
  const std::string new_sector(512, 'n');
  Must(ReplaceFile(disk, "/f", old_sector + old_sector + old_sector));
  Must(Must(disk.Open("/f", Access::kBuffered))->Write(512, new_sector + new_sector));
  Outcomes shapes;
  for (const std::string& torn : OutcomesOf(disk, Loss::kTear)) {
    std::string shape;
    for (size_t at = 0; at < torn.size(); at += 512) {
      const std::string sector = torn.substr(at, 512);
      shape += sector == old_sector || sector == new_sector ? sector[0] : '?';
    }
    shapes.insert(shape);
  }
  CHECK(shapes == Outcomes{"ooo", "oon", "oo?", "ono", "onn", "on?", "o?o", "o?n", "o??"});
}

TEST_CASE("name changes survive a tear in order, and a rename is atomic") {
  FakeDisk disk;
  Must(ReplaceFile(disk, "/a", ""));
  Must(disk.Rename("/a", "/b"));
  Must(disk.Link("/b", "/c"));
  CHECK(absl::IsAlreadyExists(disk.Link("/b", "/c")));
  Must(disk.Remove("/b"));
  Outcomes listings;
  for (uint64_t seed = 0; seed < kSeeds; ++seed) {
    std::string listing;
    for (const auto& name : Must(disk.AfterPowerCut(Loss::kTear, seed)->List("/"))) listing += name;
    listings.insert(listing);
  }
  CHECK(listings == Outcomes{"a", "b", "cb", "c"});
}

TEST_CASE("hard links still share their bytes after a crash, and a flipped byte stays") {
  FakeDisk disk;
  Must(ReplaceFile(disk, "/g", "ab"));
  Must(disk.Link("/g", "/f"));
  Must(disk.SyncDirectory("/"));
  const auto after = disk.AfterPowerCut(Loss::kTear, 0);
  after->FlipByte("/g", 1);
  CHECK(Must(after->Read("/f")) == "a\x9d");
  CHECK(OutcomesOf(*after, Loss::kDropUnsynced) == Outcomes{"a\x9d"});
}

TEST_CASE("replacing a file is atomic at every step, but only thanks to its syncs") {
  FakeDisk disk;
  Must(ReplaceFile(disk, "/f", "old"));
  const bool syncs = GENERATE(true, false);
  disk.IgnoreSyncs([&](const std::string& path) { return !syncs && path == "/f.tmp"; });
  Outcomes seen;
  uint64_t steps = disk.steps();
  disk.OnStep([&] {
    CHECK(disk.steps() == ++steps);
    seen.merge(OutcomesOf(disk, Loss::kTear));
  });
  Must(ReplaceFile(disk, "/f", "new"));
  CHECK(seen == (syncs ? Outcomes{"old", "new"} : Outcomes{"old", "", "n", "ne", "new"}));
  CHECK(OutcomesOf(disk, Loss::kDropUnsynced) == Outcomes{syncs ? "new" : ""});
}

TEST_CASE("a failing fake file refuses writes and syncs") {
  FakeDisk disk;
  const auto file = Must(disk.Open("/f", Access::kBuffered));
  disk.FailWrites([](const std::string& path) { return path == "/f"; });
  CHECK_THAT(MessageOf(file->Write(0, "one")), Catch::EndsWith("/f: Input/output error"));
  CHECK_FALSE(file->Sync().ok());
  CHECK(Must(disk.Read("/f")).empty());
  Must(ReplaceFile(disk, "/other", "one"));
}

TEST_CASE("a full fake disk refuses growth, until a file is removed") {
  FakeDisk disk;
  Must(ReplaceFile(disk, "/ballast", "one block"));
  disk.LeaveFree(kBlockBytes);
  const auto file = Must(disk.Open("/f", Access::kBuffered));
  const std::string two_blocks(2 * kBlockBytes, 'x');
  CHECK(absl::IsResourceExhausted(file->Write(0, two_blocks)));
  CHECK(Must(file->Size()) == kBlockBytes);
  CHECK(Must(disk.AfterPowerCut(Loss::kNone, 0)->Space("/")).free_bytes == 0);
  Must(file->Write(0, "in place"));
  Must(disk.Remove("/ballast"));
  Must(file->Write(0, two_blocks));
}

TEST_CASE("a direct write to the fake disk must be aligned") {
  FakeDisk disk;
  alignas(kBlockBytes) const std::array<char, 2 * kBlockBytes> memory{};
  const auto file = Must(disk.Open("/f", Access::kDirect));
  Must(file->Write(kBlockBytes, {memory.data(), kBlockBytes}));
  CHECK_FALSE(file->Write(512, {memory.data(), kBlockBytes}).ok());
  CHECK_FALSE(file->Write(0, {memory.data(), 512}).ok());
  CHECK_FALSE(file->Write(0, {memory.data() + 512, kBlockBytes}).ok());
}

TEST_CASE("RocksDB sees the fake disk's own files") {
  FakeDisk disk;
  Must(ReplaceFile(disk, "/f", "old"));
  std::string contents;
  REQUIRE(rocksdb::ReadFileToString(disk.env(), "/f", &contents).ok());
  CHECK(contents == "old");
  REQUIRE(rocksdb::WriteStringToFile(disk.env(), "n", "/f").ok());
  CHECK(Must(disk.Read("/f")) == "n");
  CHECK(OutcomesOf(disk, Loss::kTear) == Outcomes{"old", "", "n"});
}

}  // namespace
}  // namespace ridge
