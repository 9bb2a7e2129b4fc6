#include "tests/chaos/workload.h"

#include "tests/chaos/violation.h"

namespace ridge::chaos {
namespace {

using Outcome = Operation::Outcome;

constexpr size_t kKeysPerShard = 4;
constexpr int kVisitsToDeposed = 4;

const std::string& TagFor(Slot slot) {
  static std::map<Slot, std::string> tags;
  std::string& tag = tags[slot];
  for (int number = 0; tag.empty() || SlotOf(tag) != slot; ++number) {
    tag = fmt::format("{{{}}}", number);
  }
  return tag;
}

}  // namespace

Workload::Workload(Stage& stage) : stage_(stage), scheduler_(stage.scheduler) {
  for (const ShardConfig& shard : stage.cluster.map().shards) {
    if (shard.slots.size() == Stage::kBusySlots) AddKeys(shard);
  }
  const size_t keys = history_.keys.size();
  for (uint64_t left = 3 + scheduler_.Below(4); left > 0; --left) {
    Client& client = clients_.emplace_back();
    client.process = static_cast<int>(scheduler_.Below(stage.processes()));
    // One that only reads from one shard is not held up while that is cut off, and can be misled.
    client.writes = left <= 2 || scheduler_.OneIn(3);
    client.keys = client.writes && scheduler_.OneIn(2) ? keys : kKeysPerShard;
    client.first_key = scheduler_.Below(keys / client.keys) * client.keys;
    client.longest_rest = Duration(stage.Pick({40, 100, 250, 500}));
    WakeAfter(client, scheduler_.UpTo(client.longest_rest));
  }
  stage.OnChange([this](const ShardConfig& before, const ShardConfig& after) {
    if (before.primary() == after.primary()) return;
    deposed_[after.id] = {stage_.cluster.NumberOf(before.primary()), kVisitsToDeposed};
  });
}

void Workload::AddKeys(const ShardConfig& shard) {
  const Slot slot = shard.slots.first;
  history_.keys.push_back(
      {TagFor(slot) + "counter", stage_.Pick({KeyKind::kCounter, KeyKind::kField}), slot});
  history_.keys.push_back({TagFor(slot) + "text", KeyKind::kText, slot});
  history_.keys.push_back({TagFor(slot) + "register", KeyKind::kRegister, slot});
  history_.keys.push_back({TagFor(slot + 1) + "apart",
                           stage_.Pick({KeyKind::kCounter, KeyKind::kText, KeyKind::kRegister}),
                           slot + 1});
}

void Workload::Prod() {
  for (Client& client : clients_) {
    if (client.unanswered.empty()) WakeAfter(client, scheduler_.UpTo(Duration(4)));
  }
}

bool Workload::answered() const {
  return std::ranges::all_of(clients_, [](const Client& each) { return each.unanswered.empty(); });
}

void Workload::WakeAfter(Client& client, Duration delay) {
  if (client.keys == 0) return;
  scheduler_.After(delay, [this, &client, number = ++client.wake_ups] {
    if (number == client.wake_ups && !stopped_) Act(client);
  });
}

void Workload::Act(Client& client) {
  // One that has run out of patience either hangs up or sends more.
  const bool hangs_up = !client.unanswered.empty() && scheduler_.OneIn(2);
  if (!client.link || client.link->closed() || hangs_up) Connect(client);
  std::vector<std::string> commands;
  for (uint64_t left = 1 + scheduler_.Below(5); left > 0; --left) {
    const size_t key = client.first_key + scheduler_.Below(client.keys);
    commands.push_back(Begin(client, key, client.writes && !scheduler_.OneIn(3)));
  }
  if (client.writes && scheduler_.OneIn(8)) {
    // Only the comparison of the copies looks at these.
    commands.push_back(fmt::format("SET {}fleeting{} value PX {}",
                                   TagFor(history_.keys[client.first_key].slot),
                                   scheduler_.Below(3), stage_.Pick({50, 500, 50'000})));
    client.unanswered.push_back({});
  }
  const Key& counter = history_.keys[client.first_key];
  if (client.writes && counter.kind == KeyKind::kField && scheduler_.OneIn(2)) {
    commands.push_back(Stir(counter));
    client.unanswered.push_back({});
  }
  client.link->SendAll(commands);
  if (scheduler_.OneIn(4)) WakeAfter(client, scheduler_.UpTo(Duration(stage_.Pick({10, 1500}))));
}

// Splits, merges and drops the pages around a counter's field, and those of a copy of its hash.
// Only the comparison of the copies looks at the outcome.
std::string Workload::Stir(const Key& counter) {
  const auto field = [this] { return std::string(1, stage_.Pick({'a', 'b', 'x', 'y', 'z'})); };
  const auto value = [this] { return std::string(stage_.Pick({100, 800, 1000, 1100}), '.'); };
  const std::string one = field(), other = field();
  switch (scheduler_.Below(8)) {
    case 0:
      return fmt::format("HDEL {} {} {}", counter.name, one, other);
    case 1:
      return fmt::format("HPEXPIRE {} 300 FIELDS 2 {} {}", counter.name, one, other);
    case 2:
      return fmt::format("COPY {0} {0}copy REPLACE", counter.name);
    default:
      return fmt::format("HSET {0} {1} {3} {2} {3}", counter.name, one, other, value());
  }
}

void Workload::Connect(Client& client) {
  if (client.link && scheduler_.OneIn(2)) {
    client.process = static_cast<int>(scheduler_.Below(stage_.processes()));
  }
  client.unanswered.clear();
  client.connection = ++connections_;
  client.link.emplace(stage_.cluster, client.process).Listen([this, &client] {
    TakeReplies(client);
  });
}

std::string Workload::Begin(Client& client, size_t key, bool writes) {
  const size_t position = history_.operations.size();
  const auto& [name, kind, slot] = history_.keys[key];
  client.unanswered.push_back({position, scheduler_.Now()});
  Operation& operation = history_.operations.emplace_back(
      Operation{.key = key, .connection = client.connection, .writes = writes, .sent = ++moments_});
  stage_.Trace("#{}: {} {} through {}", position, writes ? "write" : "read", name, client.process);
  if (kind == KeyKind::kField) return writes ? "HINCRBY " + name + " n 1" : "HGET " + name + " n";
  if (!writes) return "GET " + name;
  if (kind == KeyKind::kCounter) return "INCR " + name;
  // Some span several sectors, so that a frame can be torn in its middle.
  const bool large = kind == KeyKind::kRegister && scheduler_.OneIn(10);
  operation.value = History::ValueFor(position, large ? scheduler_.Below(5000) : 0);
  if (kind == KeyKind::kText) return fmt::format("APPEND {} {}", name, operation.value);
  return fmt::format("SET {} {} GET{}", name, operation.value, stage_.Pick({"", " EX 1000000"}));
}

void Workload::TakeReplies(Client& client) {
  for (; client.link->arrived() > 0; client.unanswered.pop_front()) {
    std::string reply = client.link->Receive();
    if (client.unanswered.empty()) Violated("a reply to no command: {}", reply);
    const Sent& sent = client.unanswered.front();
    if (!sent.operation) continue;
    Operation& operation = history_.operations[*sent.operation];
    operation.reply = std::move(reply);
    operation.answered = ++moments_;
    if (stage_.traces()) stage_.Print(history_.Describe(*sent.operation));
    operation.outcome = Judge(operation, scheduler_.Now() - sent.at);
    if (operation.writes && operation.outcome == Outcome::kDone) VisitDeposed(operation.key);
  }
  if (client.link->closed()) client.unanswered.clear();
  if (client.unanswered.empty()) WakeAfter(client, scheduler_.UpTo(client.longest_rest));
}

// A stale read is likeliest there, and just after one of the next primary's first writes.
void Workload::VisitDeposed(size_t key) {
  Deposed& deposed = deposed_[stage_.cluster.map().ShardOf(history_.keys[key].slot).id];
  if (stopped_ || deposed.visits_left-- <= 0) return;
  Client& visitor = clients_.emplace_back();
  visitor.process = deposed.process;
  Connect(visitor);
  visitor.link->Send(Begin(visitor, key, /*writes=*/false));
}

Outcome Workload::Judge(const Operation& operation, Duration took) {
  ++stage_.tally[Count::kReplies];
  const std::string& reply = operation.reply;
  if (!reply.starts_with('-')) return Outcome::kDone;
  const SimOptions& options = stage_.cluster.options();
  const Duration timeout = options.request_timeout * 1000 / (1000 + options.drift_per_mille);
  const bool uncertain = reply.starts_with("-UNCERTAIN") && operation.writes;
  if (took < timeout - Duration(1) || !(uncertain || reply.starts_with("-TRYAGAIN"))) {
    Violated("an error after {} ms, for #{}: {}", took.count(),
             &operation - history_.operations.data(), reply);
  }
  ++stage_.tally[uncertain ? Count::kUncertain : Count::kTryAgain];
  return uncertain ? Outcome::kUnknown : Outcome::kNotApplied;
}

bool Workload::UseEveryKey() {
  Client& client = clients_.front();
  client.link.reset();
  client.process = stage_.cluster.proxy();
  Connect(client);
  const size_t first = history_.operations.size();
  std::vector<std::string> commands;
  for (const bool writes : {true, false}) {
    for (size_t key = 0; key < history_.keys.size(); ++key) {
      commands.push_back(Begin(client, key, writes));
    }
  }
  client.link->SendAll(commands);
  scheduler_.RunUntil([&] { return client.unanswered.empty(); });
  return std::all_of(history_.operations.begin() + first, history_.operations.end(),
                     [](const Operation& each) { return each.outcome == Outcome::kDone; });
}

}  // namespace ridge::chaos
