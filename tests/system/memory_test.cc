#include <uv.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "cli/machine_memory.h"
#include "cli/options.h"
#include "tests/system/deployment.h"

namespace ridge {
namespace {

// A sanitizer's own memory is resident too.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr bool kResidentSizeIsRidges = false;
#else
constexpr bool kResidentSizeIsRidges = true;
#endif

template <typename Options>
size_t ParsedMemory(Words words) {
  words.insert(words.begin(), "ridge");
  std::vector<char*> argv;
  for (std::string& word : words) argv.push_back(word.data());
  const Invocation parsed = ParseCommandLine(static_cast<int>(argv.size()), argv.data());
  return std::get<Options>(parsed).front.memory_bytes;
}

size_t PeakResidentMib(pid_t pid) {
  std::ifstream status(fmt::format("/proc/{}/status", pid));
  size_t kib = 0;
  for (std::string word; status >> word;) {
    if (word == "VmHWM:") status >> kib;
  }
  return kib >> 10;
}

TEST_CASE("a node keeps more than its memory, within its memory, through a kill") {
  constexpr int kKeys = kResidentSizeIsRidges ? 2400 : 400;
  const ScratchDirectory folder;
  const Words arguments = {"node",      "--dir", folder / "data",     "--memory", "96MB",
                           "--threads", "2",     "--request-timeout", "60s"};
  const auto value_of = [](int key) {
    return std::string(key % 2 == 0 ? 4000 : 200'000, static_cast<char>('a' + key % 26));
  };
  const auto check_peak = [](ServerProcess& node) {
    if (kResidentSizeIsRidges) CHECK(PeakResidentMib(node.process().pid()) <= 96 * 115 / 100);
  };
  {
    ServerProcess node(arguments);
    Client client(node.port());
    for (int key = 0; key < kKeys; ++key) {
      REQUIRE(client.RunWords({"SET", std::to_string(key), value_of(key)}) == "+OK");
    }
    CHECK_THAT(client.RunWords({"SET", "0", std::string(13 << 20, 'x')}), StartsWith("-OOM"));
    CHECK(client.Run("CONFIG GET maxmemory") == "[maxmemory 100663296]");
    check_peak(node);
    node.Kill();
  }
  ServerProcess node(arguments);
  Client client(node.port());
  for (int key = 0; key < kKeys; ++key) {
    REQUIRE((client.RunWords({"GET", std::to_string(key)}) == value_of(key)));
  }
  check_peak(node);
}

TEST_CASE("the memory flag takes sizes as people write them, and refuses others") {
  const ScratchDirectory folder;
  for (const char* size : {"1.5gb", "1536M", "1.5 GiB", "1610612736"}) {
    ServerProcess node({"node", "--dir", folder / "data", "--memory", size});
    CHECK(Client(node.port()).Run("CONFIG GET maxmemory") == "[maxmemory 1610612736]");
  }
  for (const char* size : {"0", "63mb", "-1gb", "lots", "2 pigs", "", "1e30gb", "nan"}) {
    CAPTURE(size);
    Process refused(Ridge({"node", "--dir", folder / "data", "--port", "0", "--memory", size}));
    CHECK(refused.Wait() == 2);
    CHECK_THAT(refused.output(), Contains("--memory"));
  }
}

TEST_CASE(
    "by default a process takes half the memory, and nodes on one machine share four fifths") {
  const auto at_least_64_mib = [](size_t bytes) { return std::max(bytes, size_t{64} << 20); };
  const size_t half = at_least_64_mib(UsableMemoryBytes() / 2);
  const size_t shared = UsableMemoryBytes() / 5 * 4;
  const auto of_member = [](const char* map, const char* nodes) {
    return ParsedMemory<NodeOptions>(
        {"node", "--map", map, "--name", "n", "--peer-port", "0", "--expect", nodes});
  };
  CHECK(ParsedMemory<NodeOptions>({"node"}) == half);
  CHECK(ParsedMemory<ProxyOptions>({"proxy", "--map", "file:///map"}) == half);
  CHECK(of_member("etcd://127.0.0.1:1/ridge", "4") == half);
  CHECK(of_member("file:///map", "4") == at_least_64_mib(shared / 4));
  CHECK(ParsedMemory<LocalOptions>({"local", "--nodes", "3"}) == at_least_64_mib(shared / 3));
}

TEST_CASE("the usable memory is the lowest limit of a cgroup and those above it") {
  const ScratchDirectory root;
  std::filesystem::create_directories(root / "proc/self");
  std::filesystem::create_directories(root / "sys/fs/cgroup/pod/ridge");
  std::filesystem::create_directories(root / "sys/fs/cgroup/memory");
  root.Put("proc/self/cgroup", "5:cpu:/other\n4:memory:/hidden/by/the/container\n0::/pod/ridge\n");
  root.Put("sys/fs/cgroup/pod/ridge/memory.max", "max\n");
  CHECK(UsableMemoryBytes(root.path()) == uv_get_total_memory());
  root.Put("sys/fs/cgroup/pod/memory.max", "3000\n");
  CHECK(UsableMemoryBytes(root.path()) == 3000);
  root.Put("sys/fs/cgroup/memory/memory.limit_in_bytes", "2000\n");
  CHECK(UsableMemoryBytes(root.path()) == 2000);
}

}  // namespace
}  // namespace ridge
