#pragma once

#include <deque>
#include <memory>

#include "node/keyspace/apply_queue.h"
#include "node/replication/replica.h"
#include "node/store/store.h"

namespace ridge {

class Shard;

// What a shard needs from its worker. No call comes back into the shard.
class ShardHost {
 public:
  virtual ~ShardHost() = default;
  virtual void Log(Shard& shard, const Entry& entry) = 0;
  virtual void Send(const Shard& shard, CopyConfig to, const replication::Message& message) = 0;
  // As in ReplicaActions.
  virtual void Propose(Shard& shard, ShardConfig draft) = 0;
  virtual void Deposed(Shard& shard) = 0;
  // The shard has an open entry, to be sealed with the next log write.
  virtual void Opened(Shard& shard) = 0;
  // The shard has entries to apply that wait for a load.
  virtual void FellBehind() = 0;
  // Something that `waiter` awaited has committed.
  virtual void Wake(uint64_t waiter) = 0;
};

// This node's copy of one shard: its hot tier, its store, and the replica that orders their
// changes. Recovery builds it; from Attach on, one worker owns it. That worker may give it up
// at any time, so whatever uses it beyond the present call from the loop holds a share in it.
class Shard final : public std::enable_shared_from_this<Shard>, private ReplicaActions {
 public:
  // Uncommitted bytes, past which writes wait in the routers.
  static constexpr size_t kMaxTailBytes = size_t{32} << 20;

  Shard(const ShardConfig& config, NodeId self, std::unique_ptr<Store> store, StoredState stored);

  // For recovery, when its store has failed. It needs no store then. Its entries stay in the log
  // until another copy has replaced it.
  void TakeDown(const absl::Status& cause);
  bool down() const { return down_; }

  // MapChanged follows.
  void Attach(ShardHost& host, Surroundings& world, replication::Life life, Instant now);
  void Detach();
  // As in Replica. Each may end its serving, and so first seals the open entry.
  void MapChanged(const ShardConfig& config, Instant now);
  void Receive(CopyConfig from, const replication::Message& message, Instant now);
  void Tick(Instant now);

  const ShardConfig& config() const { return config_; }
  CopyId copy() const { return copy_; }
  Store& store() const { return *store_; }
  // Holds a share in the shard. Null if it is down.
  std::shared_ptr<Store> SharedStore() {
    return down_ ? nullptr : std::shared_ptr<Store>(shared_from_this(), store_.get());
  }
  Keyspace& keyspace() { return keyspace_; }
  Replica& replica() { return replica_; }
  LogIndex committed() const { return replica_.tail().committed().index; }
  // The last entry in the hot tier.
  LogPosition executed() const {
    return unapplied_.empty() ? replica_.executed() : unapplied_.applied();
  }
  size_t unapplied_bytes() const { return unapplied_.bytes(); }
  // As ApplyQueue::Advance.
  ColdNeeds ApplyWaiting() { return unapplied_.Advance(keyspace_); }
  // The index that its store holds.
  LogIndex cut_index() const { return cut_index_; }

  // It is the primary, and its log has committed and is applied.
  bool Serving() const {
    return replica_.primary() != nullptr && replica_.primary()->serving() && unapplied_.empty();
  }
  // No other primary can have committed anything by `now`. So the hot tier may answer a request
  // that arrived before then, however long this process pauses after the check.
  bool ServesAt(Instant now) const { return Serving() && now < replica_.primary()->leased_until(); }
  // It is serving, and a new entry is expected to commit.
  bool CanCommit() const {
    return !replica_.primary()->obstacle() && uncommitted_bytes() < kMaxTailBytes;
  }
  // It takes no writes until its store or another copy is well again.
  bool Stuck() const {
    return !trouble_.ok() || (replica_.primary() != nullptr && replica_.primary()->obstacle());
  }
  // Another copy leads, or is fit to, so a request that this one cannot serve is worth holding.
  bool HasStandIn() const;
  size_t uncommitted_bytes() const { return replica_.tail().bytes() + keyspace_.open_bytes(); }

  // Has the host wake `waiter` once the newest entry commits.
  void Await(uint64_t waiter) {
    const std::pair wait(keyspace_.newest(), waiter);
    ++held_answers_;
    if (waits_.empty() || waits_.back() != wait) waits_.push_back(wait);
    NoteEffects();
  }
  // How often Await has been called since the last Seal.
  size_t held_answers() const { return held_answers_; }
  // Called after an attempt that may have had effects.
  void NoteEffects() {
    if (keyspace_.open_bytes() > 0 && !std::exchange(told_opened_, true)) host_->Opened(*this);
  }
  // Logs and sends the open entry, if there is one.
  void Seal();

  Cut Freeze();
  void Thaw(const Cut& cut);
  // Why it is down, or its last cut failed. Meanwhile it takes no writes, since its share of
  // the log could only grow.
  const absl::Status& trouble() const { return trouble_; }
  void NoteCutOutcome(const absl::Status& status);
  // The first damage that a read has met. The rest of its store serves until it is replaced.
  const absl::Status& damage() const { return damage_; }
  void NoteFailedRead(const absl::Status& status);

 private:
  void Log(const Entry& entry) override { host_->Log(*this, entry); }
  void Send(CopyConfig to, const replication::Message& message) override {
    host_->Send(*this, to, message);
  }
  void Propose(ShardConfig draft) override { host_->Propose(*this, std::move(draft)); }
  void Deposed() override;
  void Apply(const Entry& entry) override;
  void Committed(LogIndex through) override;

  ShardConfig config_;
  const CopyId copy_;
  const std::unique_ptr<Store> store_;
  LogIndex cut_index_;
  absl::Status trouble_;
  absl::Status damage_;
  bool down_ = false;
  Replica replica_;
  Keyspace keyspace_;
  ApplyQueue unapplied_;
  ShardHost* host_ = nullptr;
  std::deque<std::pair<LogIndex, uint64_t>> waits_;
  size_t held_answers_ = 0;
  bool told_opened_ = false;
};

using Shards = std::vector<std::shared_ptr<Shard>>;

std::vector<Keyspace*> KeyspacesOf(const Shards& shards);

}  // namespace ridge
