#include "node/cache_keeper.h"

#include <algorithm>

namespace ridge {
namespace {

// A step goes through this much, which takes about half a millisecond, and more after fast growth.
constexpr size_t kLeastEffort = size_t{256} << 10;
constexpr size_t kEffortPerGrownByte = 8;

}  // namespace

CacheKeeper::CacheKeeper(const WorkerContext& context, const Shards& shards,
                         std::function<void()> on_step)
    : context_(context),
      shards_(shards),
      on_step_(std::move(on_step)),
      sweeper_(KeyspacesOf(shards)),
      step_(context.loop, [this] { Step(); }) {}

void CacheKeeper::Step() {
  if (shards_.empty()) return;
  const size_t limit = share();
  const size_t effort = kLeastEffort + kEffortPerGrownByte * std::exchange(grown_, 0);
  const bool more = sweeper_.Sweep(std::min(limit, context_.max_cache_bytes), effort);
  if (more && !std::exchange(step_posted_, true)) {
    context_.loop.Post([this] {
      step_posted_ = false;
      step_.Request();
    });
  }

  size_t held = 0;
  size_t dirty = 0;
  size_t uncut = 0;
  for (const auto& shard : shards_) {
    const CacheUsage usage = shard->keyspace().usage();
    held += usage.held;
    uncut += usage.dirty + usage.frozen;
    // A stuck shard takes no writes anyway, and must not slow the others.
    if (!shard->Stuck()) dirty += usage.dirty;
  }
  context_.memory.AddCached(static_cast<int64_t>(held - std::exchange(held_, held)));
  // What neither a sweep nor a cut can free is no reason to wait.
  const bool over = held > limit + limit / 8 && (more || uncut > dirty_limit());
  backlog_ = over ? 1 : std::max(0.0, static_cast<double>(dirty) / dirty_limit() - 1);
  on_step_();
}

}  // namespace ridge
