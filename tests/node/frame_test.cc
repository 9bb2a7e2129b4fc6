#include "node/log/frame.h"

#include <algorithm>
#include <catch2/catch.hpp>
#include <random>
#include <vector>

#include "node/log/segment_reader.h"
#include "tests/support/fake_disk.h"
#include "tests/support/status_checks.h"

namespace ridge {
namespace {

constexpr SegmentId kSegment{.disk_id = 77, .number = 5};
constexpr size_t kVersionAt = 4;

using Effects = std::vector<std::string>;

std::string Noise(size_t size) {
  std::string bytes(size, '\0');
  std::ranges::generate(bytes, [random = std::mt19937(size)]() mutable { return random() | 1; });
  return bytes;
}

// A frame for each entry.
std::string Segment(const Effects& entries, SegmentId id = kSegment) {
  std::string bytes;
  FrameBuilder builder;
  for (size_t at = 0; at < entries.size(); ++at) {
    Buffer payload;
    AppendLogRecord(payload, CopyId{9}, {{Epoch{3}, at + 1}, Epoch{2}, at, 1234, entries[at]});
    builder.Fill(payload.view());
    bytes += builder.Finish(id, bytes.size());
  }
  return bytes;
}

struct Reading {
  explicit Reading(std::string_view bytes, Extent extent = {}) {
    static FakeDisk disk;
    Must(ReplaceFile(disk, "/segment", bytes));
    end = SegmentReader(disk).Read(
        "/segment", kSegment, extent, [&](CopyId copy, const Entry& entry) {
          const LogIndex before = effects.size();
          effects.emplace_back(entry.effects);
          const bool as_written = copy == CopyId{9} && entry.time == 1234 &&
                                  entry.committed == before &&
                                  entry.position == LogPosition{Epoch{3}, before + 1} &&
                                  entry.previous_epoch == Epoch{2};
          return as_written ? absl::OkStatus() : absl::InternalError("an entry has changed");
        });
  }

  Effects effects;
  absl::StatusOr<SegmentEnd> end;
};

// Where the padding of a frame begins, given that it holds Noise.
size_t UsedBytes(const std::string& frame) { return frame.find_last_not_of('\0') + 1; }

TEST_CASE("frames of every kind read back as written") {
  const bool finished = GENERATE(false, true);
  Effects entries = {"", "small", Noise(300'000), std::string(200'000, 'z')};
  for (size_t size = kBlockBytes - 55; size < kBlockBytes - 45; ++size)
    entries.push_back(Noise(size));
  const std::string bytes = Segment(entries);
  const Reading read(bytes + std::string(2 * kBlockBytes, '\0'),
                     {.end = bytes.size(), .finished = finished});
  CHECK(Must(read.end).offset == bytes.size());
  CHECK((read.effects == entries));
}

TEST_CASE("a large frame is compressed, and charged for the time its replay takes") {
  const std::string bytes = Segment({std::string(400'000, 'z')});
  CHECK(bytes.size() == kBlockBytes);
  CHECK(Must(Reading(bytes).end).charge >= 100'000);
}

TEST_CASE("a last frame that is torn anywhere is cut") {
  const std::string whole = Segment({"kept", Noise(5000)});
  const size_t used = UsedBytes(whole);
  for (size_t torn_at = kBlockBytes; torn_at < used;
       torn_at += torn_at < kBlockBytes + 64 ? 1 : 7) {
    CAPTURE(torn_at);
    const std::string front = whole.substr(0, torn_at);
    const std::string unwritten(whole.size() - torn_at, '\0');
    std::string holed = whole;
    holed[torn_at] ^= 1;
    for (const std::string& bytes : {front, front + unwritten, holed}) {
      const Reading read(bytes);
      REQUIRE((Must(read.end).offset == kBlockBytes && read.effects == Effects{"kept"}));
    }
  }
}

TEST_CASE("any changed byte of a frame that has a successor is data loss") {
  const std::string first = GENERATE(Noise(5000), std::string(100'000, 'z') + Noise(100));
  const std::string whole = Segment({first, "next"});
  const size_t used = UsedBytes(Segment({first}));
  for (size_t at = 0; at < used; ++at) {
    CAPTURE(at);
    std::string bytes = whole;
    bytes[at] ^= static_cast<char>(1 << at % 8);
    const Reading read(bytes);
    REQUIRE((absl::IsDataLoss(read.end.status()) && read.effects.empty()));
  }
}

TEST_CASE("frames that fall short of the recorded end are data loss") {
  const std::string whole = Segment({"a", "b", "c"});
  const Extent extent{.end = whole.size(), .finished = GENERATE(false, true)};
  std::string bytes = whole.substr(0, GENERATE(0U, 1U, 2U) * kBlockBytes);
  if (GENERATE(false, true)) bytes.resize(whole.size());
  CHECK(absl::IsDataLoss(Reading(bytes, extent).end.status()));
}

TEST_CASE("what follows a finished segment's end is ignored") {
  const Reading read(Segment({"a", "failed"}), {.end = kBlockBytes, .finished = true});
  CHECK(Must(read.end).offset == kBlockBytes);
  CHECK(read.effects == Effects{"a"});
}

TEST_CASE("frames left in a reused file are ignored") {
  const SegmentId earlier = GENERATE(SegmentId{77, 4}, SegmentId{78, 5});
  const std::string stale = Segment({"a", "b", "c"}, earlier);
  CHECK(Must(Reading(stale).end).offset == 0);
  const Reading read(Segment({"new"}) + stale.substr(kBlockBytes));
  CHECK(Must(read.end).offset == kBlockBytes);
  CHECK(read.effects == Effects{"new"});
}

TEST_CASE("a frame of a newer format is refused by its version") {
  FrameBuilder builder;
  builder.Fill("");
  // The builder's memory is writable, and finishing again checksums the changed header.
  const_cast<char&>(builder.Finish(kSegment, 0)[kVersionAt]) = 9;
  CHECK_THAT(ErrorOf(Reading(builder.Finish(kSegment, 0)).end),
             Catch::Contains("log format 9") && Catch::Contains("use a newer Ridge"));
}

}  // namespace
}  // namespace ridge
