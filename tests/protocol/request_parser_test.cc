#include "protocol/request_parser.h"

#include <algorithm>
#include <catch2/catch.hpp>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include "protocol/limits.h"

namespace ridge {
namespace {

using Strings = std::vector<std::string>;
using Outcome = RequestParser::Outcome;

struct Parsed {
  std::vector<Strings> commands;
  std::string error;

  bool operator==(const Parsed&) const = default;
};

// Feeds `bytes` in pieces of the sizes that `next_size` gives. Each call sees a fresh copy of
// exactly its input's size, so that a stale pointer or a read past the end shows under a sanitizer.
Parsed ParseInPieces(std::string_view bytes, const std::function<size_t()>& next_size,
                     size_t max_bytes = SIZE_MAX) {
  RequestParser parser(max_bytes);
  Parsed parsed;
  size_t arrived = 0;
  while (true) {
    const std::vector<char> input(bytes.begin(), bytes.begin() + arrived);
    const Outcome outcome = parser.Parse({input.data(), input.size()});
    if (outcome == Outcome::kCommand) {
      parsed.commands.emplace_back(parser.args().begin(), parser.args().end());
      bytes.remove_prefix(parser.consumed());
      arrived -= parser.consumed();
    } else if (outcome == Outcome::kTooLarge) {
      parsed.commands.push_back({"too large"});
    } else if (outcome == Outcome::kNeedMore && arrived < bytes.size()) {
      arrived = std::min(bytes.size(), arrived + next_size());
    } else {
      if (outcome == Outcome::kError) parsed.error = parser.error();
      return parsed;
    }
  }
}

Parsed Parse(std::string_view bytes) {
  return ParseInPieces(bytes, [&] { return bytes.size(); });
}

std::string Encode(const Strings& words) {
  std::string bytes = "*" + std::to_string(words.size()) + "\r\n";
  for (const std::string& word : words) {
    bytes += "$" + std::to_string(word.size()) + "\r\n" + word + "\r\n";
  }
  return bytes;
}

Strings RandomWords(std::mt19937& random) {
  Strings words(random() % 12);
  for (std::string& word : words) {
    word.resize(random() % (random() % 8 == 0 ? 300 : 12));
    for (char& byte : word) byte = "\r\n$*1a\0\xff"[random() % 8];
  }
  return words;
}

TEST_CASE("arrays, inline lines and empty requests mix in one pipeline") {
  CHECK(Parse("*2\r\n$3\r\nGET\r\n$0\r\n\r\nPING\r\n\r\n*0\r\n*-1\r\n a\tb \n*1\r\n$1").commands ==
        std::vector<Strings>{{"GET", ""}, {"PING"}, {}, {}, {}, {"a", "b"}});
}

TEST_CASE("inline quotes group words and undo escapes") {
  const auto words_of = [](const std::string& line) { return Parse(line + "\n").commands.at(0); };
  CHECK(words_of(R"("a b" '' x"y z"'w')") == Strings{"a b", "", "xy zw"});
  CHECK(words_of(R"("\x41\x4g\n\"\q")") == Strings{"Ax4g\n\"q"});
  CHECK(words_of(R"('a\'b\n' c\n)") == Strings{"a'b\\n", "c\\n"});
}

TEST_CASE("a malformed request gets Redis' protocol error") {
  const std::string endless(kMaxInlineBytes + 1, '1');
  const std::pair<std::string, std::string> cases[] = {
      {"*x\r\n", "invalid multibulk length"},
      {"*01\r\n$1\r\na\r\n", "invalid multibulk length"},
      {"*" + std::to_string(kMaxArguments + 1) + "\r\n", "invalid multibulk length"},
      {"*1\r\n:1\r\n", "expected '$', got ':'"},
      {"*1\r\n:1\rx", "expected '$', got ':'"},
      {"*1\r\n$-1\r\n", "invalid bulk length"},
      {"*1\r\n$01\r\na\r\n", "invalid bulk length"},
      {"*1\r\n$18446744073709551617\r\na\r\n", "invalid bulk length"},
      {"*1\r\n$" + std::to_string(kMaxValueBytes + 1) + "\r\n", "invalid bulk length"},
      {"*1\r\n$1\r\nabc", "invalid CRLF in request"},
      {"*1\rx$1\r\na\r\n", "invalid CRLF in request"},
      {"*" + endless, "too big mbulk count string"},
      {"*1\r\n$" + endless, "too big bulk count string"},
      {endless, "too big inline request"},
      {"GET \"k\n", "unbalanced quotes in request"},
      {"GET 'k\\'\n", "unbalanced quotes in request"},
  };
  for (const auto& [bytes, reason] : cases) {
    CAPTURE(bytes.substr(0, 40));
    CHECK(Parse("PING\r\n" + bytes) == Parsed{{{"PING"}}, "ERR Protocol error: " + reason});
  }
}

TEST_CASE("declared lengths allocate nothing") {
  RequestParser parser;
  const std::string bytes = "*" + std::to_string(kMaxArguments) + "\r\n$1\r\na\r\n$" +
                            std::to_string(kMaxValueBytes) + "\r\nabc";
  CHECK(parser.Parse(bytes) == Outcome::kNeedMore);
  CHECK(parser.scratch_bytes() == RequestParser().scratch_bytes());
}

TEST_CASE("the memory of a large command is given back") {
  RequestParser parser;
  const std::string bytes = GENERATE(Encode(Strings(5000)), std::string(50'000, 'a') + "\n");
  REQUIRE(parser.Parse(bytes) == Outcome::kCommand);
  CHECK(parser.scratch_bytes() >= 50'000);
  parser.Trim(1000);
  CHECK(parser.scratch_bytes() < 1000);
}

TEST_CASE("any chopping gives the commands that were sent") {
  std::mt19937 random(1);
  for (int round = 0; round < 300; ++round) {
    Parsed sent;
    std::string bytes;
    for (int command = 0; command < 4; ++command) {
      const bool is_inline = random() % 4 == 0;
      sent.commands.push_back(is_inline ? Strings{"SET", "a b"} : RandomWords(random));
      bytes += is_inline ? "SET 'a b'\r\n" : Encode(sent.commands.back());
    }
    CAPTURE(round);
    REQUIRE(Parse(bytes) == sent);
    REQUIRE(ParseInPieces(bytes, [&] { return 1 + random() % (1 + round % 40); }) == sent);
  }
}

TEST_CASE("a command past the limit is refused by its lengths alone, and none of it is kept") {
  RequestParser parser(1000);
  const std::string start = GENERATE("*2\r\n$3\r\nGET\r\n$5000\r\n", "*5000\r\n");
  REQUIRE(parser.Parse(start) == Outcome::kTooLarge);
  REQUIRE(parser.Parse(start) == Outcome::kCommand);
  CHECK(parser.consumed() == start.size());
  REQUIRE(parser.Parse("$900\r\nabc") == Outcome::kCommand);
  CHECK(parser.consumed() == 9);
  CHECK(parser.args().empty());
}

TEST_CASE("any chopping skips exactly the commands past the limit") {
  std::mt19937 random(3);
  for (int round = 0; round < 300; ++round) {
    const size_t limit = 1 + random() % 700;
    Parsed expected;
    std::string bytes;
    for (int command = 0; command < 5; ++command) {
      const Strings words = RandomWords(random);
      if (words.empty()) continue;
      const bool fits = Encode(words).size() + words.size() * RequestParser::kWordBytes <= limit;
      expected.commands.push_back(fits ? words : Strings{"too large"});
      bytes += Encode(words);
    }
    const size_t longest = round % 10 == 0 ? 10'000 : 1 + round % 40;
    Parsed parsed = ParseInPieces(bytes, [&] { return 1 + random() % longest; }, limit);
    std::erase(parsed.commands, Strings());
    CAPTURE(round);
    REQUIRE(parsed == expected);
  }
}

TEST_CASE("damaged and random bytes give the same result however they are chopped") {
  constexpr std::string_view kLikely = "*$\r\n-019 \"'\\x";
  std::mt19937 random(2);
  for (int round = 0; round < 3000; ++round) {
    std::string bytes = Encode(RandomWords(random));
    const size_t damage = round % 3 == 0 ? bytes.size() : 1;
    for (size_t done = 0; done < damage; ++done) {
      const auto byte =
          static_cast<char>(round % 2 == 0 ? random() : kLikely[random() % kLikely.size()]);
      bytes[random() % bytes.size()] = byte;
    }
    CAPTURE(round);
    REQUIRE(ParseInPieces(bytes, [&] { return 1 + random() % 9; }) == Parse(bytes));
  }
}

}  // namespace
}  // namespace ridge
