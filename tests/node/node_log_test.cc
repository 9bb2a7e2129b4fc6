#include <catch2/catch.hpp>
#include <random>

#include "node/log/log_writer.h"
#include "tests/support/fake_disk.h"
#include "tests/support/status_checks.h"

namespace ridge {
namespace {

using Catch::Contains;

constexpr uint64_t kSegmentBytes = 8 * kBlockBytes;
constexpr uint64_t kReserveBytes = 4 * kSegmentBytes;
constexpr CopyId kCopy{1};

// A log with one writer.
struct Logged {
  Logged() {
    Must(ReplaceFile(disk, "/ballast", std::string(4 * kReserveBytes, 'x')));
    Must(log.MakeRoomToStart());
    Must(log.Recover(/*is_new=*/true, [](CopyId, const Entry&) { return absl::OkStatus(); }));
  }

  absl::Status Write(size_t size = 1) {
    std::string effects(size, '\0');
    std::ranges::generate(effects, std::minstd_rand());
    Buffer payload;
    AppendLogRecord(payload, kCopy, {.position = {Epoch{1}, written + 1}, .effects = effects});
    const std::pair contents(kCopy, written + 1);
    RIDGE_RETURN_IF_ERROR(writer.Write(payload.view(), {&contents, 1}));
    ++written;
    return absl::OkStatus();
  }

  void MakeSpares() {
    for (int frame = 0; frame < 40; ++frame) Must(Write());
    log.NoteCut(kCopy, written);
    Must(log.Reclaim());
    REQUIRE(log.files().spares().count() == 4);
  }

  DiskRoom RoomWith(uint64_t free_bytes) {
    disk.LeaveFree(free_bytes);
    writer.Tend(now);
    return log.room();
  }

  // How many entries a restart finds.
  absl::StatusOr<LogIndex> Replayed() {
    const auto image = disk.AfterPowerCut(Loss::kDropUnsynced, 0);
    NodeLog restarted(*image, "/log", 1, {kSegmentBytes, 1 << 20});
    LogIndex count = 0;
    RIDGE_RETURN_IF_ERROR(restarted.MakeRoomToStart());
    RIDGE_RETURN_IF_ERROR(restarted.Recover(/*is_new=*/false, [&](CopyId, const Entry&) {
      ++count;
      return absl::OkStatus();
    }));
    return count;
  }

  FakeDisk disk;
  NodeLog log{disk, "/log", 1, {kSegmentBytes, 1 << 20}};
  LogWriter writer{log};
  LogIndex written = 0;
  Instant now{std::chrono::hours(1)};
};

TEST_CASE_METHOD(Logged, "room is low under the reserve, and until there is somewhat more") {
  CHECK(RoomWith(kReserveBytes) == DiskRoom::kPlenty);
  CHECK(RoomWith(kReserveBytes - kBlockBytes) == DiskRoom::kLow);
  CHECK_THAT(log.trouble(), Contains("that Ridge keeps in reserve"));
  CHECK(RoomWith(kReserveBytes) == DiskRoom::kLow);
  CHECK(RoomWith(kReserveBytes + kSegmentBytes) == DiskRoom::kPlenty);
  CHECK(log.trouble().empty());
}

TEST_CASE_METHOD(Logged, "a full disk has no room before any frame fails") {
  Must(Write());
  CHECK(RoomWith(0) == DiskRoom::kLow);
  while (log.room() == DiskRoom::kLow) Must(Write());
  CHECK(log.trouble() == "the disk is full");
  CHECK(RoomWith(2 * kReserveBytes) == DiskRoom::kPlenty);
}

TEST_CASE_METHOD(Logged, "the last spare gives its room to the log on a full disk") {
  Must(Write());
  Must(log.files().AddSpare());
  REQUIRE(RoomWith(0) == DiskRoom::kLow);
  while (written < 12) Must(Write());
  CHECK(Must(Replayed()) == written);
}

TEST_CASE_METHOD(Logged, "a frame whose sync failed is replayed once, and its cause is told") {
  Must(Write());
  disk.FailSyncs([](const std::string& path) { return path.ends_with(".wal"); });
  for (int attempt = 0; attempt < 5; ++attempt) REQUIRE_FALSE(Write().ok());
  CHECK(log.room() == DiskRoom::kNone);
  CHECK_THAT(log.trouble(), Contains("Input/output error"));
  disk.FailSyncs(nullptr);
  Must(Must(disk.Open(log.files().PathOf(2), FileSystem::Access::kBuffered))->Sync());
  Must(Write());
  CHECK(log.room() == DiskRoom::kPlenty);
  CHECK(Must(Replayed()) == 2);
}

TEST_CASE_METHOD(Logged, "a frame too large for the disk leaves the free space free") {
  // The second fits, but not once the roll has grown.
  const size_t size = GENERATE(2 * kReserveBytes, kReserveBytes - 100);
  if (size < kReserveBytes) Must(ReplaceFile(disk, "/log/roll", ""));
  disk.LeaveFree(kReserveBytes);
  CHECK(absl::IsResourceExhausted(Write(size)));
  CHECK(Must(disk.Space("/")).free_bytes >= kReserveBytes - kBlockBytes);
  Must(disk.Remove("/ballast"));
  Must(disk.SyncDirectory("/"));
  Must(Write(size));
  CHECK(Must(Replayed()) == 1);
}

TEST_CASE_METHOD(Logged, "spares beyond one go after a quiet spell") {
  MakeSpares();
  writer.Tend(now);
  CHECK(log.files().spares().count() == 4);
  writer.Tend(now + NodeLog::kKeepSparesFor);
  CHECK(log.files().spares().count() == 1);
}

TEST_CASE_METHOD(Logged, "spares go at once if that keeps the disk from being low") {
  MakeSpares();
  CHECK(RoomWith(kSegmentBytes) == DiskRoom::kPlenty);
  CHECK(log.files().spares().count() == 1);
}

TEST_CASE_METHOD(Logged, "segments that could not be discarded are discarded later") {
  while (written < 9) Must(Write());
  log.NoteCut(kCopy, written);
  disk.FailWrites([](const std::string&) { return true; });
  CHECK_FALSE(log.Reclaim().ok());
  disk.FailWrites(nullptr);
  Must(log.Reclaim());
  CHECK(log.files().spares().count() == 1);
}

TEST_CASE_METHOD(Logged, "damage to a thinned segment is noticed") {
  while (written < 9) Must(Write());
  log.NoteCut(kCopy, 5);
  Must(log.Thin(2));
  CHECK(Must(Replayed()) == 4);
  disk.FlipByte(log.files().PathOf(2), 42);
  CHECK(absl::IsDataLoss(Replayed().status()));
}

}  // namespace
}  // namespace ridge
