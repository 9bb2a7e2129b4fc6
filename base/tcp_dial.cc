#include "base/tcp_dial.h"

#include <fcntl.h>

#include <cstring>
#include <list>

namespace ridge {
namespace {

constexpr size_t kMaxAddresses = 8;
constexpr Duration kTryNextAfter{100};

class TcpDial final : public Subscription {
 public:
  TcpDial(UvLoop& loop, const std::string& host, uint16_t port, DialDone done)
      : loop_(loop), done_(std::move(done)) {
    sockaddr_storage address{};
    if (uv_ip4_addr(host.c_str(), port, reinterpret_cast<sockaddr_in*>(&address)) == 0 ||
        uv_ip6_addr(host.c_str(), port, reinterpret_cast<sockaddr_in6*>(&address)) == 0) {
      untried_.push_back(address);
      TryNext();
    } else {
      LookUp(host, port);
    }
  }

  ~TcpDial() override {
    if (lookup_ == nullptr) return;
    lookup_->data = nullptr;
    uv_cancel(reinterpret_cast<uv_req_t*>(lookup_));
  }

 private:
  void LookUp(const std::string& host, uint16_t port) {
    auto request = std::make_unique<uv_getaddrinfo_t>();
    request->data = this;
    const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    error_ = uv_getaddrinfo(loop_.get(), request.get(), OnLookedUp, host.c_str(),
                            std::to_string(port).c_str(), &hints);
    if (error_ != 0) return TryNext();
    lookup_ = request.release();
  }

  static void OnLookedUp(uv_getaddrinfo_t* request, int status, addrinfo* found) {
    auto* self = static_cast<TcpDial*>(std::unique_ptr<uv_getaddrinfo_t>(request)->data);
    const std::unique_ptr<addrinfo, decltype(&uv_freeaddrinfo)> owned(found, uv_freeaddrinfo);
    if (self == nullptr) return;
    self->lookup_ = nullptr;
    self->error_ = status;
    for (; found != nullptr && self->untried_.size() < kMaxAddresses; found = found->ai_next) {
      std::memcpy(&self->untried_.emplace_back(), found->ai_addr, found->ai_addrlen);
    }
    self->pace_ = self->loop_.Every(kTryNextAfter, [self] { self->TryNext(); });
    self->TryNext();
  }

  void TryNext() {
    while (!untried_.empty()) {
      const sockaddr_storage address = untried_.front();
      untried_.pop_front();
      uv_tcp_t* tcp = attempts_.emplace_back(this).get();
      uv_tcp_init(loop_.get(), tcp);
      auto* request = new uv_connect_t();
      error_ = uv_tcp_connect(request, tcp, reinterpret_cast<const sockaddr*>(&address), OnConnect);
      if (error_ == 0) return;
      delete request;
      attempts_.pop_back();
    }
    if (attempts_.empty() && done_) std::exchange(done_, nullptr)(Descriptor(), error_);
  }

  static void OnConnect(uv_connect_t* request, int status) {
    uv_stream_t* handle = std::unique_ptr<uv_connect_t>(request)->handle;
    auto* self = static_cast<TcpDial*>(handle->data);
    if (self == nullptr) return;
    if (status == 0) return self->Won(reinterpret_cast<uv_handle_t*>(handle));
    self->error_ = status;
    self->attempts_.remove_if(
        [&](const UvHandle<uv_tcp_t>& attempt) { return attempt.as<uv_stream_t>() == handle; });
    self->TryNext();
  }

  void Won(const uv_handle_t* handle) {
    int number = -1;
    uv_fileno(handle, &number);
    // A handle does not give up its socket.
    Descriptor socket(fcntl(number, F_DUPFD_CLOEXEC, 0));
    const int error = socket.valid() ? 0 : uv_translate_sys_error(errno);
    pace_.reset();
    untried_.clear();
    attempts_.clear();
    std::exchange(done_, nullptr)(std::move(socket), error);
  }

  UvLoop& loop_;
  DialDone done_;
  uv_getaddrinfo_t* lookup_ = nullptr;  // Its callback frees it.
  std::list<sockaddr_storage> untried_;
  std::list<UvHandle<uv_tcp_t>> attempts_;
  std::unique_ptr<Subscription> pace_;
  int error_ = 0;  // The latest.
};

}  // namespace

std::unique_ptr<Subscription> DialTcp(UvLoop& loop, const std::string& host, uint16_t port,
                                      DialDone done) {
  return std::make_unique<TcpDial>(loop, host, port, std::move(done));
}

}  // namespace ridge
