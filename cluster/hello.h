#pragma once

#include "base/coding.h"
#include "cluster/shard_map.h"

namespace ridge {

// The body of a link's first message. `version` comes first in every version of the protocol.
struct Hello {
  static constexpr uint64_t kVersion = 1;

  uint64_t version = kVersion;
  uint64_t cluster_id = 0;
  NodeId to{};
  NodeId from{};  // 0 for a router.
  // Random, and the same for all the links that one router or worker dials. A new link ends the
  // caller's old one, so nothing sent on that can run after what is sent on this.
  uint64_t caller = 0;
  uint64_t dial = 0;  // Rises with each link to this worker, which tells new from old.

  void AppendTo(Buffer& out) const {
    AppendVarints(out, version, cluster_id, to, from, caller, dial);
  }
  static Hello Read(Decoder& in) {
    return {in.Varint(),         in.Varint(), in.Varint<NodeId>(),
            in.Varint<NodeId>(), in.Varint(), in.Varint()};
  }
};

}  // namespace ridge
