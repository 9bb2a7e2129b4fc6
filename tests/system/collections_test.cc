#include <random>

#include "base/coding.h"
#include "tests/system/deployment.h"

namespace ridge {
namespace {

TEST_CASE("collections give the same answers after kills, and pass ridge check on every node") {
  Deployment store(Layout::kCluster, {"--log-budget", "32mb"});
  Client client(store.port());
  const auto write = [&](int round) {
    Words hash{"HSET", "hash"}, list{"RPUSH", "list"}, set{"SADD", "set"}, sorted{"ZADD", "sorted"};
    for (int number = round; number < 3000; number += 3) {
      const std::string member = fmt::format("{:020}", number);
      const std::string value(number % 100 == 0 ? 20'000 : 30, 'a' + round);
      hash.insert(hash.end(), {member, value});
      list.push_back(value);
      set.push_back(member);
      sorted.insert(sorted.end(), {std::to_string(number % 77), member});
    }
    for (const Words& each : {hash, list, set, sorted}) {
      REQUIRE_THAT(client.RunWords(each), StartsWith(":"));
    }
    REQUIRE(client.Run(fmt::format("HEXPIRE hash 9999 FIELDS 1 {:020}", round)) == "[:1]");
    REQUIRE(client.Run("LTRIM list 300 -1") == "+OK");
    REQUIRE(client.Run("ZREMRANGEBYRANK sorted 100 399") == ":300");
    REQUIRE(client.Run("COPY hash {hash}copy REPLACE") == ":1");
  };
  const auto contents = [&] {
    Words replies;
    for (const char* line : {"HGETALL hash", "HGETALL {hash}copy", "LRANGE list 0 -1",
                             "SMEMBERS set", "ZRANGE sorted 0 -1 WITHSCORES"}) {
      replies.push_back(client.Run(line));
      REQUIRE(replies.back().starts_with('['));
    }
    return replies;
  };

  for (int node = 1; node <= 3; ++node) {
    write(node - 1);
    const Words before = contents();
    store.node(node).Kill();
    CHECK((contents() == before));
    store.StartNode(node);
    AwaitHealth(store.port());
  }
  CHECK(client.Run("HLEN hash") == ":3000");
  CHECK(client.Run("LLEN list") == ":2100");

  // More than the log's budget, so that the pages reach the stores.
  const Words before = contents();
  std::mt19937_64 random(1);
  std::string filler;
  while (filler.size() < size_t{1} << 20) filler += BytesOf(random());
  for (int count = 0; count < 64; ++count) {
    REQUIRE(client.RunWords({"SET", std::to_string(count), filler}) == "+OK");
  }
  for (int node = 1; node <= 3; ++node) store.node(node).Kill();
  for (int node = 1; node <= 3; ++node) store.StartNode(node);
  CHECK((contents() == before));
  AwaitHealth(store.port());

  store.front().Kill();
  for (int node = 1; node <= 3; ++node) store.node(node).Kill();
  Process check(Ridge({"check", store.folder().path()}));
  const int status = check.Wait();
  INFO(check.output());
  CHECK(status == 0);
}

}  // namespace
}  // namespace ridge
