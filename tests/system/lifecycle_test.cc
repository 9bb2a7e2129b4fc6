// Starting, stopping and losing processes.

#include <algorithm>
#include <csignal>
#include <random>

#include "base/file_system.h"
#include "cluster/file_map_store.h"
#include "tests/support/status_checks.h"
#include "tests/system/deployment.h"

namespace ridge {
namespace {

void CheckRefusal(Words arguments, const std::string& why, int port = 0) {
  arguments.insert(arguments.end(), {"--port", std::to_string(port)});
  Process refused(Ridge(arguments));
  CHECK(refused.Wait() > 0);
  const std::string output = refused.output();
  CHECK_THAT(output, StartsWith("ridge: ") && Contains(why));
  CHECK(output.find('\n') + 1 == output.size());
}

TEST_CASE("data survives a stop, a kill and a change of --threads") {
  Deployment store(Layout::kLoneNode);
  Client writer(store.port());
  Fill(writer, 500);
  REQUIRE(writer.Run("SET dated 1 EXAT 9000000000") == "+OK");
  int round = 0;
  for (const auto& [kill, threads] : {std::pair(true, 3), {false, 1}, {true, 2}}) {
    CAPTURE(kill, threads);
    Client before(store.port());
    CHECK(before.Run(fmt::format("DEL key:{}", round)) == ":1");
    CHECK(before.Run("INCR key:100") == fmt::format(":{}", 100 + ++round));
    kill ? store.front().Kill() : store.front().Stop();
    store.StartFront(threads);

    Client after(store.port());
    CHECK(after.Run("MGET key:0 key:100 key:499") == fmt::format("[nil {} 499]", 100 + round));
    CHECK(after.Run("EXPIRETIME dated") == ":9000000000");
    CHECK(after.Run("DBSIZE") == fmt::format(":{}", 501 - round));
    CHECK(std::ssize(after.List("KEYS *")) == 501 - round);
  }
}

TEST_CASE("a stop under load loses no acknowledged write") {
  constexpr int kCounters = 32;
  Deployment store(Layout::kLoneNode);
  Client client(store.port());
  std::array<int, kCounters> acknowledged{};
  int rounds = 0;
  const auto deadline = std::chrono::steady_clock::now() + kPatience;
  for (bool open = true; open;) {
    REQUIRE(std::chrono::steady_clock::now() < deadline);
    for (int at = 0; at < kCounters; ++at) client.Send({"INCR", std::to_string(at)});
    ++rounds;
    for (int at = 0; at < kCounters && open; ++at) {
      const std::string reply = client.Receive();
      open = reply != Client::kClosed;
      if (open) REQUIRE(reply == fmt::format(":{}", ++acknowledged[at]));
    }
    if (rounds == 20) kill(store.front().process().pid(), SIGTERM);
  }
  REQUIRE(rounds > 20);
  store.front().AwaitCleanExit();
  store.StartFront();

  Client after(store.port());
  for (int at = 0; at < kCounters; ++at) {
    const int stored = std::stoi(after.RunWords({"GET", std::to_string(at)}));
    CHECK(stored >= acknowledged[at]);
    CHECK(stored <= rounds);
  }
}

TEST_CASE("RIDGE STATUS names a node that is down, until it returns") {
  Deployment store(Layout::kCluster);
  Client client(store.port());
  Fill(client, 100);
  CHECK_THAT(AwaitHealth(store.port()), !Contains(R"("up":false)") && !Contains("problem") &&
                                            Contains(R"("last_slot":16383)"));
  CHECK_THAT(client.Run("RIDGE WHERE {a}b"),
             StartsWith(R"({"slot":15495,)") && Contains(R"("primary":"n)"));
  store.node(2).Kill();
  CHECK_THAT(AwaitReply(store.port(), "RIDGE STATUS", "on n2: the node does not answer"),
             Contains(R"("healthy":false)") && Contains(R"("name":"n2","up":false)"));
  store.StartNode(2);
  AwaitHealth(store.port());
  CHECK(client.Run("INCR key:7") == ":8");
  CHECK(Client(store.node(2).port()).Run("DBSIZE") == ":100");
}

TEST_CASE("garbage on a peer port harms nothing") {
  Deployment store(Layout::kCluster);
  const auto map = Must(MakeFileMapStore(SystemFiles(), store.folder() / "map")->ReadNewer(0));
  std::mt19937 random(1);
  for (int round = 0; round < 100; ++round) {
    std::string garbage(1 + random() % 300, '\0');
    std::ranges::generate(garbage, std::ref(random));
    // Half get as far as a handler: a worker's number, then a well-framed message.
    if (round % 2 == 0) {
      garbage.insert(0, std::string{0, 20, 0, 0, 0, static_cast<char>(round / 2 % 8)});
    }
    RawClient stranger(map->FindNode("n1")->peer_port);
    stranger.Write(round == 1 ? "PING\r\n" : garbage);
    stranger.EndWriting();
    stranger.ReadToEnd();
  }
  Client client(store.port());
  Fill(client, 100);
  AwaitHealth(store.port());
}

TEST_CASE("ridge local restarts a killed node, keeps its data and leaves no child") {
  const ScratchDirectory folder;
  const Words arguments = {"local",     "--nodes", "3",     "--shards",   "6",
                           "--threads", "1",       "--dir", folder.path()};
  const auto pid_of = [](ServerProcess& local, int node) {
    return local.NumberAfter(fmt::format("started node n{} as process ", node));
  };
  ServerProcess first(arguments);
  AwaitHealth(first.port());
  Client client(first.port());
  Fill(client, 100);

  const pid_t victim = pid_of(first, 2);
  REQUIRE(kill(victim, SIGKILL) == 0);
  REQUIRE(Eventually([&] { return pid_of(first, 2) != victim; }));
  AwaitHealth(first.port());
  CHECK(client.Run("INCR key:7") == ":8");
  first.Stop();
  for (int node = 1; node <= 3; ++node) CHECK(kill(pid_of(first, node), 0) != 0);

  ServerProcess second(arguments);
  AwaitHealth(second.port());
  CHECK(Client(second.port()).Run("MGET key:7 key:99") == "[8 99]");
}

TEST_CASE("a start that cannot work says why in one line") {
  Deployment store(Layout::kCluster);
  const std::string unused = store.folder() / "unused";
  CheckRefusal({"node", "--dir", unused, "--colour"}, "--colour");
  CheckRefusal({"node", "--dir", unused, "--threads", "0"}, "--threads");
  CheckRefusal({"node", "--dir", unused}, "use another --port", store.port());
  CheckRefusal(store.NodeArguments(1), "is locked by another Ridge");
  CheckRefusal({"proxy", "--map", "file://relative"}, "--map must be file:// and an absolute path");

  ServerProcess other({"node", "--dir", store.folder() / "other", "--name", "other", "--map",
                       "file://" + store.folder() / "other-map", "--peer-port", "0", "--expect",
                       "1", "--shards", "1"});
  AwaitHealth(other.port());
  store.node(1).Stop();
  CheckRefusal(store.NodeArguments(1, "file://" + store.folder() / "other-map"),
               "belongs to cluster");
}

}  // namespace
}  // namespace ridge
