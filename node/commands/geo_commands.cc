// Adding places, and reading them by name.

#include <array>
#include <optional>
#include <utility>
#include <vector>

#include "node/commands/families.h"
#include "node/commands/geo_words.h"
#include "node/commands/key_rules.h"
#include "node/types/geo_shape.h"
#include "node/types/sorted_set.h"

namespace ridge {
namespace {

void GeoAdd(Call& call) {
  GeoArgReader reader(call.args(), 2);
  bool only_new = false, only_present = false, counts_moves = false;
  for (;;) {
    if (reader.Accept("nx")) {
      only_new = true;
    } else if (reader.Accept("xx")) {
      only_present = true;
    } else if (reader.Accept("ch")) {
      counts_moves = true;
    } else {
      break;
    }
  }
  if (reader.done() || reader.rest().size() % 3 != 0 || (only_new && only_present)) {
    return call.Fail(kSyntaxError);
  }
  std::vector<std::pair<double, std::string_view>> given;
  while (!reader.done()) {
    const double score = ScoreOfPlace(reader.Point());
    given.emplace_back(score, reader.Word());
  }
  if (!reader.ok()) return call.Fail(reader.error());
  std::optional<SortedSet> places = OpenAs<SortedSet>(call, call.key());
  if (!places) return;
  int64_t counted = 0;
  for (const auto& place : given) {
    places->Update(place.second, [&](std::optional<double> old) -> std::optional<double> {
      if (old ? only_new : only_present) return std::nullopt;
      counted += !old || (counts_moves && *old != place.first);
      return place.first;
    });
  }
  call.reply().Integer(counted);
}

std::optional<GeoPoint> FindPlace(SortedSet& places, std::string_view member) {
  const std::optional<double> score = places.ScoreOf(member);
  return score ? std::optional(PlaceOfScore(*score)) : std::nullopt;
}

void ReplyForEachPlace(Call& call, void (*answer)(ReplyWriter&, std::optional<GeoPoint>)) {
  std::optional<SortedSet> places = OpenAs<SortedSet>(call, call.key());
  if (!places) return;
  const Args members = call.args().subspan(2);
  call.reply().Array(members.size());
  for (const std::string_view member : members) {
    answer(call.reply(), FindPlace(*places, member));
    if (!call.ReplyFits()) return;
  }
}

void GeoPos(Call& call) {
  ReplyForEachPlace(call, [](ReplyWriter& reply, std::optional<GeoPoint> point) {
    point ? ReplyWithPoint(reply, *point) : reply.NullArray();
  });
}

void GeoHash(Call& call) {
  ReplyForEachPlace(call, [](ReplyWriter& reply, std::optional<GeoPoint> point) {
    if (!point) return reply.Null();
    const auto text = GeohashText(*point);
    reply.Bulk({text.data(), text.size()});
  });
}

void GeoDist(Call& call) {
  GeoArgReader reader(call.args(), 4);
  if (reader.rest().size() > 1) return call.Fail(kSyntaxError);
  const double meters_per_unit = reader.done() ? 1 : reader.MetersPerUnit();
  if (!reader.ok()) return call.Fail(reader.error());
  std::optional<SortedSet> places = OpenAs<SortedSet>(call, call.key());
  if (!places) return;
  const std::optional<GeoPoint> from = FindPlace(*places, call.args()[2]);
  const std::optional<GeoPoint> to = FindPlace(*places, call.args()[3]);
  if (!from || !to) return call.reply().Null();
  ReplyWithDistance(call.reply(), MetersBetween(*from, *to) / meters_per_unit);
}

}  // namespace

std::span<const ShardBinding> GeoCommands() {
  static constexpr ShardBinding kBindings[] = {
      {"geoadd", GeoAdd},
      {"geopos", GeoPos},
      {"geohash", GeoHash},
      {"geodist", GeoDist},
  };
  return kBindings;
}

}  // namespace ridge
