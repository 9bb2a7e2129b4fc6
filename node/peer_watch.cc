#include "node/peer_watch.h"

#include "base/logging.h"
#include "base/random.h"

namespace ridge {
namespace {

// After a partition, TCP may wait minutes before it sends again.
constexpr int kPulsesPerRedial = 10;

}  // namespace

PeerWatch::PeerWatch(Loop& loop, Dialer& dialer, NodeId self,
                     const std::shared_ptr<const ShardMap>& map,
                     std::function<void(const SilentNodes&)> on_change)
    : caller_{loop, dialer, self, RandomId()},
      on_change_(std::move(on_change)),
      inbound_(loop, map->cluster_id, self, *this),
      ticker_(loop.Every(kPulseEvery, [this] { Pulse(); })) {
  MapChanged(map);
}

void PeerWatch::MapChanged(const std::shared_ptr<const ShardMap>& map) {
  caller_.map = map;
  for (const NodeInfo& node : map->nodes) {
    if (node.id == caller_.node) continue;
    peers_.try_emplace(node.id, *this, node.id).first->second.link.MapChanged();
  }
}

void PeerWatch::Pulse() {
  for (auto& [node, peer] : peers_) {
    if (++peer.unanswered > kMaxUnanswered) Judge(node, /*silent=*/true);
    if (peer.unanswered % kPulsesPerRedial == 0) peer.link.Reset("it does not answer");
    if (Link* link = peer.link.Get()) link->Send(MessageType::kPulse, [](Buffer&) {});
  }
}

bool PeerWatch::OnMessage(Link& link, NodeId, MessageType type, std::string_view) {
  link.Send(MessageType::kPulse, [](Buffer&) {});
  return type == MessageType::kPulse;
}

bool PeerWatch::Peer::OnMessage(MessageType type, std::string_view) {
  unanswered = 0;
  owner.Judge(node, /*silent=*/false);
  return type == MessageType::kPulse;
}

void PeerWatch::Judge(NodeId node, bool silent) {
  if (silent ? !silent_.emplace(node, caller_.loop.clock().Now()).second : silent_.erase(node) == 0)
    return;
  Log(silent ? Severity::kWarning : Severity::kInfo, "node {} {}",
      caller_.map->FindNode(node)->name, silent ? "does not answer" : "answers");
  on_change_(silent_);
}

}  // namespace ridge
