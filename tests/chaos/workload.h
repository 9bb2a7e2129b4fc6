#pragma once

#include <deque>
#include <map>
#include <optional>

#include "tests/chaos/history.h"
#include "tests/chaos/stage.h"
#include "tests/support/sim_client.h"

namespace ridge::chaos {

// Clients of the nodes and the proxy, which send short pipelines over a few keys and keep the
// history. An error that comes before the request timeout is a violation.
class Workload {
 public:
  explicit Workload(Stage& stage);

  const History& history() const { return history_; }
  // The clients that are idle send at once.
  void Prod();
  // They send no more.
  void Stop() { stopped_ = true; }
  bool answered() const;
  // After Stop: writes and then reads every key, and returns whether all that succeeded.
  bool UseEveryKey();

 private:
  struct Sent {
    std::optional<size_t> operation;  // Nothing if the history leaves it out.
    Instant at;
  };
  struct Client {
    int process = 0;
    bool writes = true;
    size_t first_key = 0;
    size_t keys = 0;  // None for one that makes a single visit.
    Duration longest_rest{0};

    std::optional<SimClient> link;
    int connection = 0;
    std::deque<Sent> unanswered;
    uint64_t wake_ups = 0;  // Only the last one counts.
  };

  // The node that a shard was taken from.
  struct Deposed {
    int process = 0;
    int visits_left = 0;
  };

  void AddKeys(const ShardConfig& shard);
  void WakeAfter(Client& client, Duration delay);
  void Act(Client& client);
  std::string Stir(const Key& counter);
  void Connect(Client& client);
  std::string Begin(Client& client, size_t key, bool writes);
  void TakeReplies(Client& client);
  void VisitDeposed(size_t key);
  Operation::Outcome Judge(const Operation& operation, Duration took);

  Stage& stage_;
  SimScheduler& scheduler_;
  History history_;
  std::deque<Client> clients_;
  std::map<ShardId, Deposed> deposed_;
  uint64_t moments_ = 0;
  int connections_ = 0;
  bool stopped_ = false;
};

}  // namespace ridge::chaos
