#include "node/types/geohash.h"

#include <algorithm>
#include <string_view>

namespace ridge {
namespace {

// The mask at n keeps every other run of 2^n bits.
constexpr std::array<uint64_t, 6> kAlternateRuns{0x5555555555555555, 0x3333333333333333,
                                                 0x0f0f0f0f0f0f0f0f, 0x00ff00ff00ff00ff,
                                                 0x0000ffff0000ffff, 0x00000000ffffffff};

uint64_t ToEvenBits(uint64_t bits) {
  for (int run = 4; run >= 0; --run) bits = (bits | bits << (1 << run)) & kAlternateRuns[run];
  return bits;
}

uint64_t FromEvenBits(uint64_t bits) {
  for (int run = 0; run <= 4; ++run) {
    bits &= kAlternateRuns[run];
    bits |= bits >> (1 << run);
  }
  return bits & kAlternateRuns.back();
}

uint64_t Interleaved(const GeoCell& cell) {
  return ToEvenBits(cell.column) << 1 | ToEvenBits(cell.row);
}

double FirstScoreIn(uint64_t interleaved, int level) {
  return static_cast<double>(interleaved << 2 * (GeoAxis::kFinestLevel - level));
}

// ZADD can give a place any score. These are the bits that Valkey gets from it on x86-64.
uint64_t GridBitsOf(double score) {
  if (score >= 0x1p64) return 0;
  return score >= 0 ? static_cast<uint64_t>(score)
                    : static_cast<uint64_t>(static_cast<int64_t>(std::max(score, -0x1p63)));
}

double MiddleOfStripe(GeoAxis axis, uint64_t stripe) {
  const double start = axis.StartOf(stripe, GeoAxis::kFinestLevel);
  return std::min((start + axis.StartOf(stripe + 1, GeoAxis::kFinestLevel)) / 2, axis.limit);
}

}  // namespace

uint64_t GeoAxis::StripeOf(double degrees, int level) const {
  const double share = (std::clamp(degrees, -limit, limit) + limit) / (2 * limit);
  return static_cast<uint64_t>(share * (1 << level));
}

double GeoAxis::StartOf(uint64_t stripe, int level) const {
  return static_cast<double>(stripe) / (1 << level) * (2 * limit) - limit;
}

GeoCell GeoCell::Of(GeoPoint point, int level) {
  return {kLongitudes.StripeOf(point.longitude, level), kLatitudes.StripeOf(point.latitude, level),
          level};
}

GeoCell GeoCell::Neighbour(int east, int north) const {
  const auto moved = [this](uint64_t stripe, int by) {
    return by == 0 ? stripe : (stripe + by) % (uint64_t{1} << level);
  };
  return {moved(column, east), moved(row, north), level};
}

double GeoCell::first_score() const { return FirstScoreIn(Interleaved(*this), level); }

double GeoCell::end_score() const { return FirstScoreIn(Interleaved(*this) + 1, level); }

double ScoreOfPlace(GeoPoint point) {
  return GeoCell::Of(point, GeoAxis::kFinestLevel).first_score();
}

GeoPoint PlaceOfScore(double score) {
  const uint64_t bits = GridBitsOf(score);
  return {MiddleOfStripe(kLongitudes, FromEvenBits(bits >> 1)),
          MiddleOfStripe(kLatitudes, FromEvenBits(bits))};
}

std::array<char, 11> GeohashText(GeoPoint point) {
  constexpr std::string_view kDigits = "0123456789bcdefghjkmnpqrstuvwxyz";
  constexpr int kLevel = GeoAxis::kFinestLevel, kDigitBits = 5;
  const uint64_t bits = Interleaved({kLongitudes.StripeOf(point.longitude, kLevel),
                                     GeoAxis{90}.StripeOf(point.latitude, kLevel)});
  std::array<char, 11> text;
  text.back() = '0';  // The bits do not fill it.
  for (size_t at = 0; at + 1 < text.size(); ++at) {
    text[at] = kDigits[(bits >> (size_t{2} * kLevel - (at + 1) * kDigitBits)) % kDigits.size()];
  }
  return text;
}

}  // namespace ridge
