// Figures and settings of the server, under Redis' names.

#include <absl/container/btree_map.h>
#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "base/resident.h"
#include "base/version.h"
#include "protocol/glob.h"
#include "protocol/text.h"
#include "proxy/handlers.h"
#include "proxy/survey.h"

namespace ridge {
namespace {

using Fields = std::vector<std::pair<std::string, std::string>>;

template <typename Value>
Fields::value_type Field(std::string name, const Value& value) {
  return {std::move(name), fmt::format("{}", value)};
}

// Such as "1.50G".
std::string ForPeople(size_t bytes) {
  auto size = static_cast<double>(bytes) / 1024;
  std::string_view units = "KMGT";
  for (; size >= 1024 && units.size() > 1; units.remove_prefix(1)) size /= 1024;
  return fmt::format("{:.2f}{}", size, units.front());
}

// The text of INFO, made of the sections that were asked for.
class InfoText {
 public:
  explicit InfoText(Args names) {
    for (const std::string_view name : names) wanted_.push_back(Lowercase(name));
  }

  bool Wants(std::string_view section) const {
    return wanted_.empty() || std::ranges::any_of(wanted_, [&](const std::string& name) {
             return name == "all" || name == "default" || name == "everything" ||
                    EqualsIgnoreCase(name, section);
           });
  }

  void Add(std::string_view section, const Fields& fields) {
    if (!Wants(section)) return;
    text_ += fmt::format("{}# {}\r\n", text_.empty() ? "" : "\r\n", section);
    for (const auto& [name, value] : fields) text_ += fmt::format("{}:{}\r\n", name, value);
  }

  const std::string& text() const { return text_; }

 private:
  std::vector<std::string> wanted_;
  std::string text_;
};

void AddProcessSections(InfoText& info, const RouterCall& call) {
  const ServerInfo& server = call.server;
  const MemoryBudget& memory = server.memory;
  const size_t resident_bytes = ResidentBytes();
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  const auto seconds = [](timeval time) {
    return fmt::format("{}.{:06}", time.tv_sec, time.tv_usec);
  };

  info.Add("Server",
           {Field("redis_version", kRedisVersion), Field("redis_mode", "standalone"),
            Field("ridge_version", Version()), Field("ridge_role", server.role),
            Field("ridge_threads", server.threads), Field("process_id", getpid()),
            Field("tcp_port", server.port),
            Field("uptime_in_seconds", (call.clock.Now() - server.started_at).count() / 1000)});
  info.Add("Clients", {Field("connected_clients", server.clients.load()),
                       Field("maxclients", ServerInfo::kMaxClients)});
  info.Add(
      "Memory",
      {Field("used_memory", resident_bytes), Field("used_memory_human", ForPeople(resident_bytes)),
       Field("used_memory_rss", resident_bytes), Field("maxmemory", memory.ceiling()),
       Field("maxmemory_human", ForPeople(memory.ceiling())),
       Field("maxmemory_policy", "noeviction"), Field("ridge_cache_bytes", memory.cached()),
       Field("ridge_cache_allowance", memory.cache_allowance()),
       Field("ridge_transit_bytes", memory.transit())});
  info.Add("Persistence", {Field("loading", call.map == nullptr ? 1 : 0)});
  info.Add("Stats", {Field("total_connections_received", server.connections_received.load()),
                     Field("total_commands_processed", server.commands.load())});
  info.Add("Replication", {Field("role", "master")});
  info.Add("CPU", {Field("used_cpu_sys", seconds(usage.ru_stime)),
                   Field("used_cpu_user", seconds(usage.ru_utime))});
  info.Add("Cluster", {Field("cluster_enabled", 0)});
}

void AddStoreSections(InfoText& info, const Survey& survey) {
  absl::btree_map<int, CopyReport::Keys> databases;
  int with_problem = 0;
  int uncounted = 0;
  for (const ShardConfig& shard : survey.map().shards) {
    with_problem += survey.ProblemOf(shard).empty() ? 0 : 1;
    const CopyReport* primary = survey.Find(shard, shard.primary());
    if (primary == nullptr || !primary->serving) {
      ++uncounted;
      continue;
    }
    for (const CopyReport::Keys& each : primary->databases) {
      databases[each.database].keys += each.keys;
      databases[each.database].with_deadline += each.with_deadline;
    }
  }
  info.Add("Ridge", {Field("ridge_nodes", survey.map().nodes.size()),
                     Field("ridge_shards", survey.map().shards.size()),
                     Field("ridge_shards_unhealthy", with_problem),
                     Field("ridge_shards_uncounted", uncounted)});
  Fields keyspace;
  for (const auto& [number, count] : databases) {
    // Tools that parse this line need avg_ttl. As in Redis, 0 says that there is no estimate.
    keyspace.emplace_back(
        fmt::format("db{}", number),
        fmt::format("keys={},expires={},avg_ttl=0", count.keys, count.with_deadline));
  }
  info.Add("Keyspace", keyspace);
}

void Info(FanOut& fan_out, const RouterCall& call) {
  InfoText info(call.args.subspan(1));
  AddProcessSections(info, call);
  if (call.map == nullptr || !(info.Wants("Ridge") || info.Wants("Keyspace")))
    return fan_out.reply().Text(info.text());
  Survey::Take(fan_out, [&fan_out, info = std::move(info)](const Survey& survey) mutable {
    AddStoreSections(info, survey);
    fan_out.reply().Text(info.text());
  });
}

// The settings that tools ask for, with the values under which Redis behaves as Ridge does.
void ConfigGet(const RouterCall& call) {
  Fields settings = {Field("appendonly", "yes"),
                     Field("appendfsync", "always"),
                     Field("save", ""),
                     Field("databases", kDatabases),
                     Field("maxclients", ServerInfo::kMaxClients),
                     Field("maxmemory", call.server.memory.ceiling()),
                     Field("maxmemory-policy", "noeviction"),
                     Field("port", call.server.port),
                     Field("proto-max-bulk-len", kMaxValueBytes),
                     Field("client-query-buffer-limit", call.server.input_limit())};
  std::erase_if(settings, [&](const auto& setting) {
    return std::ranges::none_of(call.args.subspan(2), [&](std::string_view pattern) {
      return GlobMatch(Lowercase(pattern), setting.first);
    });
  });
  call.reply().Map(settings.size());
  for (const auto& [name, value] : settings) {
    call.reply().Bulk(name);
    call.reply().Bulk(value);
  }
}

void Time(const RouterCall& call) {
  const UnixMs now = call.clock.WallTime();
  call.reply().Array(2);
  call.reply().Bulk(std::to_string(now / 1000));
  call.reply().Bulk(std::to_string(now % 1000 * 1000));
}

}  // namespace

std::span<const RouterBinding> InfoCommands() {
  static constexpr RouterBinding kBindings[] = {
      {"info", Info}, {"config|get", ConfigGet}, {"time", Time}};
  return kBindings;
}

}  // namespace ridge
