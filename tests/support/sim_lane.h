#pragma once

// The loops of a SimNode, for its own files.

#include "node/worker.h"
#include "proxy/router.h"
#include "tests/support/sim_node.h"

namespace ridge {

struct SimNode::Thread : Dialer {
  explicit Thread(SimNode& owner)
      : node(owner), loop(owner.scheduler_, &owner.clock_, owner.self_.name) {}

  std::unique_ptr<Stream> Dial(const NodeInfo& to, uint16_t number) override;

  SimNode& node;
  SimLoop loop;
};

struct SimNode::Lane final : Thread {
  static constexpr size_t kLoadThreads = 4;

  explicit Lane(SimNode& owner)
      : Thread(owner),
        log_thread(owner.scheduler_, owner.self_.name),
        load_threads(owner.scheduler_, owner.self_.name, kLoadThreads),
        cut_thread(owner.scheduler_, owner.self_.name),
        router(std::in_place, loop, *this, *owner.server_) {}

  SimExecutor log_thread, load_threads, cut_thread;
  std::optional<Router> router;
  std::optional<Worker> worker;
};

}  // namespace ridge
