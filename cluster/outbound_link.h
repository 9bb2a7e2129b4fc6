#pragma once

#include <memory>
#include <string>

#include "cluster/dialer.h"
#include "cluster/hello.h"
#include "protocol/link.h"

namespace ridge {

// What all the outbound links of one router or worker share. It outlives them.
struct Caller {
  Loop& loop;
  Dialer& dialer;
  NodeId node{};  // 0 for a router.
  uint64_t id = 0;
  std::shared_ptr<const ShardMap> map;
};

// A link to one endpoint, dialled when it is needed and again after it breaks.
class OutboundLink final : private Link::Handler {
 public:
  static constexpr Duration kRedialAfter{50};
  // A link with no welcome by then is dialled anew: the node may have moved.
  static constexpr Duration kWelcomeWithin{2000};

  class Handler {
   public:
    virtual ~Handler() = default;
    virtual void OnWelcome() {}
    // As in Link::Handler.
    virtual bool OnMessage(MessageType, std::string_view) { return false; }
    // What was sent may or may not have arrived.
    virtual void OnLost() = 0;
  };

  OutboundLink(const Caller& caller, Endpoint endpoint, Handler& handler)
      : caller_(caller), endpoint_(endpoint), handler_(handler) {}

  // The link, which may still be connecting, or null if it broke a moment ago.
  Link* Get() { return welcomed_ ? link_.get() : DialIfDue(); }
  bool welcomed() const { return welcomed_; }
  // Gives the link up, as if it had broken. Not from inside one of its callbacks.
  void Reset(std::string_view reason);
  // The caller has a new map. A link to a node that has started again is given up.
  void MapChanged();

 private:
  Link* DialIfDue();
  bool OnMessage(MessageType type, std::string_view body) override;
  void OnClosed(std::string_view reason) override;

  const Caller& caller_;
  Endpoint endpoint_;
  Handler& handler_;
  std::unique_ptr<Link> link_;
  bool welcomed_ = false;
  uint64_t dials_ = 0;
  uint64_t dialled_incarnation_ = 0;
  Instant redial_at_;
  std::string refusal_;  // The last one, so that it is logged once.
};

}  // namespace ridge
