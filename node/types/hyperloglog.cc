#include "node/types/hyperloglog.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "base/coding.h"
#include "node/types/hyperloglog_sparse.h"

namespace ridge::hll {
namespace {

constexpr int kIndexBits = std::countr_zero(kRegisters);
constexpr int kMaxRank = 64 - kIndexBits + 1;

// How many registers have each rank.
using Histogram = std::array<uint32_t, 64>;

uint64_t MurmurHash64A(std::string_view bytes) {
  constexpr uint64_t kSeed = 0xadc83b19;
  constexpr uint64_t kMultiplier = 0xc6a4a7935bd1e995;
  const auto fold = [](uint64_t word) { return word ^ word >> 47; };
  uint64_t hash = kSeed ^ bytes.size() * kMultiplier;
  for (; bytes.size() >= 8; bytes.remove_prefix(8)) {
    hash ^= fold(LoadFixed<uint64_t>(bytes.data()) * kMultiplier) * kMultiplier;
    hash *= kMultiplier;
  }
  for (size_t i = 0; i < bytes.size(); ++i)
    hash ^= uint64_t{static_cast<uint8_t>(bytes[i])} << 8 * i;
  if (!bytes.empty()) hash *= kMultiplier;
  return fold(fold(hash) * kMultiplier);
}

// Eight dense registers fill six bytes. This moves them apart, to a byte each.
uint64_t UnpackEight(std::string_view value, size_t group) {
  // The two bytes before them are always there, and those after are not.
  uint64_t bits = LoadFixed<uint64_t>(value.data() + kHeaderBytes + 6 * group - 2) >> 16;
  bits = (bits & 0x0000000000ffffff) | (bits & 0x0000ffffff000000) << 8;
  bits = (bits & 0x00000fff00000fff) | (bits & 0x00fff00000fff000) << 4;
  return (bits & 0x003f003f003f003f) | (bits & 0x0fc00fc00fc00fc0) << 2;
}

void PackEight(std::string& value, size_t group, uint64_t ranks) {
  ranks = (ranks & 0x003f003f003f003f) | (ranks >> 2 & 0x0fc00fc00fc00fc0);
  ranks = (ranks & 0x00000fff00000fff) | (ranks >> 4 & 0x00fff00000fff000);
  ranks = (ranks & 0x0000000000ffffff) | (ranks >> 8 & 0x0000ffffff000000);
  std::memcpy(value.data() + kHeaderBytes + 6 * group, &ranks, 6);
}

// The two series of Ertl's estimator (arXiv:1702.01284), which stand in for the registers that are
// empty and those that are full. Each is summed until a term changes nothing.
double Sigma(double x) {
  if (x == 1) return INFINITY;
  for (double sum = x, weight = 1;; weight *= 2) {
    x *= x;
    const double next = sum + x * weight;
    if (next == sum) return sum;
    sum = next;
  }
}

double Tau(double x) {
  if (x == 0 || x == 1) return 0;
  for (double sum = 1 - x, weight = 0.5;; weight /= 2) {
    x = std::sqrt(x);
    const double next = sum - (1 - x) * (1 - x) * weight;
    if (next == sum) return sum / 3;
    sum = next;
  }
}

int64_t Estimate(const Histogram& histogram) {
  constexpr double kAlpha = 0.721347520444481703680;  // 1 / (2 ln 2)
  constexpr double kAll = kRegisters;
  double sum = kAll * Tau((kAll - histogram[kMaxRank]) / kAll);
  for (int rank = kMaxRank - 1; rank > 0; --rank) sum = (sum + histogram[rank]) / 2;
  sum += kAll * Sigma(histogram[0] / kAll);
  const double estimate = sum > 0 ? kAlpha * kAll * kAll / sum : INFINITY;
  // Only made-up registers get so far. This is what Valkey answers for them.
  return estimate < 0x1p63 ? std::llround(estimate) : INT64_MIN;
}

}  // namespace

Observation Observe(std::string_view element) {
  const uint64_t hash = MurmurHash64A(element);
  const int zeros = std::countr_zero(hash >> kIndexBits | uint64_t{1} << (kMaxRank - 1));
  return {hash % kRegisters, static_cast<uint8_t>(zeros + 1)};
}

bool HasValidHeader(std::string_view value) {
  if (value.size() < kHeaderBytes || !value.starts_with("HYLL")) return false;
  return IsDense(value) ? value.size() == kDenseBytes : value[kEncodingOffset] == 1;
}

std::optional<int64_t> CachedCount(std::string_view value) {
  const auto count = LoadFixed<int64_t>(value.data() + kCountOffset);
  return count < 0 ? std::nullopt : std::optional(count);
}

Patch MarkStale(std::string_view value) {
  return {kHeaderBytes - 1, 1, {static_cast<char>(value[kHeaderBytes - 1] | 0x80)}};
}

std::optional<int64_t> Count(std::string_view value) {
  if (IsDense(value)) {
    Union all;
    all.Add(value);
    return all.Count();
  }
  Histogram histogram{};
  const auto tally = [&](size_t, const SparseRun& run) { histogram[run.rank] += run.length; };
  if (!ForEachSparseRun(value, tally)) return std::nullopt;
  return Estimate(histogram);
}

std::optional<Patch> RaiseDense(std::string_view value, Observation seen) {
  const size_t offset = kHeaderBytes + seen.index * 6 / 8;
  const size_t shift = seen.index * 6 % 8;
  const size_t size = shift > 2 ? 2 : 1;
  // A register that lies in one byte reads it twice, which spares a branch that is hard to predict.
  const unsigned bits =
      static_cast<uint8_t>(value[offset]) | static_cast<uint8_t>(value[offset + size - 1]) << 8;
  const unsigned rank = bits >> shift & 0x3f;
  if (rank >= seen.rank) return std::nullopt;
  const unsigned raised = bits ^ (rank ^ seen.rank) << shift;
  return Patch{offset, size, {static_cast<char>(raised), static_cast<char>(raised >> 8)}};
}

Raised Raise(std::string& value, Observation seen) {
  if (!IsDense(value)) {
    if (const std::optional<Raised> raised = RaiseSparse(value, seen)) return *raised;
    Union all;
    if (!all.Add(value)) return Raised::kCorrupt;
    all.StoreDenseIn(value);
  }
  const std::optional<Patch> patch = RaiseDense(value, seen);
  if (!patch) return Raised::kNo;
  value.replace(patch->offset, patch->size, patch->bytes());
  return Raised::kYes;
}

bool Union::Add(std::string_view value) {
  if (!IsDense(value)) {
    return ForEachSparseRun(value, [&](size_t first, const SparseRun& run) {
      if (run.rank == 0) return;
      for (size_t i = first; i < first + run.length; ++i) ranks_[i] = std::max(ranks_[i], run.rank);
    });
  }
  any_dense_ = true;
  // In two passes, so that the second is vectorised.
  std::array<uint8_t, kRegisters> ranks;
  for (size_t group = 0; group < kRegisters / 8; ++group) {
    const uint64_t eight = UnpackEight(value, group);
    std::memcpy(&ranks[8 * group], &eight, 8);
  }
  for (size_t i = 0; i < kRegisters; ++i) ranks_[i] = std::max(ranks_[i], ranks[i]);
  return true;
}

int64_t Union::Count() const {
  // Neighbours often have one rank, and would wait for each other at a single counter.
  std::array<Histogram, 4> parts{};
  for (size_t i = 0; i < kRegisters; i += 4) {
#pragma GCC unroll 4
    for (size_t part = 0; part < 4; ++part) ++parts[part][ranks_[i + part]];
  }
  for (size_t rank = 0; rank < parts[0].size(); ++rank) {
    parts[0][rank] += parts[1][rank] + parts[2][rank] + parts[3][rank];
  }
  return Estimate(parts[0]);
}

void Union::StoreIn(std::string& value) const {
  if (any_dense_) return StoreDenseIn(value);
  for (size_t index = 0; index < kRegisters; ++index) {
    if (ranks_[index] > 0 && !RaiseSparse(value, {index, ranks_[index]})) {
      return StoreDenseIn(value);
    }
  }
}

void Union::StoreDenseIn(std::string& value) const {
  value.resize(kDenseBytes);
  value[kEncodingOffset] = 0;
  for (size_t group = 0; group < kRegisters / 8; ++group) {
    PackEight(value, group, LoadFixed<uint64_t>(reinterpret_cast<const char*>(&ranks_[8 * group])));
  }
}

}  // namespace ridge::hll
