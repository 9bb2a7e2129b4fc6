// Real processes in network namespaces, parted by nftables. The namespaces have no names and no way
// out, and end with the test.

#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "tests/system/counters.h"

namespace ridge {
namespace {

Descriptor CurrentNetwork() {
  return Descriptor(open("/proc/thread-self/ns/net", O_RDONLY | O_CLOEXEC));
}

void Run(Words command, std::string_view input) {
  Process process(std::move(command), input);
  const int status = process.Wait();
  INFO(process.output());
  REQUIRE(status == 0);
}

void Ip(std::string_view lines) { Run({"ip", "-batch", "-"}, lines); }

// The calling thread, and what it starts, is in a network until this is destroyed.
class Visit {
 public:
  // Null for a new one.
  explicit Visit(const Descriptor* network)
      : arrived_((network ? setns(network->get(), CLONE_NEWNET) : unshare(CLONE_NEWNET)) == 0) {}
  ~Visit() { setns(home_.get(), CLONE_NEWNET); }

  bool arrived() const { return arrived_; }

 private:
  const Descriptor home_ = CurrentNetwork();
  const bool arrived_;
};

// A network that is joined to the bridge of the present one.
Descriptor AddMachine(int number) {
  Descriptor network;
  {
    const Visit visit(nullptr);
    REQUIRE(visit.arrived());
    network = CurrentNetwork();
  }
  Ip(
      fmt::format("link add port{0} type veth peer name wire netns /proc/{1}/fd/{2}\n"
                  "link set port{0} master hub up\n",
                  number, getpid(), network.get()));
  const Visit visit(&network);
  REQUIRE(visit.arrived());
  Ip(fmt::format("address add 10.77.0.{}/24 dev wire\nlink set wire up\nlink set lo up\n", number));
  return network;
}

TEST_CASE("a node that is cut off serves nothing stale, and rejoins") {
  const Visit hub(nullptr);
  if (!hub.arrived()) {
    WARN("SKIPPED: making network namespaces needs root");
    return;
  }
  Ip("link add hub type bridge\naddress add 10.77.0.9/24 dev hub\nlink set hub up\nlink set lo "
     "up\n");
  const ScratchDirectory folder;
  const std::string map = "file://" + folder / "map";
  std::vector<Descriptor> networks;
  std::vector<std::unique_ptr<ServerProcess>> nodes;
  for (int number = 1; number <= 3; ++number) {
    const Visit visit(&networks.emplace_back(AddMachine(number)));
    REQUIRE(visit.arrived());
    const std::string name = fmt::format("n{}", number);
    nodes.push_back(std::make_unique<ServerProcess>(
        Words{"node", "--dir", folder / name, "--name", name, "--map", map, "--expect", "3",
              "--shards", "6", "--threads", "1", "--request-timeout", "1s", "--peer-port", "0",
              "--peer-bind", fmt::format("10.77.0.{}", number)}));
  }
  ServerProcess proxy({"proxy", "--map", map, "--threads", "1", "--request-timeout", "60s"});
  AwaitHealth(proxy.port());
  Client outside(proxy.port());
  Counters counters(proxy.port());

  // It still reaches the map, so only its own restraint keeps it from taking shards over.
  const std::string_view rule =
      GENERATE("hook input priority 0; iif wire drop;", "hook output priority 0; oif wire drop;");
  const Words keys = Fill(outside, 24);
  const Visit inside(&networks[0]);
  REQUIRE(inside.arrived());
  Run({"nft", "-f", "-"},
      fmt::format("table ip cut {{\nchain cut {{ type filter {} }}\n}}\n", rule));
  counters.AwaitProgress();
  for (const std::string& key : keys) REQUIRE(outside.RunWords({"SET", key, "new"}) == "+OK");
  Client cut_off(nodes[0]->port());
  for (const std::string& key : keys) cut_off.Send({"GET", key});
  for (size_t left = keys.size(); left > 0; --left)
    CHECK_THAT(cut_off.Receive(), StartsWith("-TRYAGAIN"));

  Run({"nft", "delete", "table", "ip", "cut"}, "");
  REQUIRE(Eventually([&] { return Has(outside.Run("RIDGE STATUS"), R"("healthy":true)"); }));
  counters.AwaitProgress();
  CHECK(Eventually([&] { return cut_off.RunWords({"GET", keys[0]}) == "new"; }));
}

}  // namespace
}  // namespace ridge
