#pragma once

#include <memory>

#include "base/stream.h"
#include "cluster/shard_map.h"

namespace ridge {

// The network, as one loop sees it.
class Dialer {
 public:
  virtual ~Dialer() = default;
  // A stream to one worker of a node, which may be this very one. It can be written at once; a
  // failure to connect comes as OnError.
  virtual std::unique_ptr<Stream> Dial(const NodeInfo& node, uint16_t worker) = 0;
};

}  // namespace ridge
