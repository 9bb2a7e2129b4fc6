#include "cluster/etcd/etcd_map_store.h"

#include <fmt/core.h>

#include "cluster/etcd/etcd_client.h"
#include "cluster/etcd/etcd_watch.h"
#include "cluster/etcd/packed_map.h"
#include "cluster/map_medium.h"

namespace ridge {
namespace {

class EtcdMedium final : public MapMedium {
 public:
  explicit EtcdMedium(EtcdConfig config)
      : cluster_(std::make_shared<EtcdCluster>(std::move(config))) {}

  absl::StatusOr<std::optional<Stored>> FetchUnless(const Mark& known) override {
    if (known.version != 0) {
      // A transaction with no operation would be answered by one member alone, which may lag.
      const Json count = {{"request_range", {{"key", key_}, {"count_only", true}}}};
      const absl::StatusOr<Json> answer =
          client_.Call("kv/txn", {{"compare", Is(known)}, {"success", Json::array({count})}});
      if (answer.ok() && Succeeded(*answer)) return std::nullopt;
      if (!client_.out_of_space()) RIDGE_RETURN_IF_ERROR(answer.status());
    }
    RIDGE_ASSIGN_OR_RETURN(const Json range, client_.Call("kv/range", {{"key", key_}}));
    Stored stored{NumberOf(At(range, {"kvs", "version"}))};
    if (stored.version != 0) {
      stored.name = fmt::format("the key {} at {}", cluster_->config.key, url());
      RIDGE_ASSIGN_OR_RETURN(stored.text,
                             UnpackMap(BytesOf(At(range, {"kvs", "value"})), stored.name));
    }
    if (stored.version == known.version && stored.text.starts_with(known.first_line)) {
      return std::nullopt;
    }
    return stored;
  }

  absl::StatusOr<bool> Replace(const Mark& last, std::string_view text) override {
    RIDGE_ASSIGN_OR_RETURN(const std::string value, PackMap(text));
    const Json put = {{"request_put", {{"key", key_}, {"value", ToBase64(value)}}}};
    const absl::StatusOr<Json> answer =
        client_.Call("kv/txn", {{"compare", Is(last)}, {"success", Json::array({put})}});
    if (answer.ok() && Succeeded(*answer)) return true;
    // The race may have been lost to another copy of this very request.
    if (client_.in_doubt()) {
      return absl::UnavailableError(
          answer.ok() ? fmt::format("a write to {} got no answer, and may have landed", url())
                      : MessageOf(answer.status()));
    }
    RIDGE_RETURN_IF_ERROR(answer.status());
    return false;
  }

  std::unique_ptr<Subscription> Watch(Task on_change) override {
    return WatchEtcd(cluster_, std::move(on_change));
  }

  std::string url() const override { return cluster_->config.access.url; }

 private:
  static bool Succeeded(const Json& answer) { return At(answer, {"succeeded"}) == true; }

  Json Compare(const char* target, const char* result, const char* field, std::string value) const {
    return {{"key", key_}, {"target", target}, {"result", result}, {field, std::move(value)}};
  }

  // The conditions under which the key holds the text with this mark. Values compare as bytes, so
  // those that start with a line lie between it and the next string of its length.
  Json Is(const Mark& mark) const {
    Json all = Json::array({Compare("VERSION", "EQUAL", "version", std::to_string(mark.version))});
    if (mark.first_line.empty()) return all;
    std::string next = mark.first_line;
    ++next.back();
    all.push_back(Compare("VALUE", "GREATER", "value", ToBase64(mark.first_line)));
    all.push_back(Compare("VALUE", "LESS", "value", ToBase64(next)));
    return all;
  }

  const std::shared_ptr<EtcdCluster> cluster_;
  const std::string key_ = ToBase64(cluster_->config.key);
  EtcdClient client_{cluster_};
};

}  // namespace

std::unique_ptr<MapStore> MakeEtcdMapStore(EtcdConfig config) {
  return MakeMapStore(std::make_unique<EtcdMedium>(std::move(config)));
}

}  // namespace ridge
