#include "tests/chaos/stage.h"

#include "tests/chaos/violation.h"

namespace ridge::chaos {
namespace {

SimOptions ShapeOf(uint64_t seed) {
  SimScheduler dice(~seed, Duration(0));
  const auto pick = [&](std::initializer_list<int> choices) {
    return choices.begin()[dice.Below(choices.size())];
  };
  SimOptions options{.seed = seed, .lightweight = true};
  options.plan.expect = pick({2, 3, 3, 3, 3, 4, 4, 5});
  options.plan.copies = std::min(options.plan.expect, pick({1, 2, 2, 3, 3, 3, 3, 3}));
  options.plan.shards = 1 + pick({1, 1, 1, 2, 2, 3, 4});
  options.workers = pick({1, 1, 2});
  options.segment_bytes = pick({4, 8, 16}) * kBlockBytes;
  options.log_budget_bytes = pick({3, 3, 8, 40}) * options.segment_bytes;
  options.max_dirty_bytes = pick({300, 2000, 1 << 20, 1 << 20});
  options.max_cache_bytes = pick({1, 1 << 30});
  // The less memory, the less is sent to a learner at once.
  options.memory_bytes = size_t{1} << pick({22, 26, 36});
  options.usual_delay = Duration(pick({1, 2, 5}));
  options.request_timeout = Duration(pick({400, 1000, 2000, 10'000}));
  options.replace_after = Duration(pick({700, 1500, 30'000}));
  options.least_timer_period = Duration(dice.OneIn(16) ? 0 : pick({25, 50, 50}));
  options.drift_per_mille = pick({0, 50});
  return options;
}

void Must(const absl::Status& status) {
  if (!status.ok()) Violated("the first start fails: {}", MessageOf(status));
}

std::string Describe(const ShardMap& map, const ShardConfig& shard) {
  std::string text = fmt::format("shard {} epoch {}:", static_cast<uint32_t>(shard.id),
                                 static_cast<uint64_t>(shard.epoch));
  for (const auto* copies : {&shard.copies, &shard.learners}) {
    if (copies == &shard.learners && !copies->empty()) text += "; learners";
    for (const CopyConfig& copy : *copies) {
      text += fmt::format(" {}/{}", map.FindNode(copy.node)->name, static_cast<uint32_t>(copy.id));
    }
  }
  return text + (shard.handed_over ? "; handed over" : "");
}

}  // namespace

Stage::Stage(uint64_t seed, bool traces) : cluster(ShapeOf(seed)), traces_(traces) {
  SimOptions& options = cluster.options();
  options.store_events = this;
  decodes_maps_ = scheduler.OneIn(16);  // That is slow.
  Trace("{} nodes of {} workers, {} copies, log of {}, dirty {}, cache {}, timeout {}, replace {}",
        options.plan.expect, options.workers, options.plan.copies, options.log_budget_bytes,
        options.max_dirty_bytes, options.max_cache_bytes, options.request_timeout.count(),
        options.replace_after.count());
  Form();
  cluster.maps().Observe(
      [this](const auto& before, const auto& after) { MapChanged(before, after); });
}

void Stage::Form() {
  for (int number = 0; number < processes(); ++number) Must(cluster.Launch(number).Join());
  ShardMap map = cluster.map();
  const size_t count = map.shards.size();
  const size_t idle = scheduler.Below(count);
  for (size_t at = 0; at < count; ++at) {
    const size_t first = at <= idle ? at * kBusySlots : kSlots - (count - at) * kBusySlots;
    map.shards[at].slots = {static_cast<Slot>(first), kSlots - 1};
    if (at > 0) map.shards[at - 1].slots.last = first - 1;
    Trace("{}; from slot {}", Describe(map, map.shards[at]), first);
  }
  Must(cluster.maps().Write(map).status());
  for (int number = 0; number < processes(); ++number) {
    Must(cluster.node(number).Serve(cluster.maps().newest()));
  }
}

void Stage::Print(std::string_view line) {
  fmt::print("{:6} {:2} {}\n", (scheduler.Now() - began_).count(), scheduler.running().process,
             line);
}

Tally Stage::FinalTally() {
  Tally total = tally;
  total[Count::kVirtualMs] = (scheduler.Now() - began_).count();
  for (int number = 0; number < processes(); ++number) {
    if (!cluster.IsUp(number)) continue;
    total[Count::kRepeatedReplies] += cluster.node(number).repeated_replies();
  }
  return total;
}

void Stage::MapChanged(const ShardMap& before, const ShardMap& after) {
  if (decodes_maps_) {
    const absl::Status status = DecodeMap(EncodeMap(after), "the map").status();
    if (!status.ok()) Violated("{}", MessageOf(status));
  }
  for (size_t at = 0; at < after.shards.size(); ++at) {
    const ShardConfig& shard = after.shards[at];
    if (shard.revision == before.shards[at].revision) continue;
    if (traces_) Print(fmt::format("MAP {}: {}", after.version, Describe(after, shard)));
    ShardChanged(before.shards[at], shard);
    for (const Listener& listener : listeners_) listener(before.shards[at], shard);
  }
}

void Stage::ShardChanged(const ShardConfig& before, const ShardConfig& after) {
  if (after.primary() != before.primary()) {
    ++tally[after.handed_over ? Count::kHandovers : Count::kFailovers];
  } else if (after.copies.size() < before.copies.size()) {
    ++tally[Count::kDemotions];
  }
  for (const CopyConfig& copy : after.copies) {
    if (before.InSync(copy.node)) continue;
    if (adopted_.erase(copy.id) == 0) ++tally[Count::kLogCatchUps];
    if (!before.IsHome(copy.node)) ++tally[Count::kReplacements];
  }
}

void Stage::Adopted(CopyId copy) {
  Trace("copy {} adopts a checkpoint", static_cast<uint32_t>(copy));
  ++tally[Count::kCheckpoints];
  adopted_.insert(copy);
}

}  // namespace ridge::chaos
