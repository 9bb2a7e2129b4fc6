#include "node/keyspace/router_replies.h"

#include <algorithm>

namespace ridge {

void RouterReplies::Insert(Place place) {
  const auto at = std::ranges::lower_bound(places_, place.id, {}, &Place::id);
  if (at->id != place.id) places_.insert(at, place);
}

std::string_view RouterReplies::At(Place place) const {
  return Decoder(replies_.view().substr(place.offset - consumed_)).String();
}

std::optional<std::string_view> RouterReplies::Find(uint64_t id) const {
  const auto found = std::ranges::lower_bound(places_, id, {}, &Place::id);
  if (found == places_.end() || found->id != id) return std::nullopt;
  return At(*found);
}

void RouterReplies::RaiseFloor(uint64_t floor) {
  if (floor <= floor_) return;
  floor_ = floor;
  const auto first_kept = std::ranges::lower_bound(places_, floor, {}, &Place::id);
  if (first_kept == places_.end()) {
    places_ = std::vector<Place>();
    replies_ = Buffer();
    return;
  }
  // Judged by the size before the trim, which a steady load soon reaches again.
  if (places_.capacity() > 4 * places_.size()) {
    places_ = std::vector(first_kept, places_.end());
  } else {
    places_.erase(places_.begin(), first_kept);
  }
  const size_t size_before = replies_.size();
  const uint64_t first_offset = std::ranges::min(places_, {}, &Place::offset).offset;
  replies_.Consume(first_offset - consumed_);
  consumed_ = first_offset;
  constexpr size_t kMaxSpareBytes = size_t{64} << 10;
  replies_.Trim(std::min(4 * size_before, kMaxSpareBytes));
}

void RouterReplies::Forget() {
  if (!places_.empty()) RaiseFloor(places_.back().id + 1);
}

void RouterReplies::AppendTo(Buffer& out) const {
  AppendVarints(out, floor_, places_.size());
  uint64_t previous = floor_;
  for (const Place place : places_) {
    AppendVarints(out, place.id - previous);
    AppendString(out, At(place));
    previous = place.id;
  }
}

RouterReplies RouterReplies::Read(Decoder& in) {
  RouterReplies result;
  uint64_t id = result.floor_ = in.Varint();
  for (uint64_t left = in.Varint(); left > 0 && in.ok(); --left) {
    const uint64_t step = in.Varint();
    if (step >= UINT64_MAX - id || (step == 0 && !result.places_.empty())) in.Fail();
    id += step;
    const std::string_view reply = in.String();
    if (in.ok()) result.Add(id, reply);
  }
  return result;
}

}  // namespace ridge
