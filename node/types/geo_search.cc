#include "node/types/geo_search.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>
#include <vector>

namespace ridge {
namespace {

constexpr uint64_t kMaxCoveringCells = 64;

double MetersToFarCorner(const GeoShape& shape) {
  if (shape.kind == GeoShape::Kind::kCircle) return shape.half_width;
  if (shape.kind == GeoShape::Kind::kBox) return std::hypot(shape.half_width, shape.half_height);
  const GeoBounds bounds = shape.Bounds();
  double farthest = 0;
  for (const double longitude : {bounds.west, bounds.east}) {
    for (const double latitude : {bounds.south, bounds.north}) {
      farthest = std::max(farthest, MetersBetween(shape.center, {longitude, latitude}));
    }
  }
  return farthest;
}

// What Redis takes for the bounds. Near a pole they are too narrow.
GeoBounds EstimatedBounds(const GeoShape& shape) {
  if (shape.kind == GeoShape::Kind::kPolygon) return shape.Bounds();
  const auto [longitude, latitude] = shape.center;
  const double up = ToDegrees(shape.half_height / kEarthRadiusMeters);
  const double sideways = ToDegrees(shape.half_width / kEarthRadiusMeters /
                                    std::cos(ToRadians(std::abs(latitude) + up)));
  return {longitude - sideways, longitude + sideways, latitude - up, latitude + up};
}

// The grid that Redis searches, on which the center's cell and its neighbours nearly always do.
int UsualGridLevel(const GeoShape& shape) {
  constexpr double kHalfMapMeters = 20037726.37;
  const double reach = MetersToFarCorner(shape), latitude = std::abs(shape.center.latitude);
  int level = -1 - (latitude > 66) - (latitude > 80);
  for (int doublings = 0; level < GeoAxis::kFinestLevel; ++doublings, ++level) {
    if (std::ldexp(reach, doublings) >= kHalfMapMeters) break;
  }
  if (level <= 1) return 1;
  const GeoCell middle = GeoCell::Of(shape.center, level);
  const GeoCell low = middle.Neighbour(-1, -1), high = middle.Neighbour(1, 1);
  const GeoBounds bounds = EstimatedBounds(shape);
  const bool falls_short = kLongitudes.StartOf(low.column, level) > bounds.west ||
                           kLongitudes.StartOf(high.column + 1, level) < bounds.east ||
                           kLatitudes.StartOf(low.row, level) > bounds.south ||
                           kLatitudes.StartOf(high.row + 1, level) < bounds.north;
  return falls_short ? level - 1 : level;
}

// None if there would be too many.
std::vector<GeoCell> CellsWithin(const GeoBounds& bounds, int level) {
  std::vector<GeoCell> cells;
  for (const double turn : {0.0, -360.0, 360.0}) {
    const double west = bounds.west + turn, east = bounds.east + turn;
    if (east < -kLongitudes.limit || west > kLongitudes.limit) continue;
    const GeoCell low = GeoCell::Of({west, bounds.south}, level);
    const GeoCell high = GeoCell::Of({east, bounds.north}, level);
    for (GeoCell cell = low; cell.column <= high.column; ++cell.column) {
      for (cell.row = low.row; cell.row <= high.row; ++cell.row) {
        if (std::ranges::find(cells, cell) == cells.end()) cells.push_back(cell);
        if (cells.size() > kMaxCoveringCells) return {};
      }
    }
  }
  return cells;
}

std::vector<GeoCell> CoveringCells(const GeoShape& shape) {
  const GeoBounds bounds = shape.Bounds();
  std::vector<GeoCell> cells;
  for (int level = UsualGridLevel(shape); cells.empty(); --level)
    cells = CellsWithin(bounds, level);

  constexpr std::array<std::pair<int, int>, 9> kEastAndNorth{
      {{0, 0}, {0, 1}, {0, -1}, {1, 0}, {-1, 0}, {1, 1}, {-1, 1}, {1, -1}, {-1, -1}}};
  const GeoCell middle = GeoCell::Of(shape.center, cells.front().level);
  auto unordered = cells.begin();
  for (const auto& [east, north] : kEastAndNorth) {
    const auto cell = std::find(unordered, cells.end(), middle.Neighbour(east, north));
    if (cell != cells.end()) std::iter_swap(unordered++, cell);
  }
  return cells;
}

}  // namespace

void ForEachPlaceIn(SortedSet& places, const GeoShape& shape, PlaceVisit visit) {
  std::vector<Ranks> stretches;
  for (const GeoCell& cell : CoveringCells(shape)) {
    stretches.push_back({places.CountBelow(cell.first_score(), /*inclusive=*/false),
                         places.CountBelow(cell.end_score(), /*inclusive=*/false)});
  }
  // The ranks are then wrong, and would load pages that are not needed.
  if (places.tree().doomed()) return;
  bool going = true;
  for (const Ranks& ranks : stretches) {
    places.ForEach(ranks, Order::kRising, [&](std::string_view member, double score) {
      const std::optional<double> meters = shape.MetersTo(PlaceOfScore(score));
      if (meters) going = visit(member, score, *meters);
      return going;
    });
    if (!going) return;
  }
}

}  // namespace ridge
