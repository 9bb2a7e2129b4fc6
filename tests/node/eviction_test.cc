#include <fmt/core.h>

#include <catch2/catch.hpp>
#include <map>
#include <random>

#include "node/store/row_reader.h"
#include "tests/node/store_rows.h"
#include "tests/support/backed_keyspace.h"
#include "tests/support/status_checks.h"

namespace ridge {
namespace {

struct Cache : BackedKeyspace {
  void Set(const std::string& key, std::string_view bytes, UnixMs deadline = kNoDeadline) {
    Run(now, [&](Attempt& attempt) { attempt.Open(key).SetString(bytes, deadline); });
  }
  void Delete(const std::string& key) {
    Run(now, [&](Attempt& attempt) { attempt.Open(key).Delete(); });
  }
  std::string Get(const std::string& key) {
    std::string bytes;
    Run(now, [&](Attempt& attempt) {
      const KeyRef ref = attempt.Open(key);
      bytes.resize(ref.size());
      if (ref.Fetch(0, bytes.size())) ref.CopyTo(bytes.data(), 0, bytes.size());
    });
    return bytes;
  }
  size_t RowsOfKind(char kind) {
    return Must(RowsUnder(*store().Read(std::string(1, kind + 1)), std::string(1, kind))).size();
  }
  size_t held() { return keyspace().usage().held; }

  UnixMs now = 1000;
};

TEST_CASE_METHOD(Cache, "a scan of many times the cache leaves the hot keys in it") {
  cache_bytes = 400'000;
  const std::string value(GENERATE(1000, 5 * kPageBytes), 'v');
  const size_t scanned = 2'000'000 / value.size();
  for (size_t key = 0; key < scanned; ++key) Set(fmt::format("cold{}", key), value);
  Settle();
  const auto use_hot_keys = [&] {
    for (int key = 0; key < 500; ++key) Get(fmt::format("hot{}", key));
  };
  for (int key = 0; key < 500; ++key) Set(fmt::format("hot{}", key), std::string(100, 'h'));
  use_hot_keys();
  use_hot_keys();
  use_hot_keys();
  Settle();

  for (size_t key = 0; key < scanned; ++key) {
    REQUIRE(Get(fmt::format("cold{}", key)).size() == value.size());
    REQUIRE(held() <= cache_bytes + 2 * value.size() + 40'000);
  }
  const size_t before = loaded();
  use_hot_keys();
  CHECK(loaded() == before);
}

TEST_CASE_METHOD(Cache, "keys that were hot give way to those that are hot now") {
  cache_bytes = 200'000;
  const auto use = [&](int first) {
    for (int key = first; key < first + 130; ++key) Get(std::to_string(key));
  };
  for (int key = 0; key < 260; ++key) Set(std::to_string(key), std::string(1000, 'v'));
  for (int round = 0; round < 4; ++round) use(0);
  Settle();
  for (int round = 0; round < 30; ++round) use(130);
  const size_t before = loaded();
  use(130);
  CHECK(loaded() - before < 13);
}

TEST_CASE_METHOD(Cache, "memory comes back after eviction, deletion and overwriting") {
  std::mt19937 random(1);
  for (int key = 0; key < 20'000; ++key) Set(std::to_string(key), "1", now + 1 + key);
  const size_t full = held();
  SECTION("eviction") { cache_bytes = 0; }
  SECTION("deletion") {
    for (int key = 0; key < 20'000; ++key) Delete(std::to_string(key));
    for (int write = 0; write < 2000; ++write) Set("churn", std::string(random() % 1000, 'v'));
  }
  Settle();
  CHECK(held() < full / 10);
}

TEST_CASE_METHOD(Cache, "sweeps move records without changing them") {
  std::mt19937 random(GENERATE(1, 2));
  cache_bytes = GENERATE(size_t{50'000}, SIZE_MAX);
  std::map<std::string, std::string> model;
  for (int step = 1; step <= 2000; ++step) {
    const std::string key = std::to_string(random() % 300);
    REQUIRE((Get(key) == model[key]));
    model[key].assign(random() % 50 == 0 ? random() % 40'000 : random() % 600, 'a' + step % 26);
    Set(key, model[key], random() % 2 == 0 ? kNoDeadline : now + 1 + random() % 5);
    if (step % 250 == 0) Settle();
  }
}

TEST_CASE_METHOD(Cache, "the pages of a string leave the store with it, unread") {
  cache_bytes = 0;
  Set("stays", std::string(2 * kPageBytes, 's'));
  Set("goes", std::string(5 * kPageBytes, 'g'), now + 10);
  Settle();
  REQUIRE(RowsOfKind('b') == 7);
  SECTION("deleted") { Delete("goes"); }
  SECTION("replaced") { Set("goes", "short"); }
  SECTION("expired") {
    now += 11;
    Get("goes");
  }
  Settle();
  CHECK(RowsOfKind('b') == 2);
  CHECK(loaded() == 1);

  Run(now, [](Attempt& attempt) { attempt.FlushAll(); });
  Settle();
  CHECK(RowsOfKind('b') == 0);
}

TEST_CASE_METHOD(Cache, "a key that came and went between cuts costs the store nothing") {
  Set("brief", std::string(2 * kPageBytes, 'v'));
  Delete("brief");
  CHECK(!keyspace().HasDeletions());
  CHECK(keyspace().Freeze({Epoch{1}, keyspace().newest()}).databases.at(0).records.empty());
}

TEST_CASE_METHOD(Cache, "a load that a write and an eviction overtook is not believed") {
  cache_bytes = 0;
  Set("key", "old");
  Settle();
  const bool pinned = GENERATE(false, true);
  Pins pins;
  if (pinned) pins.Add(keyspace().pins(), {HashedKey("key").hash});
  const StoreView view = keyspace().view();
  int64_t room = 100;
  const std::vector<StoredKey> slow_load = Must(ReadKeys(store(), {{.name = "key"}}, room));

  std::string now_holds;
  SECTION("set") { Set("key", now_holds = "new"); }
  SECTION("deleted") { Delete("key"); }
  SECTION("flushed") {
    Run(now, [](Attempt& attempt) { attempt.FlushAll(); });
    Set("other", "key");
  }
  Settle();
  keyspace().Install(view, pinned, slow_load);
  CHECK(Get("key") == now_holds);
}

}  // namespace
}  // namespace ridge
