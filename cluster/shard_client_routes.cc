// The part of a ShardClient that follows the map, and tells each shard which replies it may drop.

#include <absl/container/flat_hash_map.h>

#include <algorithm>

#include "cluster/shard_client.h"

namespace ridge {
namespace {

// A new primary refuses requests until its first commit. For a while, they are retried more often.
constexpr Duration kHurryEvery{2};
constexpr Duration kHurryFor{200};

bool IsIn(const ShardMap& map, Endpoint endpoint) {
  const NodeInfo* node = map.FindNode(endpoint.node);
  return node != nullptr && endpoint.worker < node->workers;
}

}  // namespace

void ShardClient::MapChanged(std::shared_ptr<const ShardMap> map) {
  // A batch is routed by one map.
  for (const auto& [endpoint, channel] : channels_) channel->Flush();
  const bool new_primaries = caller_.map && caller_.map->last_epoch != map->last_epoch;
  caller_.map = std::move(map);
  OpenChannels();
  Reroute();
  for (auto each = channels_.begin(); each != channels_.end();) {
    if (IsIn(*caller_.map, each->first)) {
      each->second->MapChanged([this](Slot slot) { return routes_[ShardNumberOf(slot)].epoch; });
      ++each;
    } else {
      each->second->Close();
      each = channels_.erase(each);
    }
  }
  // Every worker may answer at once.
  limits_.shared = std::max(kSmallReplyBytes, memory_.transit_limit() / channels_.size());
  retry_.Request();
  if (!new_primaries) return;
  EndPostponements();
  hurry_until_ = caller_.loop.clock().Now() + kHurryFor;
  if (!hurry_) hurry_ = caller_.loop.Every(kHurryEvery, [this] { RetrySoon(); });
}

void ShardClient::OpenChannels() {
  WorkerChannel::Owner& owner = *this;
  for (const NodeInfo& node : caller_.map->nodes) {
    for (Endpoint endpoint{node.id, 0}; endpoint.worker < node.workers; ++endpoint.worker) {
      std::unique_ptr<WorkerChannel>& channel = channels_[endpoint];
      if (!channel) channel = std::make_unique<WorkerChannel>(caller_, endpoint, limits_, owner);
    }
  }
}

void ShardClient::Reroute() {
  const ShardMap& map = *caller_.map;
  std::vector<ShardRoute> routes;
  for (const ShardConfig& shard : map.shards) {
    ShardRoute& route = routes.emplace_back();
    if (!routes_.empty()) route = routes_[ShardNumberOf(shard.slots.first)];
    route.primary = channels_.at(map.EndpointOf(shard, shard.primary())).get();
    if (std::exchange(route.epoch, shard.epoch) != shard.epoch) route.confirmed = 0;
  }
  routes_ = std::move(routes);
  slots_ = SlotIndex(map);
}

void ShardClient::OnChannelLost(const WorkerChannel& channel) {
  for (ShardRoute& route : routes_) {
    if (route.primary == &channel) route.confirmed = 0;
  }
  EndPostponements();
}

// Floors are per shard, so that a stuck one holds back no other's replies.
void ShardClient::Confirm() {
  if (std::ranges::none_of(routes_, &ShardRoute::CanConfirm)) return;
  std::vector<uint64_t> floors(routes_.size(), last_id_ + 1);
  const auto lower = [&](RequestHeader header) {
    uint64_t& floor = floors[ShardNumberOf(header.slot)];
    floor = std::min(floor, header.id);
  };
  for (const auto& [endpoint, channel] : channels_) {
    channel->Flush();
    channel->ForEachKept(lower);
  }
  for (const Waiting& each : waiting_) {
    if (each.in_doubt()) lower(each.header);
  }
  absl::flat_hash_map<const WorkerChannel*, Buffer> risen;
  for (size_t number = 0; number < routes_.size(); ++number) {
    ShardRoute& route = routes_[number];
    if (!route.CanConfirm() || floors[number] <= route.confirmed) continue;
    route.confirmed = floors[number];
    AppendVarints(risen[route.primary], caller_.map->shards[number].slots.first, route.confirmed);
  }
  for (const auto& [endpoint, channel] : channels_) {
    const auto found = risen.find(channel.get());
    if (found != risen.end()) channel->Confirm(found->second.view());
  }
}

}  // namespace ridge
