#pragma once

#include <deque>
#include <string>

#include "tests/support/sim_ledger.h"

namespace ridge {

// Clients, spread over the nodes, that send short pipelines of a ledger's writes.
class SimWriters {
 public:
  SimWriters(SimCluster& cluster, SimLedger& ledger);

  // Runs the simulation until this many more are acknowledged, and leaves others in flight. The
  // ledger hears of an acknowledgement before the next event. Throws if a write fails.
  void Write(int count);

 private:
  static constexpr int kClients = 3;
  static constexpr int kKeysPerClient = 6;

  struct Writer {
    Writer(SimCluster& cluster, int node) : client(cluster, node) {}

    SimClient client;
    std::deque<std::string> unanswered_keys;
  };

  // Returns how many writes were acknowledged.
  int Tend(int number);

  SimScheduler& scheduler_;
  SimLedger& ledger_;
  std::deque<Writer> writers_;
};

}  // namespace ridge
