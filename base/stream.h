#pragma once

#include <string>
#include <string_view>

#include "base/buffer.h"

namespace ridge {

// An ordered, reliable stream of bytes in both directions, owned by one loop. Destroying it closes
// it at once and drops its backlog; no callback follows. Callbacks never come from inside a call
// to the stream, and may destroy it.
class Stream {
 public:
  static constexpr size_t kMaxReadBytes = size_t{256} << 10;
  // The memory that each buffer on the way to a peer keeps between messages.
  static constexpr size_t kKeptBytes = size_t{128} << 10;

  class Handler {
   public:
    virtual ~Handler() = default;
    // `bytes` are valid during the call.
    virtual void OnData(std::string_view bytes) = 0;
    // The other side sends no more, but may still be reading.
    virtual void OnEnd() = 0;
    // Connecting, reading or writing failed. It is the last callback.
    virtual void OnError(std::string_view reason) = 0;
    // A backlog has been sent in full. Pipes do not say so.
    virtual void OnDrained() {}
    // The most that the next OnData may bring, except from a pipe. A handler that says 0 is asked
    // again in every turn until it pauses reading.
    virtual size_t NextReadBytes() { return kMaxReadBytes; }
  };

  virtual ~Stream() = default;

  // Starts reading. Called once, before anything else.
  virtual void Start(Handler& handler) = 0;
  // While paused no OnData comes, and the sender is held back where the medium allows.
  virtual void PauseReading(bool paused) = 0;
  // Sends `bytes` and leaves the buffer empty. Never blocks: the rest joins the backlog.
  virtual void Write(Buffer& bytes) = 0;
  // Bytes given to Write that have not left yet.
  virtual size_t backlog() const = 0;
  // Its bytes never leave this process's memory.
  virtual bool in_process() const { return false; }
  // "host:port" of the other side.
  virtual std::string peer_name() const = 0;
};

}  // namespace ridge
