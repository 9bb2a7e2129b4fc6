#include "base/tcp_stream.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/tcp_dial.h"

namespace ridge {
namespace {

constexpr unsigned kKeepAliveSeconds = 300;

class TcpStream final : public Stream {
 public:
  explicit TcpStream(UvLoop& loop)
      : report_(loop, [this] { handler_->OnError(uv_strerror(error_)); }) {
    uv_tcp_init(loop.get(), tcp_.get());
    uv_tcp_nodelay(tcp_.get(), 1);
  }

  void Adopt(Descriptor socket) {
    error_ = uv_tcp_open(tcp_.get(), socket.get());
    if (error_ == 0) socket.Release();
    connected_ = true;
  }

  void Connect(UvLoop& loop, const std::string& host, uint16_t port, std::string_view preamble) {
    queued_.Append(preamble);
    dial_ = DialTcp(loop, host, port, [this](Descriptor socket, int error) {
      error_ = error;
      if (error == 0) Adopt(std::move(socket));
      if (handler_ != nullptr) Start(*handler_);
    });
  }

  void Start(Handler& handler) override {
    handler_ = &handler;
    if (error_ != 0) return report_.Request();
    if (connected_) Resume();
  }

  void PauseReading(bool paused) override {
    if (std::exchange(paused_, paused) != paused) UpdateReading();
  }

  void Write(Buffer& bytes) override {
    if (connected_ && !writing_ && error_ == 0 && !bytes.empty()) {
      const uv_buf_t whole{bytes.data(), std::min(bytes.size(), size_t{1} << 30)};
      // A failure shows again in the queued write.
      bytes.Consume(std::max(0, uv_try_write(stream(), &whole, 1)));
    }
    if (bytes.empty()) return;
    bytes.Trim(0);  // A backlog holds memory in proportion to its size.
    queued_.empty() ? queued_.Swap(bytes) : queued_.Append(bytes.view());
    bytes.Clear(kKeptBytes);
    SendQueued();
  }

  size_t backlog() const override {
    return queued_.size() + uv_stream_get_write_queue_size(stream());
  }

  std::string peer_name() const override {
    sockaddr_storage address{};
    int size = sizeof address;
    std::array<char, NI_MAXHOST> host{};
    std::array<char, NI_MAXSERV> port{};
    uv_tcp_getpeername(tcp_.get(), reinterpret_cast<sockaddr*>(&address), &size);
    getnameinfo(reinterpret_cast<sockaddr*>(&address), size, host.data(), host.size(), port.data(),
                port.size(), NI_NUMERICHOST | NI_NUMERICSERV);
    return fmt::format("{}:{}", host.data(), port.data());
  }

 private:
  struct PendingWrite : uv_write_t {
    Buffer bytes;
  };

  uv_stream_t* stream() const { return tcp_.as<uv_stream_t>(); }
  // Null once the stream is destroyed or has failed.
  static TcpStream* Alive(const uv_stream_t* handle) {
    auto* self = static_cast<TcpStream*>(handle->data);
    return self != nullptr && self->error_ == 0 ? self : nullptr;
  }

  void Fail(int error) {
    error_ = error;
    UpdateReading();
    report_.Request();
  }

  void Resume() {
    uv_tcp_keepalive(tcp_.get(), 1, kKeepAliveSeconds);
    UpdateReading();
    SendQueued();
  }

  void UpdateReading() {
    if (!connected_ || paused_ || ended_ || error_ != 0) {
      uv_read_stop(stream());
      return;
    }
    const auto lend = [](uv_handle_t* handle, size_t, uv_buf_t* room) {
      // One buffer serves the thread, so an idle connection holds none.
      thread_local Buffer shared;
      const size_t wanted = static_cast<TcpStream*>(handle->data)->handler_->NextReadBytes();
      *room = {shared.Reserve(kMaxReadBytes), std::min(wanted, kMaxReadBytes)};
    };
    uv_read_start(stream(), lend, OnRead);
  }

  void SendQueued() {
    if (!connected_ || writing_ || error_ != 0 || queued_.empty()) return;
    auto* write = new PendingWrite{{}, std::move(queued_)};
    const uv_buf_t whole{write->bytes.data(), write->bytes.size()};
    if (const int error = uv_write(write, stream(), &whole, 1, OnWritten); error != 0) {
      delete write;
      return Fail(error);
    }
    writing_ = true;
  }

  static void OnRead(uv_stream_t* handle, ssize_t size, const uv_buf_t* room) {
    TcpStream* self = Alive(handle);
    if (self == nullptr || size == 0 || room->len == 0) return;
    if (size > 0) return self->handler_->OnData({room->base, static_cast<size_t>(size)});
    if (size != UV_EOF) return self->Fail(static_cast<int>(size));
    self->ended_ = true;
    self->handler_->OnEnd();
  }

  static void OnWritten(uv_write_t* request, int status) {
    TcpStream* self =
        Alive(std::unique_ptr<PendingWrite>(static_cast<PendingWrite*>(request))->handle);
    if (self == nullptr) return;
    if (status != 0) return self->Fail(status);
    self->writing_ = false;
    self->queued_.empty() ? self->handler_->OnDrained() : self->SendQueued();
  }

  UvHandle<uv_tcp_t> tcp_{this};
  std::unique_ptr<Subscription> dial_;
  Handler* handler_ = nullptr;
  Buffer queued_;
  int error_ = 0;
  bool connected_ = false;
  bool paused_ = false;
  bool ended_ = false;
  bool writing_ = false;
  EndOfTurn report_;
};

}  // namespace

std::unique_ptr<Stream> AdoptTcp(UvLoop& loop, Descriptor socket) {
  auto stream = std::make_unique<TcpStream>(loop);
  stream->Adopt(std::move(socket));
  return stream;
}

std::unique_ptr<Stream> ConnectTcp(UvLoop& loop, const std::string& host, uint16_t port,
                                   std::string_view preamble) {
  auto stream = std::make_unique<TcpStream>(loop);
  stream->Connect(loop, host, port, preamble);
  return stream;
}

}  // namespace ridge
