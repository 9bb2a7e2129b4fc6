#pragma once

#include <list>
#include <memory>
#include <optional>
#include <string>

#include "cluster/hello.h"
#include "protocol/link.h"

namespace ridge {

// The links that routers and other workers have dialled to one worker. It checks each one's hello
// before anything else is heard from it.
class InboundLinks {
 public:
  class Handler {
   public:
    virtual ~Handler() = default;
    // As in Link::Handler. `from` is 0 for a router.
    virtual bool OnMessage(Link& link, NodeId from, MessageType type, std::string_view body) = 0;
    virtual void OnIncomplete(Link& link, size_t bytes) = 0;
    virtual void OnClosed(const Link& link) = 0;
  };

  InboundLinks(Loop& loop, uint64_t cluster_id, NodeId self, Handler& handler)
      : loop_(loop), cluster_id_(cluster_id), self_(self), handler_(handler) {}

  void Accept(std::unique_ptr<Stream> stream) { guests_.emplace_back(*this, std::move(stream)); }

 private:
  struct Guest final : Link::Handler {
    Guest(InboundLinks& links, std::unique_ptr<Stream> stream)
        : owner(links), link(links.loop_, std::move(stream), *this) {}
    bool OnMessage(MessageType type, std::string_view body) override;
    void OnIncomplete(size_t bytes) override { owner.handler_.OnIncomplete(link, bytes); }
    void OnClosed(std::string_view) override { owner.Drop(*this); }

    InboundLinks& owner;
    Link link;
    std::optional<Hello> hello;
  };

  bool Greet(Guest& guest, std::string_view body);
  std::string ObjectionTo(const Hello& hello) const;
  void Drop(const Guest& guest);

  Loop& loop_;
  const uint64_t cluster_id_;
  const NodeId self_;
  Handler& handler_;
  std::list<Guest> guests_;
};

}  // namespace ridge
