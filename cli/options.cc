#include "cli/options.h"

#include <fmt/core.h>
#include <uv.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <thread>

#include "base/memory_budget.h"
#include "base/version.h"
#include "cli/machine_memory.h"
#include "cluster/placement.h"
#include "protocol/text.h"

namespace ridge {
namespace {

constexpr int kDefaultCopies = 3;

// The nodes of a file map share one machine. Workers beyond its cores would only split the same
// commands into more batches and more syncs.
int AvailableCores(int nodes_on_machine) {
  const int share = static_cast<int>(std::thread::hardware_concurrency()) / nodes_on_machine;
  return std::clamp(std::min<int>(uv_available_parallelism(), share), 1, kMaxWorkers);
}

// Half is left to the page cache, which serves cold reads. Several nodes share four fifths.
size_t DefaultMemory(int nodes_on_machine) {
  const size_t usable = UsableMemoryBytes();
  return std::max(std::min(usable / 2, usable / 5 * 4 / nodes_on_machine),
                  MemoryBudget::kLeastBytes);
}

// Takes a size such as 512mb or 1.5GB, and gives its bytes.
CLI::Validator SizeFrom(uint64_t least) {
  std::map<std::string, double> units{{"", 1}, {"b", 1}};
  double bytes = 1;
  for (const std::string prefix : {"k", "m", "g", "t"}) {
    bytes *= 1024;
    for (const char* suffix : {"", "b", "ib"}) units[prefix + suffix] = bytes;
  }
  // Not CLI::AsNumberWithUnit, which rounds its result to six digits.
  const auto convert = [least, units](std::string& text) {
    char* suffix = nullptr;
    double size = std::strtod(text.c_str(), &suffix);
    const auto unit = units.find(Lowercase(suffix + std::strspn(suffix, " ")));
    size *= unit == units.end() ? 0 : unit->second;
    if (!(size >= static_cast<double>(least) && size <= 0x1p46)) {
      return fmt::format("give a size from {}mb to 64tb, such as 512mb or 8gb", least >> 20);
    }
    text = std::to_string(static_cast<uint64_t>(size));
    return std::string();
  };
  return {convert, ""};
}

CLI::Option* AddTimeFlag(CLI::App& command, const std::string& name, Duration& time,
                         double most_seconds, const std::string& description) {
  const std::map<std::string, double> units{{"ms", 0.001}, {"s", 1}, {"m", 60}, {"h", 3600}};
  const auto set = [&time](double seconds) { time = Duration(std::llround(seconds * 1000)); };
  return command.add_option_function<double>(name, set, description)
      ->transform(CLI::AsNumberWithUnit(units).description(""))
      ->check(CLI::Range(0.1, most_seconds).description(""))
      ->type_name("TIME")
      ->default_str(fmt::format("{}s", time.count() / 1000));
}

void AddFrontFlags(CLI::App& command, FrontOptions& front) {
  command.add_option("--port", front.port, "Port for clients; 0 takes a free one")
      ->check(CLI::Range(0, 65535));
  command.add_option("--bind", front.bind, "Address for clients");
  command
      .add_option("--threads", front.threads, "Workers; by default, one for each available core")
      ->check(CLI::Range(1, kMaxWorkers))
      ->default_str("");
  AddTimeFlag(command, "--request-timeout", front.request_timeout, 3600,
              "How long a command waits for its shard, such as 10s or 500ms");
  command
      .add_option("--memory", front.memory_bytes,
                  "Ceiling for each process; by default, up to half of the machine or cgroup")
      ->transform(SizeFrom(MemoryBudget::kLeastBytes))
      ->type_name("SIZE")
      ->default_str("");
}

// Returns --copies, whose default depends on the number of nodes.
CLI::Option* AddPlanFlags(CLI::App& command, ClusterPlan& plan) {
  command.add_option("--shards", plan.shards, "Shards in a new store")
      ->check(CLI::Range(1, kSlots));
  CLI::Option* copies =
      command.add_option("--copies", plan.copies, "Copies of each shard; at most one on a node");
  command.callback([&plan, copies] {
    if (copies->empty()) plan.copies = std::min(kDefaultCopies, plan.expect);
    if (plan.copies < 1 || plan.copies > plan.expect) {
      throw CLI::ValidationError(
          fmt::format("--copies must be from 1 to the number of nodes, {}", plan.expect));
    }
  });
  return copies->default_str(std::to_string(kDefaultCopies));
}

// Returns --map.
CLI::Option* AddMapFlags(CLI::App& command, MapAccess& access) {
  CLI::Option* map =
      command
          .add_option("--map", access.url,
                      "Where the cluster's map is kept: file:///some/folder, or "
                      "etcd://host:port[,host:port]/name, or etcds:// for TLS")
          ->check([](const std::string& given) { return given.empty() ? "the URL is empty" : ""; });
  for (CLI::Option* flag : {
           command.add_option("--map-user", access.user, "User name for etcd"),
           command.add_option("--map-password-file", access.password_file,
                              "File that holds that user's password"),
           command.add_option("--map-ca", access.ca_file,
                              "Certificates to trust for etcd, in place of the system's"),
           command.add_option("--map-cert", access.cert_file, "Certificate to show to etcd"),
           command.add_option("--map-key", access.key_file, "Key of that certificate"),
       }) {
    flag->needs(map);
  }
  return map;
}

CLI::App* AddNodeCommand(CLI::App& app, NodeOptions& node) {
  CLI::App& command =
      *app.add_subcommand("node", "Store data and serve clients, alone or in a cluster");
  command.add_option("--dir", node.dir, "Data directory");
  AddFrontFlags(command, node.front);
  CLI::Option* map = AddMapFlags(command, node.map);
  for (CLI::Option* needed : {
           command.add_option("--name", node.name, "This node's name in the cluster"),
           command
               .add_option("--peer-port", node.peer_port,
                           "Port for nodes and proxies; 0 takes a free one")
               ->check(CLI::Range(0, 65535)),
           command
               .add_option("--expect", node.plan.expect,
                           "The first this many nodes form the cluster")
               ->check(CLI::Range(1, kMaxExpectedNodes)),
       }) {
    map->needs(needed->needs(map)->default_str(""));
  }
  command.add_option("--peer-bind", node.peer_bind, "Address for nodes and proxies")->needs(map);
  command
      .add_option("--peer-host", node.peer_host,
                  "Host name or address by which they reach it; by default, --peer-bind")
      ->needs(map);
  AddTimeFlag(command, "--replace-after", node.replace_after, 7 * 24 * 3600,
              "How long another node may be away before its copies are rebuilt elsewhere")
      ->needs(map);
  AddPlanFlags(command, node.plan)->needs(map);
  command
      .add_option("--log-budget", node.log.budget_bytes,
                  "Log kept before cuts free it; bounds restart time")
      ->transform(SizeFrom(2 * node.log.segment_bytes))
      ->type_name("SIZE")
      ->default_str("512mb");
  return &command;
}

CLI::App* AddProxyCommand(CLI::App& app, ProxyOptions& proxy) {
  CLI::App& command = *app.add_subcommand("proxy", "Serve clients of a cluster, storing nothing");
  AddMapFlags(command, proxy.map)->required();
  AddFrontFlags(command, proxy.front);
  return &command;
}

void AddLocalCommand(CLI::App& app, LocalOptions& local) {
  CLI::App& command =
      *app.add_subcommand("local", "Run a whole cluster on this machine, behind a proxy");
  command.add_option("--nodes", local.plan.expect, "Nodes to start")->check(CLI::Range(1, 64));
  command.add_option("--dir", local.dir, "Folder for the map and the nodes' data");
  AddFrontFlags(command, local.front);
  AddPlanFlags(command, local.plan);
}

CLI::App* AddCheckCommand(CLI::App& app, CheckOptions& check) {
  CLI::App& command =
      *app.add_subcommand("check", "Look for damage in a stopped node's data, changing nothing");
  command.add_option("DIR", check.dir, "The --dir of a node or of ridge local")->required();
  return &command;
}

}  // namespace

Invocation ParseCommandLine(int argc, char** argv) {
  CLI::App app("Ridge: a durable, replicated store that looks like one big Redis", "ridge");
  app.set_version_flag("--version", fmt::format("ridge {}", Version()));
  app.option_defaults()->always_capture_default();
  app.require_subcommand(0, 1);
  NodeOptions node;
  ProxyOptions proxy;
  LocalOptions local;
  CheckOptions check;
  const CLI::App* node_command = AddNodeCommand(app, node);
  const CLI::App* proxy_command = AddProxyCommand(app, proxy);
  AddLocalCommand(app, local);
  const CLI::App* check_command = AddCheckCommand(app, check);
  try {
    app.parse(argc, argv);
    if (app.get_subcommands().empty())
      throw CLI::ValidationError("name a command: node, proxy, local or check");
  } catch (const CLI::Success& done) {
    return Exit{app.exit(done)};
  } catch (const CLI::ParseError& error) {
    const std::string command =
        app.get_subcommands().empty() ? "" : app.get_subcommands().front()->get_name() + " ";
    fmt::print(stderr, "ridge: {}; see ridge {}--help\n", error.what(), command);
    return Exit{2};
  }
  const auto with_defaults = [](auto options, int nodes_on_machine) {
    FrontOptions& front = options.front;
    if (front.threads == 0) front.threads = AvailableCores(nodes_on_machine);
    if (front.memory_bytes == 0) front.memory_bytes = DefaultMemory(nodes_on_machine);
    return options;
  };
  if (*check_command) return check;
  if (*node_command) return with_defaults(node, node.nodes_on_machine());
  if (*proxy_command) return with_defaults(proxy, 1);
  return with_defaults(local, local.plan.expect);
}

}  // namespace ridge
