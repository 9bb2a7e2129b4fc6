#include "tests/support/sim_writers.h"

#include <fmt/core.h>

#include <stdexcept>

namespace ridge {

SimWriters::SimWriters(SimCluster& cluster, SimLedger& ledger)
    : scheduler_(cluster.scheduler()), ledger_(ledger) {
  for (int number = 0; number < kClients; ++number) {
    writers_.emplace_back(cluster, number % cluster.size());
  }
}

void SimWriters::Write(int count) {
  scheduler_.RunUntil([&] {
    for (int number = 0; number < kClients; ++number) count -= Tend(number);
    return count <= 0;
  });
}

int SimWriters::Tend(int number) {
  auto& [client, keys] = writers_[number];
  int acknowledged = 0;
  for (; client.arrived() > 0; ++acknowledged, keys.pop_front()) {
    const std::string reply = client.Receive();
    if (reply.starts_with('-')) throw std::runtime_error("a write failed: " + reply);
    ledger_.Acknowledge(keys.front());
  }
  if (!keys.empty()) return acknowledged;
  for (uint64_t left = 1 + scheduler_.Below(4); left > 0; --left) {
    keys.push_back(fmt::format("writer{}:{}", number, scheduler_.Below(kKeysPerClient) * 37));
    client.Send(ledger_.NextWrite(keys.back(), scheduler_));
  }
  return acknowledged;
}

}  // namespace ridge
