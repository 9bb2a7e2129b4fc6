#pragma once

#include "cluster/etcd/etcd_json.h"
#include "cluster/etcd/http.h"

namespace ridge {

// What a request to one endpoint came to.
struct EtcdAnswer {
  enum class Kind {
    kEndpointFailed,  // Another may do better.
    kFinal,           // The cluster has spoken: a success, or a refusal.
    kOutOfSpace,      // A refusal of every transaction, even one that only reads.
    kNeedsToken,      // A refusal that logging in may mend.
    kNeedsNoToken,    // A refusal to log in, since authentication is off.
  };

  Kind kind = Kind::kEndpointFailed;
  absl::Status status;  // Follows the error contract of MapStore.
  Json body;
};

// `post` has ended. If it held the password, the status quotes nothing that the other side said.
EtcdAnswer ReadAnswer(const HttpPost& post, const EtcdConfig& config, bool held_password);

}  // namespace ridge
