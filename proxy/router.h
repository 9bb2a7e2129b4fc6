#pragma once

#include <absl/container/btree_map.h>

#include <deque>
#include <memory>
#include <vector>

#include "proxy/session.h"

namespace ridge {

// One loop's clients, and its way to the shards. Every node and proxy has one on each loop. Its
// loop does not run again once it is destroyed.
class Router final : private SessionHost {
 public:
  Router(Loop& loop, Dialer& dialer, ServerInfo& server);

  // `map` is formed. Until the first one, commands that need shards get -LOADING.
  void MapChanged(std::shared_ptr<const ShardMap> map);
  void Accept(std::unique_ptr<Stream> client);

  // The first step of a clean stop: each connection closes once its commands in flight are
  // answered.
  void Drain();
  bool idle() const { return sessions_.empty(); }

 private:
  void ResumeLater(Session& session) override;
  void FlushLater(Session& session) override { to_flush_.push_back(session.id()); }
  void WakeWhenUncrowded(Session& session) override { to_wake_.push_back(session.id()); }
  Task WakerOf(Session& session) override;
  void Finished(Session& session) override { sessions_.erase(session.id()); }

  void Tick();
  void Pace();
  void WakeSome(size_t most);
  void Call(uint64_t id, void (Session::*call)());
  void ForEachOf(std::vector<uint64_t>& ids, void (Session::*call)());

  Loop& loop_;
  ShardClient shards_;
  RouterMemory memory_;
  EndOfTurn relieve_;
  // Ordered, so that a simulation can replay what is done to them all.
  absl::btree_map<uint64_t, std::unique_ptr<Session>> sessions_;
  std::vector<uint64_t> to_resume_;
  std::vector<uint64_t> to_flush_;
  std::deque<uint64_t> to_wake_;
  Duration since_watch_{0};
  Duration idle_for_{0};
  std::unique_ptr<Subscription> ticker_;
  std::unique_ptr<Subscription> pacer_;
};

}  // namespace ridge
