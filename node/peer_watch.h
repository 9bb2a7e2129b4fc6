#pragma once

#include <functional>
#include <map>
#include <memory>

#include "cluster/outbound_link.h"
#include "node/inbound_links.h"

namespace ridge {

// The nodes that do not answer, and since when.
using SilentNodes = std::map<NodeId, Instant>;

// Finds out which of the other nodes are alive. It has a loop and links of its own, so that a
// worker or a link that is merely busy is never taken for a dead node.
class PeerWatch final : private InboundLinks::Handler {
 public:
  static constexpr Duration kPulseEvery{100};
  // Counted in pulses and not in time, so that a pause of this process accuses nobody.
  static constexpr int kMaxUnanswered = 5;

  PeerWatch(Loop& loop, Dialer& dialer, NodeId self, const std::shared_ptr<const ShardMap>& map,
            std::function<void(const SilentNodes&)> on_change);

  void MapChanged(const std::shared_ptr<const ShardMap>& map);
  // A stream that another node's watch has dialled.
  void Accept(std::unique_ptr<Stream> stream) { inbound_.Accept(std::move(stream)); }

 private:
  struct Peer final : OutboundLink::Handler {
    Peer(PeerWatch& watch, NodeId id)
        : owner(watch), node(id), link(watch.caller_, {id, kWatchNumber}, *this) {}
    bool OnMessage(MessageType type, std::string_view) override;
    void OnLost() override { owner.Judge(node, /*silent=*/true); }

    PeerWatch& owner;
    NodeId node;
    OutboundLink link;
    int unanswered = 0;
  };

  void Pulse();
  void Judge(NodeId node, bool silent);

  bool OnMessage(Link& link, NodeId, MessageType type, std::string_view) override;
  void OnIncomplete(Link&, size_t) override {}
  void OnClosed(const Link&) override {}

  Caller caller_;
  const std::function<void(const SilentNodes&)> on_change_;
  InboundLinks inbound_;
  std::map<NodeId, Peer> peers_;
  SilentNodes silent_;
  std::unique_ptr<Subscription> ticker_;
};

}  // namespace ridge
