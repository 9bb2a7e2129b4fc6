#include "node/pinned_load.h"

#include "node/cold_load.h"

namespace ridge {

void LoadPinned(const WorkerContext& context, CacheKeeper& cache, Shard& shard, ColdNeeds needs,
                absl::AnyInvocable<void(const absl::Status&)> done) {
  std::shared_ptr<Shard> held = shard.shared_from_this();
  Pins pins;
  pins.Add(shard.keyspace().pins(), needs.opened, held);
  auto load = std::make_shared<ColdLoad>();
  load->Add(shard, /*position=*/0, std::move(needs));
  load->set_pinned(true);
  Offload(
      context.load_threads,
      [load, room = static_cast<int64_t>(context.transit_share())] {
        load->Read(/*share=*/0, std::max<int64_t>(room, 1));
        return load;
      },
      context.loop,
      [&cache, held = std::move(held), pins = std::move(pins),
       done = std::move(done)](const std::shared_ptr<ColdLoad>& loaded) mutable {
        cache.Grew(loaded->Install());
        done(loaded->StatusOf(*held));
      });
}

}  // namespace ridge
