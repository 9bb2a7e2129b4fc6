#pragma once

#include <absl/functional/any_invocable.h>

#include <cstdint>
#include <memory>
#include <string>

#include "base/descriptor.h"
#include "base/status.h"
#include "base/uv_loop.h"

namespace ridge {

// A listening socket. Connections queue up in it until it is given to AcceptOn.
struct TcpListener {
  enum class Accept {
    kAtOnce,
    kOnFirstByte,  // So that the first byte can be read without waiting.
  };

  // `host` is a name or an address. Port 0 takes a free one.
  static absl::StatusOr<TcpListener> Open(const std::string& host, uint16_t port, Accept accept);

  Descriptor socket;
  std::string address;  // Numeric.
  uint16_t port = 0;
};

// Gives each new connection's socket to `accepted`, which may pass it to another loop.
std::unique_ptr<Subscription> AcceptOn(UvLoop& loop, Descriptor listening,
                                       absl::AnyInvocable<void(Descriptor)> accepted);

}  // namespace ridge
