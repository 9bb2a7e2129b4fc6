#pragma once

#include <atomic>
#include <memory>

#include "cluster/etcd/etcd_answer.h"

namespace ridge {

// An etcd cluster, as the clients of one store share it.
struct EtcdCluster {
  const EtcdConfig config;
  std::atomic<size_t> good_endpoint = 0;  // The last to answer.
};

// Calls an etcd cluster through whichever endpoint answers, and logs in when it is asked to. For
// one thread.
class EtcdClient {
 public:
  // After this long without an answer the next endpoint is asked as well. The first is not given
  // up, so a slow cluster still works.
  static constexpr Duration kAskNextAfter{200};
  static constexpr Duration kTimeout{2000};

  explicit EtcdClient(std::shared_ptr<EtcdCluster> cluster) : cluster_(std::move(cluster)) {}

  // `method` is a path under /v3/. The request may be run more than once.
  absl::StatusOr<Json> Call(std::string_view method, const Json& request);
  // The last call sent a copy of its request that may have run, or may yet, without an answer.
  bool in_doubt() const { return in_doubt_; }
  // The last call was refused for that reason.
  bool out_of_space() const { return out_of_space_; }

  // Starts a request to the good endpoint, with the token of the last call.
  std::unique_ptr<HttpPost> Stream(std::string_view method, const Json& request);
  HttpPool& pool() { return pool_; }

 private:
  EtcdAnswer Ask(std::string_view method, const std::string& body);
  absl::Status LogIn();

  const std::shared_ptr<EtcdCluster> cluster_;
  HttpPool pool_;
  std::string token_;
  bool in_doubt_ = false;
  bool out_of_space_ = false;
  // Checking a password costs etcd much time, so a refusal stands for a while.
  absl::Status refusal_;
  Instant refused_until_;
};

}  // namespace ridge
