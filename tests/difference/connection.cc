#include "tests/difference/connection.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <cerrno>
#include <chrono>

#include "protocol/numbers.h"

namespace ridge::difference {
namespace {

template <typename Address>
Descriptor Dial(int family, const Address& address) {
  Descriptor result(socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (connect(result.get(), reinterpret_cast<const sockaddr*>(&address), sizeof(address)) != 0) {
    return Descriptor();
  }
  return result;
}

// Finds where replies end, in bytes that arrive in pieces.
class ReplySplitter {
 public:
  void Split(std::string_view bytes, std::vector<std::string>& replies) {
    for (size_t end = 0; (end = bytes.find("\r\n", at_)) != bytes.npos;) {
      const char type = bytes[at_];
      const int64_t size = ParseInteger(bytes.substr(at_ + 1, end - at_ - 1)).value_or(0);
      end += (type == '$' || type == '=') && size >= 0 ? size + 4 : 2;
      if (end > bytes.size()) return;
      at_ = end;
      if (type == '*' || type == '~') missing_ += std::max<int64_t>(size, 0);
      if (type == '%') missing_ += std::max<int64_t>(size, 0) * 2;
      if (--missing_ > 0) continue;
      replies.emplace_back(bytes.substr(start_, at_ - start_));
      start_ = at_;
      missing_ = 1;
    }
  }

 private:
  size_t start_ = 0;
  size_t at_ = 0;
  int64_t missing_ = 1;  // Values, to complete the reply at `start_`.
};

}  // namespace

void Pipeline::Add(const Words& words) {
  bytes.append("*").append(std::to_string(words.size())).append("\r\n");
  for (const std::string& word : words) {
    bytes.append("$").append(std::to_string(word.size())).append("\r\n");
    bytes.append(word).append("\r\n");
  }
  ++commands;
}

Connection Connection::ToPort(int port) {
  const sockaddr_in address{
      .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  Connection connection;
  connection.socket_ = Dial(AF_INET, address);
  const int on = 1;
  setsockopt(connection.socket_.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
  return connection;
}

Connection Connection::ToSocketFile(const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  path.copy(address.sun_path, sizeof(address.sun_path) - 1);
  Connection connection;
  connection.socket_ = Dial(AF_UNIX, address);
  return connection;
}

std::vector<std::string> Connection::Run(const Pipeline& pipeline) {
  std::vector<std::string> replies;
  replies.reserve(pipeline.commands);
  std::string_view unsent = pipeline.bytes;
  std::string received;
  ReplySplitter splitter;
  while (open() && replies.size() < pipeline.commands) {
    if (!Transfer(unsent, received)) socket_ = Descriptor();
    splitter.Split(received, replies);
  }
  replies.resize(pipeline.commands, std::string(kLost));
  return replies;
}

std::string Connection::Run(const Words& words) {
  Pipeline pipeline;
  pipeline.Add(words);
  return std::move(Run(pipeline).front());
}

bool Connection::Transfer(std::string_view& unsent, std::string& received) {
  pollfd wanted{.fd = socket_.get(), .events = POLLIN};
  if (!unsent.empty()) wanted.events |= POLLOUT;
  const int ready = poll(&wanted, 1, std::chrono::milliseconds(kPatience).count());
  if (ready <= 0) return ready < 0 && errno == EINTR;
  if (wanted.revents == POLLOUT) {
    const ssize_t sent = send(wanted.fd, unsent.data(), unsent.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent < 0) return errno == EAGAIN;
    unsent.remove_prefix(sent);
    return true;
  }
  char piece[64 << 10];
  const ssize_t size = recv(wanted.fd, piece, sizeof(piece), 0);
  if (size > 0) received.append(piece, size);
  return size > 0;
}

}  // namespace ridge::difference
