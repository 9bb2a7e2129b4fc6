#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "base/coding.h"

namespace ridge {

// The replies that one shard keeps for one router, by the ids of their requests.
class RouterReplies {
 public:
  // Nothing is kept below it, and nothing is known of the requests there.
  uint64_t floor() const { return floor_; }
  size_t bytes() const { return replies_.size() + places_.size() * sizeof(Place); }

  // `id` is not below the floor.
  void Add(uint64_t id, std::string_view reply) {
    const Place place{id, consumed_ + replies_.size()};
    places_.empty() || places_.back().id < id ? places_.push_back(place) : Insert(place);
    AppendString(replies_, reply);
  }
  // The result is valid until the next change.
  std::optional<std::string_view> Find(uint64_t id) const;
  void RaiseFloor(uint64_t floor);
  // Raises the floor above every reply.
  void Forget();

  // floor:varint count:varint (id_step:varint reply:string)*, each step from the id before, and
  // the first from the floor.
  void AppendTo(Buffer& out) const;
  // Malformed bytes fail `in`.
  static RouterReplies Read(Decoder& in);

 private:
  struct Place {
    uint64_t id;
    uint64_t offset;  // Counts the bytes that `replies_` has given up, too.
  };

  void Insert(Place place);
  std::string_view At(Place place) const;

  uint64_t floor_ = 0;
  std::vector<Place> places_;  // By rising id.
  Buffer replies_;             // In the order they came, which a cold key makes another.
  uint64_t consumed_ = 0;
};

}  // namespace ridge
