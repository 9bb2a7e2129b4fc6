#include "cluster/map_keeper.h"

#include <catch2/catch.hpp>
#include <deque>

#include "cluster/shard_change.h"
#include "tests/cluster/sample_maps.h"

namespace ridge {
namespace {

struct FakeStore final : MapStore {
  absl::StatusOr<std::optional<ShardMap>> ReadNewer(uint64_t known_version) override {
    ++reads;
    if (down) return absl::UnavailableError("down");
    return map.version > known_version ? std::optional(map) : std::nullopt;
  }

  absl::StatusOr<uint64_t> CompareAndSwap(const ShardMap& next) override {
    ++writes;
    if (before_write) std::exchange(before_write, nullptr)();
    if (down) {
      late = next;
      return absl::UnavailableError("no answer");
    }
    if (!Land(next)) return absl::AbortedError("lost");
    return map.version;
  }

  std::string url() const override { return "fake"; }

  bool Land(const ShardMap& next) {
    if (next.version != map.version) return false;
    map = next;
    ++map.version;
    return true;
  }

  ShardMap map = SampleMap();
  ShardMap late;  // The last write that got no answer.
  Task before_write;
  bool down = false;
  int reads = 0;
  int writes = 0;
};

struct Keeping : Executor {
  Keeping() {
    store.Land(store.map);
    published = store.map;
    keeper.Start(std::make_shared<ShardMap>(published));
    Run();
  }

  void Post(Task task) override { tasks.push_back(std::move(task)); }
  void Run() {
    for (; !tasks.empty(); tasks.pop_front()) tasks.front()();
  }
  void Tick() {
    keeper.Tick();
    Run();
  }

  ShardConfig Handover(int shard) const {
    return WithPrimary(published.shards[shard], published.shards[shard].copies[1].node);
  }
  // Its end adds to `ended` the shard, and whether the published map then had a change to it.
  void Propose(int shard) {
    keeper.Propose([draft = Handover(shard)](ShardMap& map) { return ApplyDraft(map, draft); },
                   [this, shard] {
                     ended +=
                         std::to_string(shard) + (published.shards[shard].revision ? "+" : "-");
                   });
  }
  void FailNextWrite() {
    store.before_write = [this] { store.down = true; };
  }

  FakeStore store;
  std::deque<Task> tasks;
  ShardMap published;
  std::string ended;
  MapKeeper keeper{store, *this, [this](const auto& map) { published = *map; }};
};

TEST_CASE_METHOD(Keeping, "proposals that have gathered share one write") {
  for (const int shard : {0, 1, 2}) Propose(shard);
  Run();
  CHECK(ended == "0+1+2+");
  CHECK(store.writes == 1);
  CHECK(published == store.map);
}

TEST_CASE_METHOD(Keeping, "a proposal that changes nothing ends without a write") {
  keeper.Propose([](ShardMap&) { return false; }, [&] { ended = "yes"; });
  Run();
  CHECK(ended == "yes");
  CHECK(store.writes == 0);
}

TEST_CASE_METHOD(Keeping, "after a lost race, the proposals that still apply are written") {
  ShardMap rival = store.map;
  ApplyDraft(rival, WithPrimary(rival.shards[0], rival.shards[0].primary()));
  store.before_write = [&] { store.Land(rival); };
  Propose(0);
  Propose(1);
  Run();
  CHECK(ended == "0+1+");
  CHECK(store.map.shards[0] == rival.shards[0]);
  CHECK(published == store.map);
}

TEST_CASE_METHOD(Keeping, "another's change is published at a poke, or else within ten ticks") {
  store.Land(store.map);
  keeper.Poke();
  Run();
  CHECK(published.version == 2);
  store.Land(store.map);
  for (int tick = 0; tick < 10; ++tick) Tick();
  CHECK(published.version == 3);
}

TEST_CASE_METHOD(Keeping, "a store that is down ends unsent proposals, but never undecided ones") {
  FailNextWrite();
  Propose(0);
  Run();
  const int reads = store.reads;
  Propose(1);
  Propose(2);
  Run();
  for (int tick = 0; tick < 30; ++tick) Tick();
  CHECK(ended == "1-2-");
  CHECK(store.reads == reads + 30);

  store.down = false;
  const int landing = GENERATE(0, 1, 2);
  if (landing == 1) store.Land(store.late);
  if (landing == 2) store.before_write = [&] { store.Land(store.late); };
  Tick();
  CHECK(ended == "1-2-0+");
  CHECK(store.map.version == 2);
  CHECK(published == store.map);
}

TEST_CASE_METHOD(Keeping, "a proposal that is withdrawn ends only when its write cannot land") {
  bool wanted = true;
  FailNextWrite();
  keeper.Propose([&](ShardMap& map) { return wanted && ApplyDraft(map, Handover(0)); },
                 [&] { ended = "yes"; });
  Run();
  wanted = store.down = false;
  Tick();
  CHECK(ended == "yes");
  CHECK_FALSE(store.Land(store.late));
}

TEST_CASE_METHOD(Keeping, "a proposal made as the store comes back waits for no tick") {
  FailNextWrite();
  Propose(0);
  Run();
  store.down = false;
  store.before_write = [&] { Propose(1); };
  Tick();
  CHECK(ended == "0+1+");
}

TEST_CASE_METHOD(Keeping, "an older map that is put back is not published") {
  ShardMap saved = store.map;
  Propose(0);
  Run();
  saved.version = store.map.version;
  REQUIRE(store.Land(saved));
  keeper.Poke();
  Run();
  CHECK(published.shards[0].revision == 1);
  CHECK(keeper.failing());
}

TEST_CASE_METHOD(Keeping, "another cluster's map is neither published nor written over") {
  ++store.map.cluster_id;
  store.Land(store.map);
  Propose(0);
  Run();
  CHECK(ended == "0-");
  CHECK(published.version == 1);
  CHECK(store.writes == 0);
}

}  // namespace
}  // namespace ridge
