#include <catch2/catch.hpp>
#include <map>
#include <random>
#include <set>

#include "node/keyspace/attempt.h"

namespace ridge {
namespace {

constexpr UnixMs kStart = 1000;
constexpr int kKeys = 24;
constexpr int kUsedDatabases = 2;

using Contents = std::map<std::pair<int, std::string>, std::pair<std::string, UnixMs>>;

void Put(Contents& contents, int database, const Record& record) {
  const std::pair key(database, std::string(record.key()));
  contents.erase(key);
  if (record.value().exists())
    contents[key] = {std::string(record.value().bytes), record.deadline()};
}

// Also checks that the counts and the deadline index agree with the records.
Contents ContentsOf(Keyspace& keyspace) {
  Contents contents;
  for (int number = 0; number < kUsedDatabases; ++number) {
    const Database& database = keyspace.database(number);
    KeyCount count;
    std::set<UnixMs> deadlines;
    for (int key = 0; key < kKeys; ++key) {
      const Cell* cell = database.table().Find(HashedKey(std::to_string(key)));
      if (cell == nullptr || cell->missing()) continue;
      Put(contents, number, *cell->record());
      const UnixMs deadline = cell->record()->deadline();
      count += {1, deadline != kNoDeadline};
      if (deadline != kNoDeadline) deadlines.insert(deadline);
    }
    const Record* first = database.FindExpired(INT64_MAX);
    REQUIRE(keyspace.Count(number) == count);
    REQUIRE((first ? first->deadline() : 0) == (deadlines.empty() ? 0 : *deadlines.begin()));
  }
  return contents;
}

// A keyspace under random commands.
struct Workload {
  explicit Workload(int seed) : random(seed) {}

  void RunAttempt() {
    now += random() % 3;
    attempt.Begin(keyspace, random() % kUsedDatabases, now);
    for (int left = 1 + random() % 6; left > 0; --left) Change();
  }

  void Change() {
    const unsigned choice = random() % 100;
    if (choice == 0) return attempt.FlushAll();
    if (choice == 1) return attempt.FlushDatabase();
    if (choice < 5) attempt.ReclaimExpired(2);
    const std::string name = std::to_string(random() % kKeys);
    const UnixMs deadline = random() % 2 == 0 ? kNoDeadline : now + random() % 60;
    KeyRef key = attempt.Open(name);
    if (choice < 25) return key.Delete();
    if (choice < 45 && key.exists()) return key.SetDeadline(deadline);
    key.SetString(std::string(random() % 40, static_cast<char>('a' + choice % 26)), deadline);
  }

  std::mt19937 random;
  UnixMs now = kStart;
  Keyspace keyspace{SlotRange()};
  Attempt attempt;
};

TEST_CASE("a record table holds what a map would, through growth, erasure and freezes") {
  std::mt19937 random(GENERATE(1, 2));
  RecordCache cache;
  RecordTable& table = cache.table();
  std::map<std::string, const Record*> model;
  std::set<const Record*> dirty;
  for (int step = 1; step <= 45'000; ++step) {
    const std::string name = std::to_string(random() % 8000);
    const HashedKey key(name);
    Cell* cell = table.Find(key);
    REQUIRE((cell ? cell->record() : nullptr) == model[name]);
    // The table grows, shrinks and grows again.
    const bool shrinking = step > 12'000 && step < 36'000;
    if (cell == nullptr) {
      if (!shrinking) model[name] = cache.Put(key, nullptr, {ValueType::kString}, {})->record();
    } else if (shrinking || random() % 2 == 0) {
      dirty.erase(std::exchange(model[name], nullptr));
      cache.Erase(key.hash, cell);
    } else {
      dirty.insert(cell->record());
      table.MarkDirty(key.hash, cell);
    }
    if (step % 3000 != 0) continue;
    table.ForEachUncut([](Cell& each) { each.Freeze(); });
    std::set<const Record*> frozen;
    table.ForEachUncut([&](Cell& each) {
      if (each.frozen() && !each.dirty()) frozen.insert(each.record());
      each.Thaw();
    });
    REQUIRE(frozen == std::exchange(dirty, {}));
  }
}

TEST_CASE("undo restores everything, and the effects that remain rebuild the keyspace") {
  Workload primary(GENERATE(range(1, 6)));
  Keyspace backup{SlotRange()};
  for (LogIndex index = 1; index <= 150; ++index) {
    for (int left = 3; left > 0; --left) {
      const Contents before = ContentsOf(primary.keyspace);
      const size_t effects_before = primary.keyspace.open_bytes();
      primary.RunAttempt();
      if (primary.random() % 2 == 0) continue;
      primary.attempt.Undo();
      REQUIRE(ContentsOf(primary.keyspace) == before);
      REQUIRE(primary.keyspace.open_bytes() == effects_before);
    }
    backup.Apply(index, primary.now, primary.keyspace.Seal());
    REQUIRE(ContentsOf(backup) == ContentsOf(primary.keyspace));
  }
}

TEST_CASE("cuts add up to the keyspace as it was frozen, whatever is written meanwhile") {
  Workload work(GENERATE(range(1, 6)));
  Contents store;
  const auto write = [&] {
    for (int left = work.random() % 12; left > 0; --left) {
      work.RunAttempt();
      if (work.random() % 4 == 0) work.attempt.Undo();
    }
    work.keyspace.Seal();
  };
  for (int round = 0; round < 100; ++round) {
    write();
    const Contents at_freeze = ContentsOf(work.keyspace);
    const Cut cut = work.keyspace.Freeze({Epoch{1}, work.keyspace.newest()});
    write();
    work.keyspace.TakeGarbage();
    for (const FrozenDatabase& frozen : cut.databases) {
      std::erase_if(store, [&](const auto& row) {
        return frozen.flushed && row.first.first == frozen.number;
      });
      for (const Record* record : frozen.records) Put(store, frozen.number, *record);
    }
    REQUIRE(store == at_freeze);
    work.keyspace.Thaw(cut);
  }
}

TEST_CASE("a reply waits only if it saw something uncommitted") {
  Keyspace keyspace{SlotRange()};
  Attempt attempt;
  const auto begin = [&](UnixMs now = kStart) -> Attempt& {
    attempt.Begin(keyspace, 0, now);
    return attempt;
  };
  const auto read_waits = [&](std::string_view key, UnixMs now = kStart) {
    begin(now).Open(key);
    return attempt.must_wait();
  };
  const auto commit = [&] {
    keyspace.Seal();
    keyspace.Committed(keyspace.newest());
  };
  begin().Open("a").SetString("1", kNoDeadline);
  CHECK(attempt.must_wait());
  begin().Open("b").SetString("1", kStart + 5);
  CHECK(read_waits("a"));
  CHECK(!read_waits("missing"));
  keyspace.Seal();
  CHECK(read_waits("a"));
  keyspace.Committed(1);
  CHECK(!read_waits("a"));

  begin().Open("a").Delete();
  CHECK(read_waits("a"));
  CHECK(!read_waits("b"));
  CHECK(read_waits("b", kStart + 6));  // Seeing an expiry is a write.
  begin().Open("c").SetString("1", kNoDeadline);
  commit();

  begin().FlushDatabase();
  CHECK(read_waits("c"));
  commit();
  CHECK(!read_waits("c"));
}

}  // namespace
}  // namespace ridge
