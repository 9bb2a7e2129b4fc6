#include "tests/difference/comparison.h"

#include <utility>
#include <vector>

#include "tests/difference/scan.h"

namespace ridge::difference {

std::optional<Difference> Comparison::Begin() {
  const Words hello{"HELLO", std::to_string(protocol_)};
  subject_.Run(hello);
  peer_.Run(hello);
  const Command commands[] = {Command({"SELECT", "0"}), Command(Words{"FLUSHALL"})};
  return Run(commands);
}

void Comparison::Resume() {
  subject_.Run({"HELLO", std::to_string(protocol_)});
  subject_.Run({"SELECT", database_});
}

std::optional<Difference> Comparison::Run(std::span<const Command> commands) {
  std::vector<size_t> plain;
  std::vector<size_t> scans;
  Pipeline sent;
  for (size_t at = 0; at < commands.size(); ++at) {
    (commands[at].IsScan() ? scans : plain).push_back(at);
    if (!commands[at].IsScan()) sent.Add(commands[at].words);
  }
  const std::vector<std::string> actual = subject_.Run(sent);

  Pipeline mirrored;
  std::vector<size_t> starts{0};
  for (size_t at = 0; at < plain.size(); ++at) {
    Mirror(commands[plain[at]], actual[at], mirrored);
    starts.push_back(mirrored.commands);
  }
  const std::vector<std::string> expected = peer_.Run(mirrored);

  for (size_t at = 0; at < plain.size(); ++at) {
    const Command& command = commands[plain[at]];
    const auto replies = std::span(expected).subspan(starts[at], starts[at + 1] - starts[at]);
    if (std::optional<Mismatch> mismatch = Check(command, actual[at], replies)) {
      return Difference{command, std::move(*mismatch), plain[at]};
    }
  }
  for (const size_t at : scans) {
    const Command& command = commands[at];
    const std::string all[] = {ScanToEnd(command, peer_)};
    if (std::optional<Mismatch> mismatch = Check(command, ScanToEnd(command, subject_), all)) {
      return Difference{command, std::move(*mismatch), commands.size()};
    }
  }
  return std::nullopt;
}

std::optional<Mismatch> Comparison::Check(const Command& command, const std::string& actual,
                                          std::span<const std::string> peer) {
  ++commands_;
  if (actual.starts_with('-')) {
    ++errors_;
  } else if (command.Is("SELECT")) {
    database_ = command.Word(1);
  }
  // The margin is for clocks that servers read only now and then.
  const auto apart = std::chrono::steady_clock::now() - start_ + std::chrono::milliseconds(200);
  return Judge(command, actual, peer, {apart / std::chrono::milliseconds(1), old_redis_});
}

}  // namespace ridge::difference
