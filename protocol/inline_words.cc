#include "protocol/inline_words.h"

#include <algorithm>
#include <charconv>
#include <cstdint>

namespace ridge {
namespace {

// Vertical tabs and form feeds are skipped before a word, but do not end one.
constexpr std::string_view kBeforeWord = " \t\r\n\v\f";
constexpr std::string_view kAfterWord = " \t\r\n";

char Take(std::string_view& line) {
  const char byte = line.front();
  line.remove_prefix(1);
  return byte;
}

// Consumes what follows a backslash within double quotes.
char TakeEscaped(std::string_view& line) {
  const char first = Take(line);
  if (first == 'x' && line.size() >= 2) {
    uint8_t byte = 0;
    if (std::from_chars(line.data(), line.data() + 2, byte, 16).ptr == line.data() + 2) {
      line.remove_prefix(2);
      return static_cast<char>(byte);
    }
  }
  constexpr std::string_view kLetters = "abnrt";
  constexpr std::string_view kMeanings = "\a\b\n\r\t";
  const size_t letter = kLetters.find(first);
  return letter == std::string_view::npos ? first : kMeanings[letter];
}

// Consumes up to and including the closing quote, if there is one.
bool TakeQuoted(std::string_view& line, char quote, std::string& out) {
  while (!line.empty()) {
    const char byte = Take(line);
    if (byte == quote) return true;
    const bool escapes = byte == '\\' && !line.empty() && (quote == '"' || line[0] == quote);
    out += escapes ? TakeEscaped(line) : byte;
  }
  return false;
}

}  // namespace

bool SplitInlineWords(std::string_view line, std::string& storage,
                      std::vector<std::string_view>& words) {
  words.clear();
  storage.clear();
  storage.reserve(line.size());  // Words never outgrow their line, so views stay valid.
  while (true) {
    line.remove_prefix(std::min(line.find_first_not_of(kBeforeWord), line.size()));
    if (line.empty()) return true;
    const size_t start = storage.size();
    while (!line.empty() && kAfterWord.find(line[0]) == std::string_view::npos) {
      const char byte = Take(line);
      if (byte != '"' && byte != '\'') {
        storage += byte;
      } else if (!TakeQuoted(line, byte, storage)) {
        return false;
      }
    }
    words.push_back(std::string_view(storage).substr(start));
  }
}

}  // namespace ridge
