#include "node/types/hyperloglog_sparse.h"

#include <algorithm>

#include "base/coding.h"

namespace ridge::hll {
namespace {

constexpr uint8_t kMaxSparseRank = 32;
constexpr size_t kMaxRankRun = 4;
constexpr size_t kMaxShortZeroRun = 64;

char RankRunCode(uint8_t rank, size_t length) {
  return static_cast<char>(0x80 | (rank - 1) << 2 | (length - 1));
}

void AppendRun(std::string& out, uint8_t rank, size_t length) {
  if (length == 0) return;
  if (rank > 0) return out.push_back(RankRunCode(rank, length));
  if (length > kMaxShortZeroRun) out.push_back(static_cast<char>(0x40 | (length - 1) >> 8));
  out.push_back(static_cast<char>(length - 1));
}

// The registers of eight one-byte runs, or nothing if one is longer.
std::optional<size_t> LengthOfEight(uint64_t codes) {
  constexpr uint64_t kEachByte = 0x0101010101010101;
  constexpr uint64_t kEvenBytes = 0x00ff00ff00ff00ff;
  const uint64_t ranked = codes >> 7 & kEachByte;
  if ((codes >> 6 & kEachByte & ~ranked) != 0) return std::nullopt;
  const uint64_t lengths = codes & (kEachByte * 0x3f - ranked * 0x3c);
  const uint64_t pairs = (lengths & kEvenBytes) + (lengths >> 8 & kEvenBytes);
  return (pairs * 0x0001000100010001 >> 48) + 8;
}

struct RunPlace {
  SparseRun run;
  size_t first = 0;  // Its first register.
  size_t at = kHeaderBytes;
  size_t previous_at = kHeaderBytes;
};

// The run has no bytes if the value ends before the register.
RunPlace FindRun(std::string_view value, size_t index) {
  RunPlace place;
  for (;;) {
    while (place.at + 8 <= value.size()) {
      const std::optional<size_t> length = LengthOfEight(LoadFixed<uint64_t>(&value[place.at]));
      if (!length || place.first + *length > index) break;
      place.first += *length;
      place.at += 8;
      place.previous_at = place.at - 1;
    }
    for (const size_t stop = place.at + 8; place.at < stop; place.at += place.run.bytes) {
      place.run = SparseRun::At(value, place.at);
      if (place.run.bytes == 0 || place.first + place.run.length > index) return place;
      place.first += place.run.length;
      place.previous_at = place.at;
    }
  }
}

// Joins neighbours of one rank. It looks as far as Redis does, so that the bytes are the same.
void JoinRuns(std::string& value, size_t at) {
  for (int step = 0; step < 5; ++step) {
    const SparseRun run = SparseRun::At(value, at);
    const SparseRun next = SparseRun::At(value, at + run.bytes);
    if (run.rank > 0 && run.rank == next.rank && run.length + next.length <= kMaxRankRun) {
      value.replace(at, 2, 1, RankRunCode(run.rank, run.length + next.length));
    } else {
      at += run.bytes;
    }
  }
}

}  // namespace

std::optional<Raised> RaiseSparse(std::string& value, Observation seen) {
  if (seen.rank > kMaxSparseRank) return std::nullopt;
  const auto [run, first, at, previous_at] = FindRun(value, seen.index);
  if (run.bytes == 0) return Raised::kCorrupt;
  if (run.rank >= seen.rank) return Raised::kNo;
  std::string split;
  AppendRun(split, run.rank, seen.index - first);
  AppendRun(split, seen.rank, 1);
  AppendRun(split, run.rank, first + run.length - 1 - seen.index);
  const size_t size = value.size() - run.bytes + split.size();
  if (size > std::max(value.size(), kMaxGrownSparseBytes)) return std::nullopt;
  value.replace(at, run.bytes, split);
  JoinRuns(value, previous_at);
  return Raised::kYes;
}

}  // namespace ridge::hll
