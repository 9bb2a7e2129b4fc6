#pragma once

#include <array>
#include <catch2/catch.hpp>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "node/replication/replica.h"

namespace ridge {

// The three copies of one shard, numbered from 0, with their disks and the messages between them.
// Nothing happens until a test says so. Every commit is checked against all earlier ones.
class ReplicaGroup {
 public:
  static constexpr int kCopies = 3;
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
    void Send(NodeId to, const replication::Message& message) override {
      Buffer bytes;
      replication::AppendMessage(bytes, message);
      group->mail.push_back({number, static_cast<int>(to), std::string(bytes.view())});
    }
    void Apply(const Entry& entry) override {
      REQUIRE(entry.position.index == executed.size() + 1);
      executed.emplace_back(entry.effects);
    }
    void Committed(LogIndex through) override {
      REQUIRE(through <= executed.size());
      Writes& history = group->history_;
      while (history.size() < through) history.push_back(executed[history.size()]);
      REQUIRE(std::equal(executed.begin(), executed.begin() + through, history.begin()));
    }

    ReplicaGroup* group = nullptr;
    int number = 0;
    std::optional<Replica> replica;
    Writes executed;
    LogPosition stored;
    std::vector<std::string> log;
    size_t synced = 0;  // Entries of `log`.
  };

  // Copy 0 leads, and is serving.
  ReplicaGroup() {
    for (int number = 0; number < kCopies; ++number) {
      copies[number].group = this;
      copies[number].number = number;
      Boot(number);
    }
    Lead(0);
    Settle();
  }

  static NodeId Node(int number) { return static_cast<NodeId>(number); }
  int leader() const { return static_cast<int>(config_.primary()); }
  Primary& primary() { return *copies[leader()].replica->primary(); }

  // All that any copy has ever committed, and what one copy holds. Empty entries are left out.
  Writes Committed() const { return WithoutEmpty(history_); }
  Writes Executed(int number) const { return WithoutEmpty(copies[number].executed); }

  void Write(const std::string& effects) {
    copies[leader()].executed.push_back(effects);
    primary().Propose(0, effects);
  }

  // Starts a new epoch, which only its primary hears of from the map.
  void Lead(int number) {
    config_.epoch = Epoch{static_cast<uint64_t>(config_.epoch) + 1};
    config_.copies.clear();
    for (int at = 0; at < kCopies; ++at) {
      config_.copies.push_back({.node = Node((number + at) % kCopies)});
    }
    ReadMap(number);
  }
  void ReadMap(int number) { copies[number].replica->MapChanged(config_, now_); }

  // Loses the copy's memory and unsynced entries. If it led, `successor` leads.
  void Crash(int number, std::optional<int> successor = std::nullopt) {
    Boot(number);
    if (number == leader()) Lead(successor.value_or(number));
    ReadMap(number);
  }

  void Sync(int number, size_t entries = SIZE_MAX) {
    Copy& copy = copies[number];
    entries = std::min(entries, copy.log.size() - copy.synced);
    if (entries == 0) return;
    copy.synced += entries;
    Decoder in(copy.log[copy.synced - 1]);
    copy.replica->LogSynced(ReadEntry(in).position);
  }

  void Deliver(const Letter& letter) {
    Decoder in(letter.bytes);
    const replication::Message message = replication::ReadMessage(in);
    REQUIRE((in.ok() && in.empty()));
    copies[letter.to].replica->Receive(Node(letter.from), message, now_);
  }

  // Delivers until nothing is left, losing what is meant for `unreachable`.
  void DeliverAll(int unreachable = -1) {
    for (; !mail.empty(); mail.pop_front()) {
      if (mail.front().to != unreachable) Deliver(mail.front());
    }
  }

  void Tick(Duration time) {
    now_ += time;
    for (Copy& copy : copies) copy.replica->Tick(now_);
  }

  // Some seconds in which nothing goes wrong.
  void Settle() {
    for (int round = 0; round < 50; ++round) {
      DeliverAll();
      for (int number = 0; number < kCopies; ++number) Sync(number);
      Tick(Primary::kProbeEvery);
    }
    DeliverAll();
  }

  std::array<Copy, kCopies> copies;
  std::deque<Letter> mail;

 private:
  static Writes WithoutEmpty(Writes writes) {
    std::erase(writes, "");
    return writes;
  }

  void Boot(int number) {
    Copy& copy = copies[number];
    copy.log.resize(copy.synced);
    copy.executed.resize(copy.stored.index);
    copy.replica.emplace(Node(number), copy.stored, copy);
    for (const std::string& bytes : copy.log) {
      Decoder in(bytes);
      REQUIRE(MessageOf(copy.replica->Replay(ReadEntry(in))).empty());
    }
  }

  ShardConfig config_;
  Instant now_;
  Writes history_;
};

}  // namespace ridge
