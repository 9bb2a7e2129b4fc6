#include "node/cache_keeper.h"

#include <algorithm>

namespace ridge {
namespace {

// A step goes through this much, which takes about half a millisecond, and more after fast growth.
constexpr size_t kLeastEffort = size_t{256} << 10;
constexpr size_t kEffortPerGrownByte = 8;
// Every tick has a step until nothing has happened for this many.
constexpr int kBusyTicks = 20;
constexpr int kTicksPerIdleStep = 20;

}  // namespace

CacheKeeper::CacheKeeper(const WorkerContext& context, const Shards& shards,
                         std::function<void()> on_step)
    : context_(context),
      shards_(shards),
      on_step_(std::move(on_step)),
      sweeper_(KeyspacesOf(shards)),
      step_(context.loop, [this] { Step(); }) {}

void CacheKeeper::Tick() {
  const bool idle = grown_ == 0 && held_ <= share() && backlog_ == 0 && !context_.log.over_budget();
  idle_ticks_ = idle ? idle_ticks_ + 1 : 0;
  if (idle_ticks_ == kBusyTicks + kTicksPerIdleStep) idle_ticks_ = kBusyTicks;
  if (idle_ticks_ <= kBusyTicks) RequestStep();
}

void CacheKeeper::Step() {
  if (shards_.empty() || context_.portion == 0) return Report(0, 0);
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
  size_t frozen = 0;
  uncut_bytes_ = 0;
  for (const auto& shard : shards_) {
    const CacheUsage usage = shard->keyspace().usage();
    held += usage.held;
    uncut_bytes_ += usage.dirty + usage.frozen;
    // A stuck shard takes no writes anyway, and must not slow the others. Nor can a large write be
    // cut before other nodes have found room for it.
    if (shard->Stuck() || shard->uncommitted_bytes() > context_.transit_share()) continue;
    dirty += usage.dirty;
    frozen += usage.frozen;
  }
  // What neither a sweep nor a cut is about to free is no reason to wait.
  const bool shrinking = more || dirty > dirty_limit() || frozen > 0;
  Report(held, shrinking ? 0 : held - std::min(held, limit));
  backlog_ = std::max(0.0, static_cast<double>(dirty) / dirty_limit() - 1);
  if (shrinking && held > limit + limit / 8) backlog_ = 1;
  overflowing_ = static_cast<double>(dirty + frozen) >
                 static_cast<double>(context_.memory.ceiling()) * context_.portion * 2 / 3;
  on_step_();
}

void CacheKeeper::Report(size_t held, size_t unfreeable) {
  context_.memory.AddCached(static_cast<int64_t>(held - std::exchange(held_, held)));
  context_.memory.AddUnfreeable(
      static_cast<int64_t>(unfreeable - std::exchange(unfreeable_, unfreeable)));
}

}  // namespace ridge
