#include "tests/support/etcd_server.h"

#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <catch2/catch.hpp>
#include <csignal>

namespace ridge {

EtcdServer::Port::Port() : socket(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  const int on = 1;
  setsockopt(socket.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  RIDGE_CHECK(bind(socket.get(), reinterpret_cast<sockaddr*>(&address), size) == 0);
  getsockname(socket.get(), reinterpret_cast<sockaddr*>(&address), &size);
  endpoint = fmt::format("127.0.0.1:{}", ntohs(address.sin_port));
}

EtcdServer::EtcdServer(int members, Words flags)
    : flags_(std::move(flags)),
      tls_(std::ranges::count(flags_, "--cert-file") > 0),
      members_(members) {
  for (int member = 0; member < members; ++member) Launch(member);
  for (int member = 0; member < members; ++member) AwaitReady(member);
}

std::string EtcdServer::endpoint(int member) const { return members_.at(member).client.endpoint; }

std::string EtcdServer::url(std::string_view name) const {
  std::string url = tls_ ? "etcds://" : "etcd://";
  for (const Member& member : members_) url += member.client.endpoint + ',';
  url.back() = '/';
  return url.append(name);
}

void EtcdServer::Kill(int member) { members_.at(member).process.reset(); }

void EtcdServer::Restart(int member) {
  Launch(member);
  AwaitReady(member);
}

void EtcdServer::Pause(int member) {
  const pid_t pid = members_.at(member).process.value().pid();
  kill(pid, SIGSTOP);
  waitpid(pid, nullptr, WUNTRACED);
}

void EtcdServer::Resume(int member) { kill(members_.at(member).process.value().pid(), SIGCONT); }

void EtcdServer::Launch(int member) {
  std::string cluster;
  for (size_t i = 0; i < members_.size(); ++i) {
    cluster += fmt::format("{}m{}=http://{}", i > 0 ? "," : "", i, members_[i].peer.endpoint);
  }
  const std::string name = fmt::format("m{}", member);
  const std::string client = (tls_ ? "https://" : "http://") + endpoint(member);
  const std::string peer = "http://" + members_[member].peer.endpoint;
  // A lone member cannot lose an election, so it need not wait long for one.
  const int heartbeat_ms = members_.size() == 1 ? 10 : 30;
  Words command = {"etcd",
                   "--name=" + name,
                   "--data-dir=" + data_ / name,
                   "--listen-client-urls=" + client,
                   "--advertise-client-urls=" + client,
                   "--listen-peer-urls=" + peer,
                   "--initial-advertise-peer-urls=" + peer,
                   "--initial-cluster=" + cluster,
                   fmt::format("--heartbeat-interval={}", heartbeat_ms),
                   fmt::format("--election-timeout={}", 10 * heartbeat_ms),
                   "--bcrypt-cost=4",
                   "--unsafe-no-fsync"};
  command.insert(command.end(), flags_.begin(), flags_.end());
  members_[member].process.emplace(std::move(command));
}

void EtcdServer::AwaitReady(int member) {
  Process& process = *members_[member].process;
  const auto ready = [&] { return process.output().find("ready to serve") != std::string::npos; };
  Eventually([&] { return ready() || !process.Running(); });
  if (!ready()) FAIL("etcd did not start; run scripts/install-packages test\n" << process.output());
}

}  // namespace ridge
