#pragma once

// The peer protocol's framing. `size` counts the body. Inside a process there are no checksums.
//
//   message = size:u32 type:u8 header_checksum:u32 body_checksum:u64 body

#include <memory>
#include <string>
#include <string_view>

#include "base/coding.h"
#include "base/loop.h"
#include "base/stream.h"

namespace ridge {

enum class MessageType : uint8_t {
  kHello = 1,        // The dialling side's first message.
  kWelcome = 2,      // The hello is accepted.
  kRefusal = 3,      // It is not; the body says why.
  kBatch = 4,        // Router to worker.
  kReplies = 5,      // Worker to router.
  kReplication = 6,  // Worker to worker: the ids of two copies, then a message between them.
  kWithdraw = 7,     // Router to worker: a batch's id. What has not run of it is to be refused.
  kConfirm = 8,      // Router to worker: the replies that need not be kept any more.
  kPulse = 9,        // Between the watches of two nodes.
  kShipping = 10,    // A learner's worker asks for a checkpoint, and is answered on the same link.
};

// Messages over a stream, to this thread, another thread or another machine. All that is sent in
// one turn of the loop leaves in one write.
class Link final : private Stream::Handler {
 public:
  // One command or one reply of the largest size fits, with all that may travel beside it.
  static constexpr size_t kMaxMessageBytes = size_t{3} << 29;
  static constexpr size_t kMaxBacklogBytes = size_t{4} << 30;

  class Handler {
   public:
    virtual ~Handler() = default;
    // Returns false to close the link, for a message that is malformed or out of place. It does
    // not destroy the link.
    virtual bool OnMessage(MessageType type, std::string_view body) = 0;
    // The start of a message has arrived, and this much of it is still to come. Once for each.
    virtual void OnIncomplete(size_t /*bytes*/) {}
    // The last callback, which may destroy the link.
    virtual void OnClosed(std::string_view reason) = 0;
  };

  Link(Loop& loop, std::unique_ptr<Stream> stream, Handler& handler);

  // `encode` appends the body to the Buffer it is given.
  template <typename Encode>
  void Send(MessageType type, Encode encode) {
    const size_t start = out_.size();
    out_.Commit(out_.Reserve(header_bytes_) + header_bytes_);
    encode(out_);
    Seal(start, type);
  }

  void PauseReading(bool paused) { stream_->PauseReading(paused); }

  bool in_process() const { return stream_->in_process(); }
  size_t backlog() const { return stream_->backlog(); }
  // With what this turn has sent.
  size_t unsent() const { return backlog() + out_.size(); }
  // The bodies of all messages so far. One side's first runs ahead of the other's second.
  uint64_t sent_bytes() const { return sent_bytes_; }
  uint64_t handled_bytes() const { return handled_bytes_; }

 private:
  static constexpr size_t kBareHeaderBytes = 5;
  static constexpr size_t kCheckedHeaderBytes = kBareHeaderBytes + 12;
  // So that a stranger who has dialled the wrong port is turned away at once.
  static constexpr size_t kMaxFirstMessageBytes = 1024;
  // With this much to send, the next message waits until it has left, still warm in the cache.
  static constexpr size_t kYieldBytes = size_t{128} << 10;

  void OnData(std::string_view bytes) override;
  void OnEnd() override { Close("closed by the other side"); }
  void OnError(std::string_view reason) override { Close(reason); }
  bool checked() const { return header_bytes_ == kCheckedHeaderBytes; }
  void Seal(size_t start, MessageType type);
  void Flush();
  void CloseDamaged();
  void Close(std::string_view reason);

  std::unique_ptr<Stream> stream_;
  Handler& handler_;
  const size_t header_bytes_;
  Buffer in_;
  Buffer out_;
  size_t message_limit_ = kMaxFirstMessageBytes;
  uint64_t sent_bytes_ = 0;
  uint64_t handled_bytes_ = 0;
  bool told_incomplete_ = false;
  bool closed_ = false;
  EndOfTurn flush_;
  EndOfTurn resume_;
};

}  // namespace ridge
