#pragma once

#include <fmt/core.h>

#include <array>
#include <catch2/catch.hpp>
#include <memory>
#include <string>

#include "tests/support/client.h"
#include "tests/support/process.h"

namespace ridge {

using Catch::Contains;
using Catch::StartsWith;

inline bool Has(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

// Repeats `line` until its reply has `part`, and returns that reply. Even a healthy node can be too
// slow for one INFO or RIDGE STATUS.
inline std::string AwaitReply(int port, std::string_view line, std::string_view part) {
  Client client(port);
  std::string reply;
  if (!Eventually([&] { return Has(reply = client.Run(line), part); })) FAIL(reply);
  return reply;
}

inline std::string AwaitHealth(int port) {
  return AwaitReply(port, "RIDGE STATUS", R"("healthy":true)");
}

// Sets key:N to N, for each N below `count`, and returns the keys.
inline Words Fill(Client& client, int count) {
  Words keys;
  Words command = {"MSET"};
  for (int number = 0; number < count; ++number) {
    keys.push_back(fmt::format("key:{}", number));
    command.insert(command.end(), {keys.back(), std::to_string(number)});
  }
  REQUIRE(client.RunWords(command) == "+OK");
  return keys;
}

enum class Layout { kLoneNode, kCluster };

// A healthy store in real processes: one node, or a proxy in front of three.
class Deployment {
 public:
  static constexpr int kClusterShards = 6;

  // Without `map_url`, a cluster has a file map.
  explicit Deployment(Layout layout, Words node_flags = {}, const std::string& map_url = "")
      : layout_(layout),
        node_flags_(std::move(node_flags)),
        map_url_(map_url.empty() ? "file://" + folder_ / "map" : map_url) {
    if (layout == Layout::kCluster) {
      for (int number = 1; number <= 3; ++number) StartNode(number);
    }
    StartFront();
  }

  // Where clients connect.
  ServerProcess& front() { return *front_; }
  int port() { return front_->port(); }
  // Of a cluster, from 1.
  ServerProcess& node(int number) { return *nodes_.at(number - 1); }
  const ScratchDirectory& folder() const { return folder_; }

  Words NodeArguments(int number, const std::string& map_url = "") const {
    const std::string name = fmt::format("n{}", number);
    Words words = {"node", "--dir", folder_ / name, "--name", name, "--threads", "2"};
    words.insert(words.end(), {"--map", map_url.empty() ? map_url_ : map_url, "--peer-port", "0"});
    words.insert(words.end(), {"--expect", "3", "--shards", std::to_string(kClusterShards)});
    words.insert(words.end(), node_flags_.begin(), node_flags_.end());
    return words;
  }

  void StartNode(int number) {
    nodes_.at(number - 1) = std::make_unique<ServerProcess>(NodeArguments(number));
  }

  void StartFront(int threads = 2) {
    Words words = layout_ == Layout::kCluster ? Words{"proxy", "--map", map_url_}
                                              : Words{"node", "--dir", folder_ / "lone"};
    words.insert(words.end(), {"--threads", std::to_string(threads), "--request-timeout", "60s"});
    front_ = std::make_unique<ServerProcess>(words);
    AwaitHealth(port());
  }

 private:
  Layout layout_;
  ScratchDirectory folder_;
  Words node_flags_;
  std::string map_url_;
  std::array<std::unique_ptr<ServerProcess>, 3> nodes_;
  std::unique_ptr<ServerProcess> front_;
};

// Runs the rest of the test once for each layout.
inline Layout EachLayout() { return GENERATE(Layout::kLoneNode, Layout::kCluster); }

}  // namespace ridge
