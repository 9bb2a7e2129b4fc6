#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/descriptor.h"
#include "tests/support/process.h"

namespace ridge::difference {

struct Pipeline {
  void Add(const Words& words);

  std::string bytes;
  size_t commands = 0;
};

// A connection on this machine that returns each reply's own bytes.
class Connection {
 public:
  // Stands for each reply that does not come: the other side closes, or is silent for kPatience.
  static constexpr std::string_view kLost = "-(no reply)\r\n";

  Connection() = default;
  static Connection ToPort(int port);
  static Connection ToSocketFile(const std::string& path);

  bool open() const { return socket_.valid(); }

  // One reply for each command.
  std::vector<std::string> Run(const Pipeline& pipeline);
  std::string Run(const Words& words);

 private:
  // Waits, then sends some of `unsent` and receives what it can. False if the connection is lost.
  bool Transfer(std::string_view& unsent, std::string& received);

  Descriptor socket_;
};

}  // namespace ridge::difference
