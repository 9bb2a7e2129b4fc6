#include "node/check/check_stream.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/hash.h"
#include "node/types/composed_key.h"
#include "node/types/stream_group.h"

namespace ridge {
namespace {

uint64_t HashOfOwned(uint64_t group, uint64_t consumer, uint64_t hash) {
  return Hash(BytesOf(std::array{group, consumer}), hash);
}

}  // namespace

void StreamCheck::Add(const TreeEntry& entry, HashRest hash) {
  const std::string_view bytes = entry.key.bytes;
  ComposedKeyReader key(bytes);
  Decoder value(entry.value.bytes);
  const auto hash_of_rest = [&] { return hash(entry.key, bytes.size() - key.rest().size()); };
  switch (Decoder(bytes).Fixed<char>()) {
    case StreamTree::kConsumers: {
      const uint64_t group = key.Number();
      consumer_balance_ += HashOfOwned(group, value.Fixed<StreamConsumer>().number, hash_of_rest());
      break;
    }
    case StreamTree::kGroups:
      Declare({value.Fixed<StreamGroup::Stored>().number, 0});
      break;
    case StreamTree::kNames: {
      const uint64_t group = key.Number(), consumer = key.Number();
      consumer_balance_ -= HashOfOwned(group, consumer, hash(entry.value, 0));
      ReferTo({group, 0});
      Declare({group, consumer});
      break;
    }
    case StreamTree::kOwned: {
      const uint64_t group = key.Number(), consumer = key.Number();
      pending_balance_ += HashOfOwned(group, consumer, hash_of_rest());
      ReferTo({group, consumer});
      break;
    }
    case StreamTree::kPending: {
      const uint64_t group = key.Number();
      pending_balance_ -=
          HashOfOwned(group, value.Fixed<StreamDelivery>().consumer, hash_of_rest());
      break;
    }
    case StreamTree::kEntries:
      ++length_;
      last_id_ = StreamIdEnding(bytes);
      break;
    default:
      has_stranger_ = true;
  }
}

void StreamCheck::Declare(Owner owner) {
  last_number_ = std::max({last_number_, owner.first, owner.second});
  if (owners_.size() <= kMostOwners) owners_.insert(owner);
}

void StreamCheck::ReferTo(Owner owner) {
  if (owners_.size() <= kMostOwners && !owners_.contains(owner)) has_orphan_ = true;
}

std::string StreamCheck::Fault(const Value& stream) const {
  const auto state = Decoder(TreePage(stream.bytes).head().meta).Fixed<StreamTree::State>();
  if (has_stranger_) return "has an entry that is in none of a stream's indexes";
  if (length_ != state.length) {
    return fmt::format("has {} stream entries, but counts {}", length_, state.length);
  }
  if (last_id_ > state.last_id) return "has an entry above its last ID";
  if (last_number_ > state.last_number) return "has a group or consumer that it has not numbered";
  if (consumer_balance_ != 0) return "has indexes of consumers that disagree";
  if (pending_balance_ != 0) return "has indexes of pending entries that disagree";
  return has_orphan_ ? "has a consumer with no group, or a pending entry with no consumer" : "";
}

}  // namespace ridge
