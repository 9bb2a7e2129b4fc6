#include <atomic>
#include <catch2/catch.hpp>
#include <numeric>
#include <random>
#include <thread>

#include "node/log/log_hold.h"
#include "node/log/log_writer.h"
#include "tests/support/fake_disk.h"
#include "tests/support/scratch_directory.h"
#include "tests/support/status_checks.h"

namespace ridge {
namespace {

using Indexes = std::vector<LogIndex>;

constexpr uint64_t kSegmentFrames = 8;
constexpr uint64_t kScanSegmentBytes = kSegmentFrames * kBlockBytes;
constexpr LogOptions kSmall{kScanSegmentBytes, 4 * kScanSegmentBytes};
constexpr CopyId kScanned{1}, kOther{2};

Indexes From(LogIndex first, LogIndex last) {
  Indexes indexes(last + 1 - first);
  std::iota(indexes.begin(), indexes.end(), first);
  return indexes;
}

// A log with two copies, whose entries take a frame each.
struct LiveLog {
  explicit LiveLog(LogOptions chosen = kSmall) : options(chosen) {
    Must(log.Recover(/*is_new=*/true, [](CopyId, const Entry&) { return absl::OkStatus(); }));
    for (const CopyId copy : {kScanned, kOther}) log.NoteCut(copy, 0);
  }

  static absl::Status Append(LogWriter& to, CopyId copy, LogIndex index, size_t bytes) {
    std::string effects(bytes, '\0');
    std::ranges::generate(effects, std::minstd_rand(index));
    Buffer payload;
    AppendLogRecord(payload, copy, {.position = {Epoch{1}, index}, .effects = effects});
    const std::pair contents(copy, index);
    return to.Write(payload.view(), {&contents, 1});
  }

  void Write(CopyId copy, int entries, size_t bytes = 100) {
    for (int i = 0; i < entries; ++i) Must(Append(writer, copy, ++last[copy], bytes));
  }

  void CutAll() {
    for (const auto& [copy, index] : last) log.NoteCut(copy, index);
    Must(log.Reclaim());
  }

  // Does what a cutter does, and returns how many cuts that took.
  int Tidy() {
    int cuts = 0;
    while (const std::optional<NodeLog::Overdue> overdue = log.FindOverdue()) {
      for (const auto& [copy, index] : overdue->pins) log.NoteCut(copy, last[copy]);
      cuts += overdue->pins.size();
      Must(log.Reclaim());
    }
    return cuts;
  }

  absl::StatusOr<bool> Step(LogIndex after, size_t max_bytes, Indexes& seen) {
    return log.Scan({{kScanned, after}}, cursor, max_bytes, [&](CopyId, const Entry& entry) {
      seen.push_back(entry.position.index);
      return absl::OkStatus();
    });
  }

  Indexes Rest(LogIndex after = 0, size_t max_bytes = SIZE_MAX) {
    Indexes seen;
    while (!Must(Step(after, max_bytes, seen))) continue;
    return seen;
  }

  std::vector<std::string> Segments() {
    std::vector<std::string> names = Must(disk.List("/log"));
    std::erase_if(names, [](const std::string& name) { return !name.ends_with(".wal"); });
    std::ranges::sort(names);
    return names;
  }

  uint64_t OldestSegment() { return std::stoull(Segments().front()); }

  const LogOptions options;
  FakeDisk disk;
  NodeLog log{disk, "/log", 1, options};
  LogWriter writer{log};
  CopyIndexes last;
  LogCursor cursor;
};

TEST_CASE_METHOD(LiveLog, "a scan gives the entries asked for in pieces, and later the new ones") {
  for (int i = 0; i < 10; ++i) {
    Write(kScanned, 2);
    Write(kOther, 1);
  }
  Indexes seen;
  CHECK_FALSE(Must(Step(5, 250, seen)));
  CHECK(seen == From(6, 8));
  CHECK(Rest(5, 250) == From(9, 20));
  CHECK(Rest().empty());
  Write(kScanned, 11);
  CHECK(Rest() == From(21, 31));
}

TEST_CASE_METHOD(LiveLog, "a scan gives superseded entries, but none whose sync failed") {
  Write(kScanned, 3);
  last[kScanned] = 1;
  Write(kScanned, 1);
  disk.FailSyncs([](const std::string& path) { return path.ends_with(".wal"); });
  REQUIRE_FALSE(Append(writer, kScanned, 3, 100).ok());
  CHECK(Rest() == Indexes{1, 2, 3, 2});
  disk.FailSyncs(nullptr);
  Write(kScanned, 1);
  CHECK(Rest() == Indexes{3});
}

TEST_CASE_METHOD(LiveLog, "a scan stays with its open segment while another worker's go by") {
  LogWriter other(log);
  Write(kScanned, 2);
  for (LogIndex index = 1; index <= 20; ++index) Must(Append(other, kOther, index, 100));
  CHECK(Rest() == From(1, 2));
  Write(kScanned, 10);
  CHECK(Rest() == From(3, 12));
}

TEST_CASE_METHOD(LiveLog, "a scan reports damage, unless it need not read that segment") {
  Write(kScanned, 20);
  disk.FlipByte(log.files().PathOf(OldestSegment()), 7 * kBlockBytes + 50);
  Indexes seen;
  const absl::Status status = Step(0, SIZE_MAX, seen).status();
  CHECK(absl::IsDataLoss(status));
  CHECK_THAT(MessageOf(status), Catch::Contains(Segments().front()));
  cursor = {};
  CHECK(Rest(8) == From(9, 20));
}

TEST_CASE("a scan that finds little still stops after a few mebibytes") {
  LiveLog live({16 << 20, 64 << 20});
  live.Write(kOther, 9, 1 << 20);
  live.Write(kScanned, 1);
  Indexes seen;
  CHECK_FALSE(Must(live.Step(0, SIZE_MAX, seen)));
  CHECK(seen.empty());
  CHECK(live.Rest() == Indexes{1});
}

TEST_CASE("a scan passes over a segment whose file is reused while it reads") {
  LiveLog live({1 << 20, 4 << 20});
  live.Write(kScanned, 11, 100'000);
  Indexes seen;
  const auto visit = [&](CopyId, const Entry& entry) {
    if (seen.empty()) {
      live.CutAll();
      live.Write(kOther, 19, 100'000);
    }
    seen.push_back(entry.position.index);
    return absl::OkStatus();
  };
  CHECK(Must(live.log.Scan({{kScanned, 0}}, live.cursor, SIZE_MAX, visit)));
  CHECK(seen == Indexes{1, 2, 11});
  CHECK(live.log.LoggedAfter(kScanned) == 10);
}

TEST_CASE("a thinned segment is scanned in pieces, from the start, and replays whole") {
  LiveLog live({1 << 20, 4 << 20});
  live.Write(kScanned, 11, 100'000);
  Indexes seen;
  Must(live.Step(0, 500'000, seen));
  live.log.NoteCut(kScanned, 2);
  Must(live.log.Thin(live.OldestSegment()));
  CHECK(live.log.LoggedAfter(kScanned) == 2);
  seen.clear();
  CHECK_FALSE(Must(live.Step(0, 1, seen)));
  CHECK(seen == From(3, 5));
  CHECK(live.Rest(0, 1) == From(6, 11));

  const auto image = live.disk.AfterPowerCut(Loss::kDropUnsynced, 0);
  const bool damaged = GENERATE(false, true);
  if (damaged) image->FlipByte(live.log.files().PathOf(live.OldestSegment()), 700'000);
  seen.clear();
  const absl::Status recovered =
      NodeLog(*image, "/log", 1, live.options).Recover(false, [&](CopyId, const Entry& entry) {
        seen.push_back(entry.position.index);
        return absl::OkStatus();
      });
  CHECK(absl::IsDataLoss(recovered) == damaged);
  CHECK(seen == From(3, damaged ? 8 : 11));
}

TEST_CASE_METHOD(LiveLog, "what is logged starts at the first cut, and rises as segments go") {
  log.NoteCut(CopyId{3}, 40);
  log.NoteCut(CopyId{3}, 50);
  CHECK(log.LoggedAfter(CopyId{3}) == 40);
  Write(kScanned, 20);
  log.NoteCut(kScanned, 12);
  Must(log.Reclaim());
  CHECK(log.LoggedAfter(kScanned) == 8);
  log.NoteReplaced(kScanned, 100);
  CHECK(Tidy() == 0);
  CHECK(log.LoggedAfter(kScanned) == 100);
  CHECK(Segments().size() == 1);
}

TEST_CASE_METHOD(LiveLog, "a forgotten copy keeps no segment, in this run or the next") {
  Write(kScanned, 20);
  const auto image = disk.AfterPowerCut(Loss::kDropUnsynced, 0);
  log.Forget(kScanned);
  log.NoteCut(kScanned, 3);
  Tidy();
  CHECK(Segments().size() == 1);

  NodeLog restarted(*image, "/log", 1, options);
  restarted.Forget(kScanned);
  Must(restarted.Recover(false, [](CopyId, const Entry&) { return absl::OkStatus(); }));
  CHECK(Must(ReadRoll(*image, "/log")).empty());
}

TEST_CASE_METHOD(LiveLog, "retained segments outlast cuts, and go oldest first with no cut") {
  log.Retain(kScanned, true);
  Write(kScanned, 4 * kSegmentFrames + 1);
  CutAll();
  CHECK(log.LoggedAfter(kScanned) == 0);
  CHECK(Rest() == From(1, last[kScanned]));

  Write(kScanned, 3 * kSegmentFrames);
  CHECK(log.backlog() == 0);
  CHECK(Tidy() == 0);
  CHECK(log.LoggedAfter(kScanned) == 3 * kSegmentFrames);
  log.Retain(kScanned, false);
  CHECK(Tidy() == 0);
  CHECK(log.LoggedAfter(kScanned) == 4 * kSegmentFrames);
}

TEST_CASE_METHOD(LiveLog, "nothing is retained or held on a disk that is short of room") {
  log.Retain(kScanned, true);
  const LogHold hold(log, kScanned);
  Write(kScanned, 2 * kSegmentFrames + 1);
  CutAll();
  REQUIRE_FALSE(hold.broken());
  disk.LeaveFree(kBlockBytes * 2);
  log.Measure();
  Tidy();
  CHECK(hold.broken());
  CHECK(Segments().size() == 1);
}

TEST_CASE_METHOD(LiveLog, "a hold keeps its entries past the budget, and no others") {
  Write(kScanned, 3);
  CutAll();
  std::optional<LogHold> hold(std::in_place, log, kScanned);
  for (int round = 0; round < 40; ++round) {
    Write(kScanned, 1);
    Write(kOther, kSegmentFrames - 1);
    Tidy();
    REQUIRE(log.backlog() == 0);
  }
  CHECK(log.LoggedAfter(kScanned) == 3);
  CHECK(log.LoggedAfter(kOther) > 200);
  CHECK(Rest() == From(4, 43));
  CHECK(hold->TakeScanned());
  CHECK_FALSE(hold->TakeScanned());
  hold.reset();
  Tidy();
  CHECK(Segments().size() <= 5);
}

TEST_CASE_METHOD(LiveLog, "a hold breaks at its bound, and leaves a younger one whole") {
  const LogHold older(log, kScanned);
  std::optional<LogHold> younger;
  while (!older.broken()) {
    Write(kScanned, kSegmentFrames, 4000);
    Tidy();
    if (last[kScanned] == 20 * kSegmentFrames) younger.emplace(log, kScanned);
    REQUIRE(Segments().size() <= 4 * (NodeLog::kHeldBudgets + 1) + 2);
  }
  CHECK(last[kScanned] > 4 * NodeLog::kHeldBudgets * kSegmentFrames);
  CHECK_FALSE(younger->broken());
  CHECK(Segments().size() < 4 * NodeLog::kHeldBudgets);
}

TEST_CASE_METHOD(LiveLog, "a held segment that cannot be thinned does not block the log") {
  const LogHold hold(log, kScanned);
  Write(kScanned, 5 * kSegmentFrames + 1);
  disk.FlipByte(log.files().PathOf(OldestSegment()), 50);
  log.NoteCut(kScanned, last[kScanned]);
  CHECK(absl::IsDataLoss(log.Reclaim()));
  CHECK(hold.broken());
  Tidy();
  CHECK(Segments().size() == 1);
}

TEST_CASE_METHOD(LiveLog, "a scan misses no held entry while other threads write and thin") {
  constexpr LogIndex kEntries = 150;
  const LogHold hold(log, kScanned);
  std::atomic<LogIndex> synced = 0;
  std::atomic<int> failures = 0;
  std::jthread writing([&] {
    for (LogIndex index = 1; index <= kEntries; ++index) {
      for (const CopyId copy : {kScanned, kOther})
        failures += !Append(writer, copy, index, 100).ok();
      synced = index;
    }
  });
  std::jthread cutting([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      for (const CopyId copy : {kScanned, kOther}) log.NoteCut(copy, synced);
      failures += !log.Reclaim().ok();
      std::this_thread::yield();
    }
  });
  for (LogIndex reached = 0; reached < kEntries; std::this_thread::yield()) {
    // Starting over meets the segments that are being thinned.
    if (reached % 3 == 0) cursor = {};
    Indexes seen;
    Must(Step(reached, 300, seen));
    for (const LogIndex index : seen) REQUIRE(index == ++reached);
  }
  CHECK(failures == 0);
}

// The writer bypasses the page cache, which the scan fills with what lies ahead.
TEST_CASE("a scan follows a writer on a real disk") {
  constexpr LogIndex kEntries = 100;
  const ScratchDirectory scratch;
  NodeLog log(SystemFiles(), scratch.path(), 1, {1 << 20, 4 << 20});
  Must(log.Recover(/*is_new=*/true, [](CopyId, const Entry&) { return absl::OkStatus(); }));
  std::atomic<bool> ended = false;
  const std::jthread writing([&] {
    LogWriter writer(log);
    for (LogIndex index = 1; index <= kEntries; ++index) {
      if (!LiveLog::Append(writer, kScanned, index, 5000).ok()) break;
    }
    ended = true;
  });
  LogCursor cursor;
  Indexes seen;
  for (bool done = false; !done; std::this_thread::yield()) {
    done = ended;
    done &= Must(log.Scan({{kScanned, 0}}, cursor, SIZE_MAX, [&](CopyId, const Entry& entry) {
      seen.push_back(entry.position.index);
      return absl::OkStatus();
    }));
  }
  CHECK(seen == From(1, kEntries));
}

TEST_CASE_METHOD(LiveLog, "whatever happens between its steps, a scan skips nothing that is kept") {
  std::mt19937 random(GENERATE(range(0, 10)));
  std::optional<LogHold> hold;
  LogIndex reached = 0;
  for (int step = 0; step < 300; ++step) {
    const CopyId copy = random() % 2 == 0 ? kScanned : kOther;
    const size_t action = random() % 16;
    if (action < 7) Write(copy, 1 + random() % 4);
    if (action == 7) log.NoteCut(copy, last[copy]);
    if (action == 8) log.Retain(copy, random() % 2 == 0);
    if (action == 9) hold ? hold.reset() : void(hold.emplace(log, copy));
    if (action == 10) Tidy();
    if (action == 11 && !Segments().empty()) {
      Must(log.Thin(std::stoull(Segments()[random() % Segments().size()])));
    }
    if (action < 12) continue;
    reached = std::max(reached, log.LoggedAfter(kScanned));
    Indexes seen;
    const bool at_end = Must(Step(reached, random() % 500, seen));
    for (const LogIndex index : seen) REQUIRE(index == ++reached);
    if (at_end) REQUIRE(reached == last[kScanned]);
    if (hold) REQUIRE_FALSE(hold->broken());
  }
}

}  // namespace
}  // namespace ridge
