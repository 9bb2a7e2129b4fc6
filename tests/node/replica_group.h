#pragma once

#include <array>
#include <catch2/catch.hpp>
#include <deque>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "cluster/membership.h"
#include "cluster/shard_change.h"
#include "node/replication/replica.h"
#include "node/replication/timing.h"

namespace ridge {

// The three copies of one shard, numbered from 0, with their disks, the map, and the messages
// between them. Nothing happens until a test says so. Every commit is checked against all earlier
// ones, and against the leases of the others.
class ReplicaGroup : private Surroundings {
 public:
  static constexpr int kCopies = 3;
  static constexpr Duration kTick{50};
  using Writes = std::vector<std::string>;

  struct Letter {
    int from;
    int to;
    std::string bytes;
  };

  struct Copy final : ReplicaActions {
    void Log(const Entry& entry) override {
      Buffer bytes;
      AppendEntry(bytes, entry);
      log.emplace_back(bytes.view());
    }
    void Send(CopyConfig to, const replication::Message& message) override {
      Buffer bytes;
      replication::AppendMessage(bytes, message);
      group->mail.push_back({number, Number(to.node), std::string(bytes.view())});
    }
    void Propose(ShardConfig draft) override { proposal = std::move(draft); }
    void Deposed() override {}
    void Apply(const Entry& entry) override {
      REQUIRE(entry.position.index == executed.size() + 1);
      executed.emplace_back(entry.effects);
    }
    void Committed(LogIndex through) override { group->CheckCommit(*this, through); }

    Entry Logged(size_t at) const {
      Decoder in(log[at]);
      return ReadEntry(in);
    }

    ReplicaGroup* group = nullptr;
    int number = 0;
    std::optional<Replica> replica;
    std::optional<ShardConfig> proposal;
    Writes executed;
    LogPosition stored;
    std::vector<std::string> log;
    size_t synced = 0;  // Entries of `log`.
  };

  // Copy 0 leads, and is serving.
  ReplicaGroup() {
    for (int number = 0; number < kCopies; ++number) Register(number);
    for (int number = 0; number < kCopies; ++number) {
      copies[number].group = this;
      copies[number].number = number;
      Boot(number);
    }
    Run(Duration(500));
  }

  static NodeId Node(int number) { return static_cast<NodeId>(number + 1); }
  static int Number(NodeId node) { return static_cast<int>(node) - 1; }
  const ShardConfig& config() const { return map_.shards.at(0); }
  int leader() const { return Number(config().primary()); }
  bool InSync(int number) const { return config().InSync(Node(number)); }
  Replica& replica(int number) { return copies.at(number).replica.value(); }
  // It would answer a read.
  bool Serves(int number) {
    const Primary* primary = replica(number).primary();
    return primary != nullptr && primary->serving() && now_ < primary->leased_until();
  }

  // All that any copy has ever committed, and what one copy holds. Empty entries are left out.
  Writes Committed() const { return WithoutEmpty(history_); }
  Writes Executed(int number) const { return WithoutEmpty(copies[number].executed); }

  void Write(const std::string& effects) { WriteAt(leader(), effects); }
  void WriteAt(int number, const std::string& effects) {
    copies[number].executed.push_back(effects);
    replica(number).primary()->Propose(0, effects);
  }

  void ReadMap(int number) { replica(number).MapChanged(config(), now_); }
  // Ends the copy's proposal, if it has one.
  void Decide(int number, bool may_land = true) {
    const std::optional<ShardConfig> draft = std::exchange(copies[number].proposal, std::nullopt);
    if (!draft) return;
    if (may_land) ApplyDraft(map_, *draft);
    ReadMap(number);
    replica(number).ProposalEnded(now_);
  }

  // Loses the copy's memory and unsynced entries.
  void Restart(int number) {
    Register(number);
    Boot(number);
  }

  void Sync(int number, size_t entries = SIZE_MAX) {
    Copy& copy = copies[number];
    entries = std::min(entries, copy.log.size() - copy.synced);
    if (entries == 0) return;
    copy.synced += entries;
    replica(number).LogSynced(copy.Logged(copy.synced - 1).position);
  }

  void Deliver(const Letter& letter) {
    if (cut_off.contains(letter.from) || cut_off.contains(letter.to)) return;
    Decoder in(letter.bytes);
    const replication::Message message = replication::ReadMessage(in);
    REQUIRE((in.ok() && in.empty()));
    replica(letter.to).Receive(*config().CopyOn(Node(letter.from)), message, now_);
  }

  // Delivers until nothing is left, losing what is meant for `unreachable`.
  void DeliverAll(int unreachable = -1) {
    for (; !mail.empty(); mail.pop_front()) {
      if (mail.front().to != unreachable) Deliver(mail.front());
    }
  }

  // Also does what a worker does for a replica: feeds its learners, and reopens it.
  void Tick(Duration time) {
    now_ += time;
    for (Copy& copy : copies) {
      Replica& each = replica(copy.number);
      each.Tick(now_);
      if (Primary* primary = each.primary()) Feed(copy, *primary);
      if (each.backup() != nullptr && each.backup()->diverged() && !copy.proposal) {
        copy.synced = copy.log.size();
        Boot(copy.number);
      }
    }
  }

  // Time in which nothing goes wrong, but what the sets below say.
  void Run(Duration time = Duration(8000)) {
    for (const Instant end = now_ + time; now_ < end; Tick(kTick)) {
      for (int round = 0; round < 3 * kCopies; ++round) {
        const int number = round % kCopies;
        DeliverAll();
        if (!stuck_disks.contains(number)) Sync(number);
        if (cut_off.contains(number)) continue;
        Decide(number, !map_store_down);
        ReadMap(number);
      }
    }
  }

  std::array<Copy, kCopies> copies;
  std::deque<Letter> mail;
  std::set<int> cut_off;    // From the others, who find them silent, and from the map.
  std::set<int> suspected;  // Found silent, though they are not.
  std::set<int> stuck_disks;
  bool map_store_down = false;

 private:
  static Writes WithoutEmpty(Writes writes) {
    std::erase(writes, "");
    return writes;
  }

  std::optional<Instant> SilentSince(NodeId node) const override {
    const bool silent = cut_off.contains(Number(node)) || suspected.contains(Number(node));
    return silent ? std::optional(now_) : std::nullopt;
  }
  Duration replace_after() const override { return Duration::max(); }
  std::optional<NodeId> FindSpareNode(const ShardConfig&) const override { return std::nullopt; }
  bool TakeHandoverTurn(Instant) override { return true; }
  LogIndex LoggedAfter(CopyId) const override { return 0; }
  size_t window_bytes() const override { return 200; }

  void Register(int number) {
    const NodeInfo node{.name = std::to_string(number), .disk_id = number + 1U};
    map_ = WithNodeStarted(map_, {node, {kCopies, kCopies, 1}, map_.cluster_id}, 1).value();
  }

  void Boot(int number) {
    Copy& copy = copies[number];
    copy.log.resize(copy.synced);
    copy.executed.resize(copy.stored.index);
    copy.proposal.reset();
    copy.replica.emplace(*config().CopyOn(Node(number)), copy.stored, copy);
    for (size_t at = 0; at < copy.log.size(); ++at) {
      REQUIRE(MessageOf(replica(number).Replay(copy.Logged(at))).empty());
    }
    replica(number).Start(*this, replication::Life{++last_life_}, now_);
    ReadMap(number);
  }

  static void Feed(const Copy& copy, Primary& primary) {
    for (Follower& follower : primary.followers()) {
      for (size_t at = 0; at < copy.synced && follower.behind_after() && follower.has_room();
           ++at) {
        follower.Offer(copy.Logged(at));
      }
    }
  }

  void CheckCommit(const Copy& copy, LogIndex through) {
    REQUIRE(through <= copy.executed.size());
    for (int other = 0; other < kCopies && history_.size() < through; ++other) {
      REQUIRE((other == copy.number || !Serves(other)));
    }
    while (history_.size() < through) history_.push_back(copy.executed[history_.size()]);
    REQUIRE(std::equal(history_.begin(), history_.begin() + through, copy.executed.begin()));
  }

  ShardMap map_;
  Instant now_{std::chrono::hours(1)};
  uint64_t last_life_ = 0;
  Writes history_;
};

}  // namespace ridge
