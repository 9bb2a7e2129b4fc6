#include "node/check/check_directory.h"

#include <algorithm>
#include <charconv>

#include "cluster/file_map_store.h"
#include "node/check/check_log.h"
#include "node/check/check_rows.h"
#include "node/data_directory.h"
#include "node/store/row_reader.h"

namespace ridge {
namespace {

bool Lists(const std::vector<std::string>& names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

bool IsNodeDirectory(const std::vector<std::string>& names) {
  return Lists(names, "identity") || (Lists(names, "log") && Lists(names, "shards"));
}

class NodeCheck {
 public:
  NodeCheck(FileSystem& files, const std::string& path, const std::optional<ShardMap>& map,
            CheckReport& report)
      : files_(files), path_(path), map_(map), report_(report), findings_(report, path) {}

  absl::Status Run(OpenStores open_stores) {
    const absl::StatusOr<Identity> identity = ReadIdentity(files_, path_);
    if (absl::IsFailedPrecondition(identity.status())) return identity.status();
    if (identity.ok()) {
      CompareWithMap(*identity);
    } else {
      findings_.Add("{}; without it the log cannot be checked", MessageOf(identity.status()));
    }
    const std::set<CopyId> ids = identity.ok() ? identity->copies : ListCopies();
    // The first start has not got as far as serving, so nothing was ever written.
    if (ids.empty()) return absl::OkStatus();

    const std::unique_ptr<StoreFactory> stores = open_stores(DataDirectory::StoresIn(path_));
    CheckedCopies copies;
    for (const CopyId id : ids) {
      const std::string step =
          fmt::format("{}: store {} of {}", path_, copies.size() + 1, ids.size());
      copies[id] = CheckCopy(*stores, id, step);
    }
    if (!identity.ok()) return absl::OkStatus();
    return CheckLog(files_, path_ + "/log", *identity, copies, report_);
  }

 private:
  void CompareWithMap(const Identity& identity) {
    if (!map_ || identity.cluster_id == 0) return;
    if (identity.cluster_id != map_->cluster_id) {
      findings_.Add("it belongs to cluster {:x}, and the map to {:x}", identity.cluster_id,
                    map_->cluster_id);
    } else if (std::ranges::count(map_->nodes, identity.disk_id, &NodeInfo::disk_id) == 0) {
      findings_.Add("the map has no node with this data directory");
    }
  }

  std::set<CopyId> ListCopies() {
    std::set<CopyId> ids;
    const auto names = files_.List(DataDirectory::StoresIn(path_));
    for (const std::string& name : names.value_or(std::vector<std::string>())) {
      uint32_t id = 0;
      std::from_chars(name.data(), name.data() + name.size(), id);
      if (name == std::to_string(id)) ids.insert(CopyId{id});
    }
    return ids;
  }

  const ShardConfig* ShardOf(CopyId id) const {
    if (!map_) return nullptr;
    const auto found = std::ranges::find_if(map_->shards, [id](const ShardConfig& shard) {
      return std::ranges::count(shard.copies, id, &CopyConfig::id) +
                 std::ranges::count(shard.learners, id, &CopyConfig::id) >
             0;
    });
    return found == map_->shards.end() ? nullptr : &*found;
  }

  CheckedCopy CheckCopy(StoreFactory& stores, CopyId id, const std::string& step) {
    report_.Progress(step);
    const auto number = static_cast<uint32_t>(id);
    CheckedCopy copy{.name = fmt::format("copy {}", number)};
    SlotRange slots;
    if (const ShardConfig* shard = ShardOf(id)) {
      slots = shard->slots;
      copy.name = fmt::format("shard {}, slots {}-{}", static_cast<uint32_t>(shard->id),
                              slots.first, slots.last);
      copy.epoch = shard->epoch;
    }
    Findings findings(report_,
                      fmt::format("{}/{} ({})", DataDirectory::StoresIn(path_), number, copy.name));
    const absl::Status status = [&]() -> absl::Status {
      RIDGE_ASSIGN_OR_RETURN(const auto store, stores.Open(id, /*create=*/false));
      const absl::StatusOr<StoredState> state = ReadStoredState(*store, slots);
      if (state.ok()) copy.stored = state->position;
      RIDGE_RETURN_IF_ERROR(store->Verify());
      const auto progress = [&](uint64_t rows) {
        report_.Progress(fmt::format("{}, {} rows", step, rows));
      };
      RIDGE_ASSIGN_OR_RETURN(const uint64_t keys, CheckRows(*store, slots, findings, progress));
      report_.totals.keys += keys;
      return state.status();
    }();
    if (!status.ok()) findings.Add("{}", MessageOf(status));
    ++report_.totals.stores;
    return copy;
  }

  FileSystem& files_;
  const std::string& path_;
  const std::optional<ShardMap>& map_;
  CheckReport& report_;
  Findings findings_;
};

absl::StatusOr<std::optional<ShardMap>> CheckMap(FileSystem& files, const CheckScope& scope,
                                                 CheckReport& report) {
  if (scope.map.empty()) return std::nullopt;
  Findings findings(report, scope.map);
  absl::StatusOr<std::optional<ShardMap>> map = MakeFileMapStore(files, scope.map)->ReadNewer(0);
  if (absl::IsFailedPrecondition(map.status())) return map;
  if (!map.ok() || !map->has_value()) {
    findings.Add("{}", map.ok() ? "it holds no map" : MessageOf(map.status()));
    return std::nullopt;
  }
  if ((*map)->nodes.size() <= scope.nodes.size()) return map;
  for (const NodeInfo& node : (*map)->nodes) {
    const auto is_its = [&](const std::string& path) { return path.ends_with("/" + node.name); };
    if (std::ranges::none_of(scope.nodes, is_its)) {
      findings.Add("the data directory of node {} is missing", node.name);
    }
  }
  return map;
}

}  // namespace

absl::StatusOr<CheckScope> FindScope(FileSystem& files, const std::string& path) {
  RIDGE_ASSIGN_OR_RETURN(std::vector<std::string> names, files.List(path));
  CheckScope scope{.map = Lists(names, "map") ? path + "/map" : ""};
  if (IsNodeDirectory(names)) {
    scope.nodes = {path};
    const absl::StatusOr<Identity> identity = ReadIdentity(files, path);
    if (identity.ok() && identity->keeps_map) scope.map = path + "/map";
  } else if (!scope.map.empty()) {
    std::ranges::sort(names);
    for (const std::string& name : names) {
      const std::string child = fmt::format("{}/{}", path, name);
      const auto inside = files.List(child);
      if (inside.ok() && IsNodeDirectory(*inside)) scope.nodes.push_back(child);
    }
  }
  if (!scope.nodes.empty()) return scope;
  return absl::InvalidArgumentError(fmt::format(
      "{} is not a Ridge data directory; name the --dir of a node or of ridge local", path));
}

absl::Status RunCheck(FileSystem& files, const CheckScope& scope, OpenStores open_stores,
                      CheckReport& report) {
  RIDGE_ASSIGN_OR_RETURN(const std::optional<ShardMap> map, CheckMap(files, scope, report));
  for (const std::string& path : scope.nodes) {
    RIDGE_RETURN_IF_ERROR(NodeCheck(files, path, map, report).Run(open_stores));
  }
  return absl::OkStatus();
}

}  // namespace ridge
