#include "protocol/link.h"

namespace ridge {

Link::Link(Loop& loop, std::unique_ptr<Stream> stream, Handler& handler)
    : stream_(std::move(stream)),
      handler_(handler),
      flush_(loop, [this] { Flush(); }),
      resume_(loop, [this] { OnData({}); }) {
  stream_->Start(*this);
}

void Link::OnData(std::string_view bytes) {
  if (closed_) return;
  const bool buffered = !in_.empty();
  if (buffered) {
    in_.Append(bytes);
    bytes = in_.view();
  }
  while (bytes.size() >= kHeaderBytes) {
    const size_t size = LoadFixed<uint32_t>(bytes.data());
    if (size > message_limit_) return Close("the other side does not speak Ridge's peer protocol");
    if (bytes.size() < kHeaderBytes + size) break;
    const auto type = static_cast<MessageType>(bytes[kHeaderBytes - 1]);
    if (!handler_.OnMessage(type, bytes.substr(kHeaderBytes, size))) {
      stream_->Write(out_);  // The handler's last word.
      return Close("a message was refused");
    }
    message_limit_ = kMaxMessageBytes;
    bytes.remove_prefix(kHeaderBytes + size);
    if (out_.size() >= kYieldBytes && !bytes.empty()) {
      resume_.Request();
      break;
    }
  }
  buffered ? in_.Consume(in_.size() - bytes.size()) : in_.Append(bytes);
}

void Link::Flush() {
  if (backlog() > kMaxBacklogBytes) return Close("the other side is not reading");
  stream_->Write(out_);
}

void Link::Close(std::string_view reason) {
  if (!std::exchange(closed_, true)) handler_.OnClosed(reason);
}

}  // namespace ridge
