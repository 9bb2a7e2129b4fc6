// Real processes that die, pause, stop and lose their disks, under a client that counts.

#include <csignal>
#include <filesystem>
#include <random>
#include <span>

#include "base/coding.h"
#include "tests/support/etcd_server.h"
#include "tests/system/counters.h"

namespace ridge {
namespace {

namespace fs = std::filesystem;

TEST_CASE("a client counts on through a kill, a pause, a stop, a lost disk and a damaged log") {
  Deployment store(Layout::kCluster);
  Counters counters(store.port());
  const auto heal = [&] {
    AwaitHealth(store.port());
    counters.AwaitProgress();
  };
  store.node(1).Kill();
  counters.AwaitProgress();
  store.StartNode(1);
  heal();

  kill(store.node(2).process().pid(), SIGSTOP);
  counters.AwaitProgress();
  kill(store.node(2).process().pid(), SIGCONT);
  heal();

  store.node(3).Stop();
  counters.AwaitProgress();
  store.StartNode(3);
  heal();

  store.node(1).Kill();
  fs::remove_all(store.folder() / "n1");
  store.StartNode(1);
  heal();

  store.node(3).Kill();
  fs::resize_file(store.folder() / "n3/log/roll", 5);
  store.StartNode(3);
  heal();
  store.node(2).Kill();
  counters.AwaitProgress();
}

TEST_CASE("a cluster on etcd serves while etcd is down, and fails over once it is back") {
  EtcdServer etcd;
  Deployment store(Layout::kCluster, {"--peer-host", "localhost"}, etcd.url());
  Counters counters(store.port());
  etcd.Kill();
  REQUIRE(
      Eventually([&] { return Has(store.front().process().output(), "no failover is possible"); }));
  counters.AwaitProgress();
  etcd.Restart();
  store.node(2).Kill();
  counters.AwaitProgress();
  store.StartNode(2);
  AwaitHealth(store.port());
}

TEST_CASE("a store that is gone is rebuilt from a peer's files, and passes ridge check") {
  constexpr int kValues = 100;
  const auto value = [](int number) {
    std::mt19937_64 random(number);
    std::string bytes(size_t{512} << 10, '\0');
    for (size_t at = 0; at < bytes.size(); at += 8) PutFixed(&bytes[at], random());
    return bytes;
  };
  // So little log that the first values are in the stores alone.
  Deployment store(Layout::kCluster, {"--log-budget", "32mb"});
  Client client(store.port());
  for (int number = 0; number < kValues; ++number) {
    REQUIRE(client.RunWords({"SET", std::to_string(number), value(number)}) == "+OK");
  }
  for (int node = 1; node <= 3; ++node) store.node(node).Kill();
  std::vector<fs::path> stores(fs::directory_iterator(store.folder() / "n2/shards"), {});
  for (const fs::path& path : std::span(stores).subspan(1)) fs::remove_all(path);
  for (int node = 1; node <= 3; ++node) store.StartNode(node);
  AwaitHealth(store.port());

  // It is the only whole copy that is left.
  for (const int node : {1, 3}) {
    store.node(node).Kill();
    fs::remove_all(store.folder() / fmt::format("n{}", node));
  }
  for (const int node : {1, 3}) store.StartNode(node);
  for (const int node : {1, 3}) store.node(node).port();
  AwaitHealth(store.port());
  for (int number = 0; number < kValues; ++number) {
    REQUIRE((client.RunWords({"GET", std::to_string(number)}) == value(number)));
  }
  store.node(2).Stop();
  Process check(Ridge({"check", store.folder() / "n2"}));
  const int status = check.Wait();
  INFO(check.output());
  CHECK(status == 0);
}

}  // namespace
}  // namespace ridge
