#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace ridge {

// How a process divides its --memory. Commands and replies on their way through it are admitted by
// size, what else it needs is measured, and the hot tier gets the rest. Thread-safe.
class MemoryBudget {
 public:
  static constexpr size_t kLeastBytes = size_t{64} << 20;

  explicit MemoryBudget(size_t ceiling) : ceiling_(ceiling) {}

  size_t ceiling() const { return ceiling_; }
  // The largest command, string or reply. Each is copied several times on its way.
  size_t max_message_bytes() const { return ceiling_ / 8; }
  // The largest command for a node that sends it on to backups, while it takes another's in.
  size_t max_replicated_bytes() const { return ceiling_ / 12; }
  size_t store_bytes() const { return ceiling_ / 4; }

  // Bytes of commands and replies that are held for clients, each counted once.
  void AddTransit(int64_t bytes) { transit_.fetch_add(bytes, std::memory_order_relaxed); }
  size_t transit() const { return Load(transit_); }
  size_t transit_limit() const { return ceiling_ / 32; }
  // One worker at a time takes in a large message from another process.
  bool TakeInboundTurn() { return !inbound_turn_taken_.exchange(true); }
  void EndInboundTurn() { inbound_turn_taken_ = false; }

  // Bytes that the workers' hot tiers hold.
  void AddCached(int64_t bytes) { cached_.fetch_add(bytes, std::memory_order_relaxed); }
  size_t cached() const { return Load(cached_); }
  // Of those, what is past a worker's share and can be neither evicted nor cut.
  void AddUnfreeable(int64_t bytes) { unfreeable_.fetch_add(bytes, std::memory_order_relaxed); }
  // What they may hold together.
  size_t cache_allowance(size_t more_in_transit = 0) const;
  // They have yet to give up what was taken from them, so no large message should grow.
  bool overdrawn(size_t more_in_transit = 0) const;

  // Takes the process's resident size. Called many times a second, by one thread.
  void Observe(size_t resident_bytes);
  // At this resident size, freed memory should go back to the system before it is observed.
  bool IsTight(size_t resident_bytes) const;

 private:
  // Leaves a margin for what grows between observations.
  size_t target() const { return ceiling_ - ceiling_ / 16; }
  static size_t Load(const std::atomic<int64_t>& bytes) {
    return bytes.load(std::memory_order_relaxed);
  }

  const size_t ceiling_;
  // Resident bytes outside the hot tiers: lately at most, and when little was last in transit.
  std::atomic<int64_t> peak_overhead_ = 0;
  std::atomic<int64_t> quiet_overhead_ = 0;
  std::atomic<int64_t> cached_ = 0;
  std::atomic<int64_t> observed_cached_ = 0;
  std::atomic<int64_t> unfreeable_ = 0;
  std::atomic<bool> inbound_turn_taken_ = false;
  alignas(64) std::atomic<int64_t> transit_ = 0;
};

}  // namespace ridge
