#include "cluster/etcd/etcd_watch.h"

#include <thread>

#include "base/thread_executor.h"
#include "cluster/etcd/etcd_client.h"

namespace ridge {
namespace {

constexpr Duration kProbeEvery{500};
constexpr Duration kRetryEvery{100};

// A stream starts from the present and its start counts as a change, so no history is needed and
// compaction does no harm. An idle stream looks like a dead one, so a small read beside it finds
// the endpoint that works, renews the token, and shows whether the stream has missed anything.
class EtcdWatch final : public Subscription {
 public:
  EtcdWatch(std::shared_ptr<EtcdCluster> cluster, Task on_change)
      : cluster_(std::move(cluster)), on_change_(std::move(on_change)) {}
  ~EtcdWatch() override { client_.pool().Interrupt(); }

 private:
  void Run() {
    NameThisThread("etcd-watch");
    client_.pool().OnAdvance([this] { ReadStream(); });
    while (!client_.pool().interrupted()) {
      Probe();
      const Instant probed = SystemClock().Now();
      const auto due = [&] { return probed + (stream_ ? kProbeEvery : kRetryEvery); };
      while (SystemClock().Now() < due() && !client_.pool().interrupted()) {
        client_.pool().Advance(due());
      }
    }
  }

  void Probe() {
    const absl::StatusOr<Json> range =
        client_.Call("kv/range", {{"key", key_}, {"keys_only", true}});
    if (!range.ok()) return;
    const uint64_t changed_at = NumberOf(At(*range, {"kvs", "mod_revision"}));
    const bool missed = changed_at > told_revision_;
    if (stream_ && !missed && stream_->endpoint() == cluster_->good_endpoint) return;
    stream_ = client_.Stream("watch", {{"create_request", {{"key", key_}}}});
    told_revision_ = changed_at;
    if (missed) on_change_();
  }

  void ReadStream() {
    if (!stream_) return;
    bool changed = false;
    bool ended = stream_->result().has_value();
    while (const std::optional<std::string> line = stream_->TakeLine()) {
      const Json message = ParseJson(*line);
      const uint64_t revision = NumberOf(At(message, {"result", "header", "revision"}));
      if (revision == 0 || At(message, {"result", "canceled"}) == true) {
        ended = true;
      } else {
        told_revision_ = revision;
        changed = true;
      }
    }
    if (ended) stream_.reset();
    if (changed) on_change_();
  }

  const std::shared_ptr<EtcdCluster> cluster_;
  const std::string key_ = ToBase64(cluster_->config.key);
  Task on_change_;
  EtcdClient client_{cluster_};
  std::unique_ptr<HttpPost> stream_;
  uint64_t told_revision_ = 0;
  std::jthread thread_{[this] { Run(); }};
};

}  // namespace

std::unique_ptr<Subscription> WatchEtcd(std::shared_ptr<EtcdCluster> cluster, Task on_change) {
  return std::make_unique<EtcdWatch>(std::move(cluster), std::move(on_change));
}

}  // namespace ridge
