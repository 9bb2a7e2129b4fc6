#include "node/inbound_links.h"

#include <fmt/core.h>

#include <algorithm>

namespace ridge {

bool InboundLinks::Guest::OnMessage(MessageType type, std::string_view body) {
  if (hello) return owner.handler_.OnMessage(link, hello->from, type, body);
  return type == MessageType::kHello && owner.Greet(*this, body);
}

std::string InboundLinks::ObjectionTo(const Hello& hello) const {
  if (hello.version != Hello::kVersion) {
    return fmt::format(
        "it speaks peer protocol {}, not {}; run one release on all nodes and proxies",
        Hello::kVersion, hello.version);
  }
  if (hello.cluster_id != cluster_id_) {
    return fmt::format("it belongs to cluster {:x}, not {:x}; check --map and --peer-port",
                       cluster_id_, hello.cluster_id);
  }
  if (hello.to != self_) return "it is not the node that the map has at its address";
  return "";
}

bool InboundLinks::Greet(Guest& guest, std::string_view body) {
  Decoder in(body);
  const Hello hello = Hello::Read(in);
  if (const std::string objection = ObjectionTo(hello); !objection.empty() || !in.ok()) {
    guest.link.Send(MessageType::kRefusal, [&](Buffer& out) { out.Append(objection); });
    return false;
  }
  const auto earlier = std::ranges::find_if(
      guests_, [&](const Guest& each) { return each.hello && each.hello->caller == hello.caller; });
  if (earlier != guests_.end() && earlier->hello->dial > hello.dial) return false;
  if (earlier != guests_.end()) Drop(*earlier);
  guest.hello = hello;
  guest.link.Send(MessageType::kWelcome, [](Buffer&) {});
  return true;
}

void InboundLinks::Drop(const Guest& guest) {
  handler_.OnClosed(guest.link);
  guests_.remove_if([&](const Guest& each) { return &each == &guest; });
}

}  // namespace ridge
