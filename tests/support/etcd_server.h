#pragma once

#include <deque>
#include <optional>
#include <string>

#include "base/descriptor.h"
#include "tests/support/process.h"

namespace ridge {

// A real etcd cluster on free loopback ports, run by the `etcd` on PATH. Its members keep their
// ports and data until it is destroyed.
class EtcdServer {
 public:
  // Waits until it serves. Every member gets `flags`, and speaks TLS if "--cert-file" is one.
  explicit EtcdServer(int members = 1, Words flags = {});

  // "host:port" for clients.
  std::string endpoint(int member = 0) const;
  // For --map, with every member in order.
  std::string url(std::string_view name = "test") const;

  void Kill(int member = 0);
  // Kills it if it runs, and waits until it serves again, for which it needs a majority.
  void Restart(int member = 0);
  // It keeps its connections, and answers nothing.
  void Pause(int member = 0);
  void Resume(int member = 0);

 private:
  // Bound without listening, so that etcd can take it and nothing else is given it.
  struct Port {
    Port();
    Descriptor socket;
    std::string endpoint;
  };

  struct Member {
    Port client, peer;
    std::optional<Process> process;
  };

  void Launch(int member);
  void AwaitReady(int member);

  const Words flags_;
  const bool tls_;
  ScratchDirectory data_;
  std::deque<Member> members_;
};

}  // namespace ridge
