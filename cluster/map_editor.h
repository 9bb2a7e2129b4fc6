#pragma once

#include <map>
#include <vector>

#include "base/loop.h"
#include "cluster/map_keeper.h"
#include "cluster/worker_channel.h"

namespace ridge {

// Changes the map for the clients of one router. Belongs to its loop.
class MapEditor {
 public:
  // `keeper` ends no proposal once the loop is gone.
  MapEditor(Loop& loop, MapKeeper& keeper, Duration timeout)
      : loop_(loop), keeper_(keeper), timeout_(timeout) {}

  // Puts all of `drafts` into the map in one write, except those whose shards have changed since.
  // The reply is how many that was, or -TRYAGAIN or -UNCERTAIN if the store does not answer.
  void Apply(std::vector<ShardConfig> drafts, ReplySink& sink, uint32_t tag);
  void Tick();

 private:
  void Reply(uint64_t number, std::string_view reply);

  Loop& loop_;
  MapKeeper& keeper_;
  const Duration timeout_;
  std::map<uint64_t, Ticket> waiting_;
  uint64_t last_number_ = 0;
};

}  // namespace ridge
