#include "cluster/outbound_link.h"

#include "base/logging.h"

namespace ridge {

Link* OutboundLink::DialIfDue() {
  const Instant now = caller_.loop.clock().Now();
  const NodeInfo* node = caller_.map->FindNode(endpoint_.node);
  if (node == nullptr || now < redial_at_) return link_.get();
  redial_at_ = now + kWelcomeWithin;
  dialled_incarnation_ = node->incarnation;
  Link::Handler& handler = *this;
  link_ =
      std::make_unique<Link>(caller_.loop, caller_.dialer.Dial(*node, endpoint_.worker), handler);
  const Hello hello{.cluster_id = caller_.map->cluster_id,
                    .to = node->id,
                    .from = caller_.node,
                    .caller = caller_.id,
                    .dial = ++dials_};
  link_->Send(MessageType::kHello, [&](Buffer& out) { hello.AppendTo(out); });
  return link_.get();
}

void OutboundLink::Reset(std::string_view reason) {
  if (link_) OnClosed(reason);
}

void OutboundLink::MapChanged() {
  const NodeInfo* node = caller_.map->FindNode(endpoint_.node);
  if (node == nullptr || node->incarnation == dialled_incarnation_) return;
  Reset("it has started again");
  redial_at_ = {};
}

bool OutboundLink::OnMessage(MessageType type, std::string_view body) {
  if (welcomed_) return handler_.OnMessage(type, body);
  if (type == MessageType::kRefusal && std::exchange(refusal_, body) != body) {
    Log(Severity::kError, "a peer refuses to talk: {}", body);
  }
  if (type != MessageType::kWelcome) return false;
  welcomed_ = true;
  refusal_.clear();
  handler_.OnWelcome();
  return true;
}

void OutboundLink::OnClosed(std::string_view reason) {
  const NodeInfo* node = caller_.map->FindNode(endpoint_.node);
  if (std::exchange(welcomed_, false) && node != nullptr) {
    Log(Severity::kWarning, "lost the link to node {}, worker {}: {}", node->name, endpoint_.worker,
        reason);
  }
  link_.reset();
  redial_at_ = caller_.loop.clock().Now() + kRedialAfter;
  handler_.OnLost();
}

}  // namespace ridge
