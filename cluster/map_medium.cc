#include "cluster/map_medium.h"

#include <fmt/core.h>

namespace ridge {
namespace {

class StoreOnMedium final : public MapStore {
 public:
  explicit StoreOnMedium(std::unique_ptr<MapMedium> medium) : medium_(std::move(medium)) {}

  absl::StatusOr<std::optional<ShardMap>> ReadNewer(uint64_t known_version) override {
    RIDGE_ASSIGN_OR_RETURN(const auto stored, medium_->FetchUnless(MarkOf(known_version)));
    if (!stored) return std::nullopt;
    if (stored->version == 0) return Lost("is gone");
    if (stored->version < known_version) {
      return Lost(
          fmt::format("has gone back from version {} to {}", known_version, stored->version));
    }
    RIDGE_ASSIGN_OR_RETURN(ShardMap map, DecodeMap(stored->text, stored->name));
    if (stored->version == known_version) return Lost("is gone, and another has taken its place");
    map.version = stored->version;
    Remember(map.version, map.cluster_id, stored->text);
    return map;
  }

  absl::StatusOr<uint64_t> CompareAndSwap(const ShardMap& map) override {
    if (!FollowsSeen(map)) RIDGE_RETURN_IF_ERROR(ReadNewer(0).status());
    if (!FollowsSeen(map)) return Outdated(map);
    const std::string text = EncodeMap(map);
    RIDGE_ASSIGN_OR_RETURN(const bool replaced, medium_->Replace(MarkOf(map.version), text));
    if (!replaced) return Outdated(map);
    Remember(map.version + 1, map.cluster_id, text);
    return map.version + 1;
  }

  std::unique_ptr<Subscription> Watch(Task on_change) override {
    return medium_->Watch(std::move(on_change));
  }

  std::string url() const override { return medium_->url(); }

 private:
  MapMedium::Mark MarkOf(uint64_t version) const {
    return version == seen_.version ? seen_ : MapMedium::Mark{version};
  }

  bool FollowsSeen(const ShardMap& map) const {
    return map.version == 0 || (map.version == seen_.version && map.cluster_id == seen_cluster_);
  }

  void Remember(uint64_t version, uint64_t cluster_id, std::string_view text) {
    seen_ = {version, std::string(FirstLineOf(text))};
    seen_cluster_ = cluster_id;
  }

  absl::Status Outdated(const ShardMap& map) const {
    return absl::AbortedError(
        fmt::format("version {} is not the newest map at {}; read it again", map.version, url()));
  }

  absl::Status Lost(std::string_view how) const {
    return absl::FailedPreconditionError(
        fmt::format("the map at {} {}; restore the newest map of this cluster", url(), how));
  }

  const std::unique_ptr<MapMedium> medium_;
  // The last map that was read or written.
  MapMedium::Mark seen_;
  uint64_t seen_cluster_ = 0;
};

}  // namespace

std::unique_ptr<MapStore> MakeMapStore(std::unique_ptr<MapMedium> medium) {
  return std::make_unique<StoreOnMedium>(std::move(medium));
}

}  // namespace ridge
