#pragma once

#include <hiredis/hiredis.h>

#include <memory>
#include <string>
#include <string_view>

#include "tests/support/process.h"

namespace ridge {

// A connection to a loopback port, through hiredis. A `line` is an inline command. A reply reads as
// +OK, -ERR why, :7, nil, a bulk string's own bytes, or [these nested].
class Client {
 public:
  static constexpr std::string_view kClosed = "(closed)";

  explicit Client(int port);

  std::string Run(std::string_view line);
  std::string RunWords(const Words& words);
  // The reply's elements, with nested arrays flattened.
  Words List(std::string_view line);

  // Queues a command, which leaves with the next Receive.
  void Send(const Words& words);
  std::string Receive();

 protected:
  int socket() const;

 private:
  std::unique_ptr<redisContext, void (*)(redisContext*)> context_;
};

// A connection that deals in bytes, for what hiredis cannot say or read.
class RawClient : private Client {
 public:
  using Client::Client;

  // Returns false if the other side has closed.
  bool Write(std::string_view bytes);
  void EndWriting();
  // Fewer than `size` bytes only if the other side closes.
  std::string Read(size_t size);
  // Fails the test unless the other side closes.
  std::string ReadToEnd() { return Read(std::string::npos); }
  // The bytes of the reply to an inline command.
  std::string Run(std::string_view line);
};

}  // namespace ridge
