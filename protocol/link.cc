#include "protocol/link.h"

#include "base/hash.h"
#include "base/logging.h"

namespace ridge {

Link::Link(Loop& loop, std::unique_ptr<Stream> stream, Handler& handler)
    : stream_(std::move(stream)),
      handler_(handler),
      header_bytes_(stream_->in_process() ? kBareHeaderBytes : kCheckedHeaderBytes),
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
  size_t missing = 0;
  while (bytes.size() >= kBareHeaderBytes) {
    const size_t size = LoadFixed<uint32_t>(bytes.data());
    if (size > message_limit_) return Close("the other side does not speak Ridge's peer protocol");
    if (bytes.size() < header_bytes_) break;
    // The header has a checksum of its own, or a damaged size would be waited for.
    Decoder checksums(bytes.substr(kBareHeaderBytes));
    if (checked() && checksums.Fixed<uint32_t>() !=
                         static_cast<uint32_t>(Hash(bytes.substr(0, kBareHeaderBytes)))) {
      return CloseDamaged();
    }
    const std::string_view body = bytes.substr(header_bytes_, size);
    missing = size - body.size();
    if (missing > 0) break;
    if (checked() && checksums.Fixed<uint64_t>() != Hash(body)) return CloseDamaged();
    if (!handler_.OnMessage(static_cast<MessageType>(bytes[kBareHeaderBytes - 1]), body)) {
      stream_->Write(out_);  // The handler's last word.
      return Close("a message was refused");
    }
    handled_bytes_ += size;
    told_incomplete_ = false;
    message_limit_ = kMaxMessageBytes;
    bytes.remove_prefix(header_bytes_ + size);
    if (out_.size() >= kYieldBytes && !bytes.empty()) {
      resume_.Request();
      break;
    }
  }
  buffered ? in_.Consume(in_.size() - bytes.size()) : in_.Append(bytes);
  // Room for a whole message at once, since growing by steps would copy it.
  missing > 0 ? void(in_.Reserve(missing)) : in_.Trim(Stream::kKeptBytes);
  if (missing > 0 && !std::exchange(told_incomplete_, true)) handler_.OnIncomplete(missing);
}

void Link::Seal(size_t start, MessageType type) {
  const std::string_view body = out_.view().substr(start + header_bytes_);
  char* const header = out_.data() + start;
  char* const checksums = PutFixed(PutFixed(header, static_cast<uint32_t>(body.size())), type);
  if (checked()) {
    const auto header_checksum = static_cast<uint32_t>(Hash({header, kBareHeaderBytes}));
    PutFixed(PutFixed(checksums, header_checksum), Hash(body));
  }
  sent_bytes_ += body.size();
  flush_.Request();
}

void Link::Flush() {
  if (backlog() > kMaxBacklogBytes) return Close("the other side is not reading");
  stream_->Write(out_);
  out_.Clear(Stream::kKeptBytes);
}

void Link::CloseDamaged() {
  Log(Severity::kError, "a message from {} fails its checksum; check the network and both machines",
      stream_->peer_name());
  Close("a message was damaged on its way");
}

void Link::Close(std::string_view reason) {
  if (!std::exchange(closed_, true)) handler_.OnClosed(reason);
}

}  // namespace ridge
