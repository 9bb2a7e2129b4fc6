#include "base/tcp_listener.h"

#include <fcntl.h>
#include <netdb.h>
#include <netinet/tcp.h>

#include <array>
#include <system_error>

#include "base/logging.h"

namespace ridge {
namespace {

constexpr int kBacklog = 4096;

class Acceptor final : public Subscription {
 public:
  Acceptor(UvLoop& loop, Descriptor listening, absl::AnyInvocable<void(Descriptor)> accepted)
      : accepted_(std::move(accepted)) {
    uv_tcp_init(loop.get(), server_.get());
    RIDGE_CHECK(uv_tcp_open(server_.get(), listening.Release()) == 0);
    RIDGE_CHECK(uv_listen(server_.as<uv_stream_t>(), kBacklog, OnConnection) == 0);
  }

 private:
  static void OnConnection(uv_stream_t* server, int status) {
    // A handle cannot leave its loop, but a duplicate of its socket can.
    const UvHandle<uv_tcp_t> client(nullptr);
    uv_tcp_init(server->loop, client.get());
    uv_os_fd_t socket = -1;
    if (status != 0 || uv_accept(server, client.as<uv_stream_t>()) != 0) return;
    uv_fileno(client.as<uv_handle_t>(), &socket);
    Descriptor duplicate(fcntl(socket, F_DUPFD_CLOEXEC, 0));
    if (duplicate.valid()) static_cast<Acceptor*>(server->data)->accepted_(std::move(duplicate));
  }

  absl::AnyInvocable<void(Descriptor)> accepted_;
  UvHandle<uv_tcp_t> server_{this};
};

}  // namespace

absl::StatusOr<TcpListener> TcpListener::Open(const std::string& host, uint16_t port,
                                              Accept accept) {
  const auto failure = [&](std::string_view cause) {
    return absl::UnavailableError(fmt::format("cannot listen on {}:{}: {}", host, port, cause));
  };
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &found)) {
    return failure(gai_strerror(error));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> address(found, freeaddrinfo);

  Descriptor socket(::socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const int on = 1;
  const int defer_seconds = accept == Accept::kOnFirstByte ? 5 : 0;
  if (!socket.valid() || setsockopt(socket.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
      setsockopt(socket.get(), IPPROTO_TCP, TCP_DEFER_ACCEPT, &defer_seconds, sizeof(int)) != 0 ||
      bind(socket.get(), address->ai_addr, address->ai_addrlen) != 0 ||
      listen(socket.get(), kBacklog) != 0 ||
      getsockname(socket.get(), address->ai_addr, &address->ai_addrlen) != 0) {
    return failure(std::generic_category().message(errno));
  }
  std::array<char, NI_MAXHOST> numeric{};
  std::array<char, NI_MAXSERV> bound_port{};
  getnameinfo(address->ai_addr, address->ai_addrlen, numeric.data(), numeric.size(),
              bound_port.data(), bound_port.size(), NI_NUMERICHOST | NI_NUMERICSERV);
  return TcpListener{std::move(socket), numeric.data(),
                     static_cast<uint16_t>(std::stoi(bound_port.data()))};
}

std::unique_ptr<Subscription> AcceptOn(UvLoop& loop, Descriptor listening,
                                       absl::AnyInvocable<void(Descriptor)> accepted) {
  return std::make_unique<Acceptor>(loop, std::move(listening), std::move(accepted));
}

}  // namespace ridge
