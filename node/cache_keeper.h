#pragma once

#include <functional>

#include "node/keyspace/sweeper.h"
#include "node/shard.h"
#include "node/worker_context.h"

namespace ridge {

// Holds one worker's hot tiers to their share of the process's memory. It evicts in steps that keep
// pace with their growth, and says how much of them may be dirty.
class CacheKeeper {
 public:
  // `on_step` is called after each step, between attempts.
  CacheKeeper(const WorkerContext& context, const Shards& shards, std::function<void()> on_step);
  CacheKeeper(const CacheKeeper&) = delete;
  CacheKeeper& operator=(const CacheKeeper&) = delete;
  ~CacheKeeper() { Report(0, 0); }

  // About this much was written or loaded.
  void Grew(size_t bytes) {
    grown_ += bytes;
    if (grown_ >= kStepEveryBytes) step_.Request();
  }
  void ShardsChanged() { sweeper_.Replace(KeyspacesOf(shards_)); }
  void RequestStep() { step_.Request(); }
  // Takes a step, or while nothing happens only every few ticks.
  void Tick();

  // Dirty bytes, past which cuts should start.
  size_t dirty_limit() const { return share() * 3 / 8; }
  // As of the last step: 0 while cuts keep up, and 1 or more when writes must wait.
  double backlog() const { return backlog_; }
  size_t uncut_bytes() const { return uncut_bytes_; }
  // Cuts are so far behind that no share could hold what is dirty.
  bool overflowing() const { return overflowing_; }

 private:
  static constexpr size_t kStepEveryBytes = size_t{256} << 10;

  size_t share() const { return context_.memory.cache_allowance() * context_.portion; }
  void Step();
  void Report(size_t held, size_t unfreeable);

  const WorkerContext& context_;
  const Shards& shards_;
  const std::function<void()> on_step_;
  Sweeper sweeper_;
  size_t grown_ = 0;
  int idle_ticks_ = 0;
  // As told to the budget.
  size_t held_ = 0;
  size_t unfreeable_ = 0;
  size_t uncut_bytes_ = 0;
  double backlog_ = 0;
  bool overflowing_ = false;
  bool step_posted_ = false;
  EndOfTurn step_;
};

}  // namespace ridge
