// The router's own commands, and clients of all kinds.

#include <deque>
#include <fstream>

#include "node/commands/call.h"
#include "proxy/handlers.h"
#include "tests/system/deployment.h"

namespace ridge {
namespace {

int64_t AddressSpaceBytes(pid_t pid) {
  int64_t pages = 0;
  std::ifstream(fmt::format("/proc/{}/statm", pid)) >> pages;
  REQUIRE(pages > 0);
  return pages * getpagesize();
}

std::string RunTool(Words command, int port, std::string_view input = "") {
  command.insert(command.end(), {"-h", "127.0.0.1", "-p", std::to_string(port)});
  Process tool(command, input);
  const int status = tool.Wait();
  INFO(tool.output());
  CHECK(status == 0);
  return tool.output();
}

TEST_CASE("every row of the command table has the handlers that its route needs") {
  for (const CommandSpec& spec : CommandTable()) {
    CAPTURE(spec.name);
    const bool runs_bare = !spec.Has(kContainer) || spec.AcceptsWords(1);
    const bool several_keys = spec.keys.last != spec.keys.first;
    const RouterBinding& binding = FindRouterBinding(spec.id());
    CHECK((binding.at_once != nullptr) == (spec.route == Route::kRouter && runs_bare));
    // A command on several keys that has none is refused when they lie in several shards.
    if (!several_keys) {
      CHECK((binding.fan_out != nullptr) ==
            (spec.route == Route::kCluster && !spec.Has(kInternal)));
    }
    CHECK((ShardBindings()[spec.id()].handler != nullptr) ==
          (spec.route == Route::kKeys || spec.name.starts_with("shard.")));
  }
}

TEST_CASE("a connection keeps its protocol, name and database until RESET") {
  Deployment store(EachLayout());
  RawClient client(store.port());
  CHECK(client.Run("HELLO 4") == "-NOPROTO unsupported protocol version\r\n");
  CHECK_THAT(client.Run("HELLO 3 SETNAME 'a b'"), StartsWith("-ERR Client names cannot contain"));
  CHECK_THAT(client.Run("HELLO 2"), StartsWith("*14\r\n") && Contains("proto\r\n:2\r\n"));
  CHECK(client.Run("SET a \"x\\ty\"\n\nGET b") == "+OK\r\n$-1\r\n");

  CHECK_THAT(client.Run("HELLO 3 SETNAME me"), StartsWith("%7\r\n") && Contains("proto\r\n:3\r\n"));
  CHECK(client.Run("GET b") == "_\r\n");
  CHECK(client.Run("MGET b a") == "*2\r\n_\r\n$3\r\nx\ty\r\n");
  CHECK(client.Run("CONFIG GET databases") == "%1\r\n$9\r\ndatabases\r\n$2\r\n16\r\n");
  CHECK(client.Run("INFO cluster") == "=34\r\ntxt:# Cluster\r\ncluster_enabled:0\r\n\r\n");
  CHECK(client.Run("CLIENT GETNAME") == "$2\r\nme\r\n");
  CHECK(client.Run("CLIENT SETNAME you\nCLIENT SETINFO lib-name x\nSELECT 2") ==
        "+OK\r\n+OK\r\n+OK\r\n");
  CHECK_THAT(client.Run("CLIENT INFO"),
             Contains(" name=you ") && Contains(" db=2 ") && Contains(" lib-name=x "));
  CHECK(client.Run("CLIENT ID") != RawClient(store.port()).Run("CLIENT ID"));

  CHECK(client.Run("RESET\nCLIENT GETNAME\nEXISTS a") == "+RESET\r\n$-1\r\n:1\r\n");
  client.Write("INCR n\r\nQUIT\r\nINCR n\r\n");
  CHECK(client.ReadToEnd() == ":1\r\n+OK\r\n");
  CHECK(Client(store.port()).Run("GET n") == "1");
}

TEST_CASE("the server describes its commands, its settings and itself") {
  Deployment store(EachLayout());
  Client client(store.port());
  const Words names = client.List("COMMAND LIST");
  CHECK(client.Run("COMMAND COUNT") ==
        fmt::format(":{}", std::ranges::count_if(
                               names, [](const std::string& name) { return !Has(name, "|"); })));
  CHECK(client.Run("COMMAND LIST FILTERBY PATTERN getr*") == "[getrange]");
  CHECK_THAT(client.Run("COMMAND"), Contains("[mset :-3 [+write +denyoom] :1 :-1 :2 "));
  CHECK_THAT(client.Run("COMMAND INFO none GET"), StartsWith("[nil [get :2 [+readonly +fast] :1"));
  CHECK_THAT(client.Run("COMMAND DOCS get"), StartsWith("[get [summary "));
  CHECK_THAT(client.Run("COMMAND HELP"), Contains("COMMAND GETKEYS"));
  CHECK(client.Run("COMMAND GETKEYS MSETEX 2 a 1 b 2 NX") == "[a b]");
  CHECK(client.Run("COMMAND GETKEYS PING") == "-ERR The command has no key arguments");
  CHECK(client.Run("COMMAND INFO shard.flush") == "[nil]");
  CHECK_THAT(client.Run("shard.flush all"), StartsWith("-ERR unknown command"));

  CHECK(client.Run("CONFIG GET append* none") == "[appendonly yes appendfsync always]");
  const std::string ceiling = client.List("CONFIG GET maxmemory").at(1);
  CHECK(std::stoull(ceiling) >= MemoryBudget::kLeastBytes);
  CHECK_THAT(client.Run("INFO memory"),
             Contains("\r\nmaxmemory:" + ceiling + "\r\n") && Contains("\r\nused_memory_human:"));
  CHECK_THAT(client.Run("CONFIG SET save ''"), StartsWith("-ERR unknown subcommand"));
  CHECK_THAT(client.Run("INFO"), Contains(fmt::format("\r\ntcp_port:{}\r\n", store.port())) &&
                                     Contains("\r\nloading:0\r\n") && Contains("# Keyspace"));
  CHECK(client.Run("INFO none").empty());
}

TEST_CASE("a malformed request closes its own connection only") {
  Deployment store(Layout::kLoneNode);
  Client bystander(store.port());
  RawClient client(store.port());
  client.Write("INCR n\r\n*1\r\n$x\r\nINCR n\r\n");
  CHECK(client.ReadToEnd() == ":1\r\n-ERR Protocol error: invalid bulk length\r\n");
  CHECK(bystander.Run("GET n") == "1");
}

TEST_CASE("a declared length reserves no memory before its bytes come") {
  Deployment store(Layout::kLoneNode);
  const int64_t before = AddressSpaceBytes(store.front().process().pid());
  std::deque<RawClient> clients;
  while (clients.size() < 16) {
    clients.emplace_back(store.port())
        .Write("PING\r\n*3\r\n$3\r\nSET\r\n$1\r\nk\r\n$134217728\r\n");
    REQUIRE(clients.back().Read(7) == "+PONG\r\n");
  }
  CHECK(Client(store.port()).Run("DBSIZE") == ":0");
  CHECK(AddressSpaceBytes(store.front().process().pid()) - before < int64_t{1} << 30);
}

TEST_CASE("a million commands may be written before any reply is read") {
  Deployment store(Layout::kLoneNode);
  std::string commands;
  std::string replies;
  for (int count = 1; count <= 1'000'000; ++count) {
    commands += "*2\r\n$4\r\nINCR\r\n$1\r\nn\r\n";
    replies += ":" + std::to_string(count) + "\r\n";
  }
  RawClient client(store.port());
  REQUIRE(client.Write(commands));
  client.EndWriting();
  const bool all_in_order = client.ReadToEnd() == replies;
  CHECK(all_in_order);
}

TEST_CASE("redis-cli and redis-benchmark work") {
  Deployment store(EachLayout());
  std::string commands;
  for (int number = 0; number < 500; ++number) commands += fmt::format("SET k{} v\r\n", number);
  CHECK_THAT(RunTool({"redis-cli", "--pipe"}, store.port(), commands),
             Contains("errors: 0, replies: 500"));
  CHECK(std::ranges::count(RunTool({"redis-cli", "--scan"}, store.port()), '\n') == 500);
  CHECK_THAT(
      RunTool({"redis-benchmark", "-t", "set,get,incr,mset,ping", "-n", "200", "-q"}, store.port()),
      Contains("MSET") && !Contains("WARNING") && !Contains("ERR"));
  CHECK(std::stoi(Client(store.port()).Run("GET counter:__rand_int__")) >= 200);
}

}  // namespace
}  // namespace ridge
