#pragma once

#include <hiredis/hiredis.h>

#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "tests/support/sim_cluster.h"
#include "tests/support/sim_loop.h"

namespace ridge {

// A RESP client of one of a process's routers. A command is words with spaces between. A reply is
// text: an error starts with '-', and an array is its items with spaces between.
class SimClient final : private Stream::Handler {
 public:
  static constexpr const char* kNil = "(nil)";

  explicit SimClient(SimCluster& cluster, int node = 0);
  ~SimClient() override;

  void Send(std::string_view command) { SendAll({std::string(command)}); }
  // In one write.
  void SendAll(const std::vector<std::string>& commands);
  // Runs the simulation until there is a reply. Throws if none comes.
  std::string Receive();
  std::vector<std::string> Receive(size_t count);
  std::string Call(std::string_view command);
  std::vector<std::string> CallAll(const std::vector<std::string>& commands);
  // Repeats a command until it gets this reply. Throws if it never does.
  void Await(std::string_view command, std::string_view reply);

  // Calls `listener` when replies have come and when the connection closes. It does not destroy the
  // client.
  void Listen(std::function<void()> listener) { listener_ = std::move(listener); }

  // Replies that Receive would return at once.
  size_t arrived() const { return replies_.size(); }
  bool closed() const { return closed_; }
  SimStream& stream() { return *stream_; }

 private:
  void OnData(std::string_view bytes) override;
  void OnEnd() override;
  void OnError(std::string_view) override { OnEnd(); }

  SimScheduler& scheduler_;
  SimLoop loop_;
  const std::unique_ptr<redisReader, void (*)(redisReader*)> reader_;
  const std::unique_ptr<SimStream> stream_;
  std::deque<std::string> replies_;
  bool closed_ = false;
  std::function<void()> listener_;
};

std::vector<std::string> WordsOf(std::string_view text);

}  // namespace ridge
