#include "tests/difference/report.h"

#include <fmt/core.h>

#include <algorithm>

#include "tests/difference/value.h"

namespace ridge::difference {
namespace {

constexpr size_t kShownWords = 24;
constexpr size_t kShownWordBytes = 32;
constexpr size_t kShownReplyBytes = 240;
constexpr size_t kShownEarlier = 6;

std::string ShowCommand(const Command& command) {
  std::string line;
  for (size_t at = 0; at < std::min(command.size(), kShownWords); ++at) {
    const std::string_view word = command.words[at];
    line += ' ';
    line += word.size() <= kShownWordBytes
                ? Escape(word)
                : fmt::format("{}..{}({}B)", Escape(word.substr(0, 8)),
                              Escape(word.substr(word.size() - 4)), word.size());
  }
  if (command.size() > kShownWords) line += fmt::format(" ... ({} words)", command.size());
  return line;
}

// The part around where it first differs from `other`.
std::string ShowReply(std::string_view reply, std::string_view other) {
  const size_t same = std::ranges::mismatch(reply, other).in1 - reply.begin();
  const size_t from = same - std::min(same, kShownReplyBytes / 2);
  return fmt::format("{}{}{}", from > 0 ? "..." : "", reply.substr(from, kShownReplyBytes),
                     reply.size() > from + kShownReplyBytes ? "..." : "");
}

bool SharesKey(const Command& command, const Command& earlier) {
  if (earlier.Is({"SELECT", "SWAPDB", "FLUSHDB"}) || command.Is({"KEYS", "SCAN", "DBSIZE"})) {
    return true;
  }
  return command.Word(1) == earlier.Word(1) ||
         std::ranges::any_of(command.words, [&](const std::string& word) {
           return word.starts_with(kTag) && earlier.Has(word);
         });
}

}  // namespace

std::string Describe(const Difference& difference, std::span<const Command> earlier) {
  std::string history;
  size_t shown = 0;
  for (auto it = earlier.rbegin(); it != earlier.rend() && shown < kShownEarlier; ++it) {
    if (!SharesKey(difference.command, *it)) continue;
    history.insert(0, fmt::format("    after{}\n", ShowCommand(*it)));
    ++shown;
  }
  const auto& [expected, actual] = difference.mismatch;
  return fmt::format("{}\n  expected {}\n  got      {}\n{}", ShowCommand(difference.command),
                     ShowReply(expected, actual), ShowReply(actual, expected), history);
}

}  // namespace ridge::difference
