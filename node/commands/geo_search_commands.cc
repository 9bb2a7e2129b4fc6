// Finding the places inside a shape.

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "node/commands/families.h"
#include "node/commands/geo_query.h"
#include "node/commands/geo_words.h"
#include "node/commands/key_rules.h"
#include "node/commands/scored_members.h"
#include "node/types/geo_search.h"

namespace ridge {
namespace {

struct FoundPlace {
  std::string member;
  double score = 0;
  double meters = 0;
  uint64_t arrival = 0;  // It decides between equal distances.
};

// Holds no more than the query's count at a time. Gives nothing if the command is refused.
std::optional<std::vector<FoundPlace>> GatherPlaces(Call& call, SortedSet& places,
                                                    const GeoQuery& query) {
  const double sign = query.order == Order::kFalling ? -1 : 1;
  const auto position = [sign](const FoundPlace& place) {
    return std::pair(sign * place.meters, place.arrival);
  };
  std::vector<FoundPlace> found;
  uint64_t arrivals = 0;
  bool fits = true;
  ForEachPlaceIn(places, query.shape, [&](std::string_view member, double score, double meters) {
    if (++arrivals <= query.count) {
      fits = call.Hold(member.size());
      found.push_back({std::string(member), score, meters, arrivals});
      if (arrivals < query.count) return fits;
      if (query.any) return false;
      std::ranges::make_heap(found, {}, position);
    } else if (sign * meters < sign * found.front().meters) {
      std::ranges::pop_heap(found, {}, position);
      FoundPlace& worst = found.back();
      if (member.size() > worst.member.capacity()) fits = call.Hold(member.size());
      worst.member = member;
      worst = {std::move(worst.member), score, meters, arrivals};
      std::ranges::push_heap(found, {}, position);
    }
    return fits;
  });
  if (!fits) return std::nullopt;
  if (query.order) std::ranges::sort(found, {}, position);
  return found;
}

void ReplyWithPlaces(Call& call, const GeoQuery& query, const std::vector<FoundPlace>& found) {
  ReplyWriter& reply = call.reply();
  reply.Array(found.size());
  for (const FoundPlace& place : found) {
    if (query.details() > 0) reply.Array(1 + query.details());
    if (!call.Bulk(place.member)) return;
    if (query.with_distance) ReplyWithDistance(reply, place.meters / query.meters_per_unit);
    if (query.with_hash) reply.Integer(static_cast<int64_t>(place.score));
    if (query.with_point) ReplyWithPoint(reply, PlaceOfScore(place.score));
  }
}

void StorePlaces(Call& call, const GeoQuery& query, std::vector<FoundPlace> found) {
  std::vector<ScoredMember> members;
  members.reserve(found.size());
  for (FoundPlace& place : found) {
    members.push_back({std::move(place.member),
                       query.stores_distance ? place.meters / query.meters_per_unit : place.score});
  }
  StoreSortedSet(call, *query.destination, members);
}

template <GeoQuery::Form Form>
void SearchPlaces(Call& call) {
  const std::string_view source = call.args()[Form == GeoQuery::Form::kSearchStore ? 2 : 1];
  std::optional<SortedSet> places = OpenAs<SortedSet>(call, source);
  if (!places) return;
  const std::optional<GeoQuery> query = GeoQuery::Read(call, Form, *places);
  if (!query) return;
  std::optional<std::vector<FoundPlace>> found = GatherPlaces(call, *places, *query);
  if (!found) return;
  query->destination ? StorePlaces(call, *query, *std::move(found))
                     : ReplyWithPlaces(call, *query, *found);
}

}  // namespace

std::span<const ShardBinding> GeoSearchCommands() {
  using Form = GeoQuery::Form;
  static constexpr ShardBinding kBindings[] = {
      {"geosearch", SearchPlaces<Form::kSearch>},
      {"geosearchstore", SearchPlaces<Form::kSearchStore>},
      {"georadius", SearchPlaces<Form::kRadius>},
      {"georadius_ro", SearchPlaces<Form::kRadius>},
      {"georadiusbymember", SearchPlaces<Form::kRadiusByMember>},
      {"georadiusbymember_ro", SearchPlaces<Form::kRadiusByMember>},
  };
  return kBindings;
}

}  // namespace ridge
