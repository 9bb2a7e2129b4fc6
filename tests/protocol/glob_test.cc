#include "protocol/glob.h"

#include <catch2/catch.hpp>
#include <random>
#include <string>

namespace ridge {
namespace {

TEST_CASE("stars and question marks stand for any bytes") {
  CHECK(GlobMatch("*", ""));
  CHECK(GlobMatch("", ""));
  CHECK(GlobMatch("a*c**", "abcbc"));
  CHECK(GlobMatch("a?c", std::string_view("a\0c", 3)));
  CHECK_FALSE(GlobMatch("a?c", "ac"));
  CHECK_FALSE(GlobMatch("a*c", "abcb"));
  CHECK_FALSE(GlobMatch("a", "A"));
  CHECK_FALSE(GlobMatch("", "a"));
}

TEST_CASE("a class takes one byte from its members and ranges") {
  CHECK(GlobMatch("[abc][x-z][9-0]", "by5"));
  CHECK(GlobMatch("[^a-c]", "d"));
  CHECK(GlobMatch("[\\]]", "]"));
  CHECK(GlobMatch("[ab", "b"));
  CHECK(GlobMatch("[^]", "x"));
  CHECK_FALSE(GlobMatch("[^a-c]", "b"));
  CHECK_FALSE(GlobMatch("[]", "]"));
  CHECK_FALSE(GlobMatch("[", "["));
}

TEST_CASE("a backslash makes the next byte literal") {
  CHECK(GlobMatch("\\*\\?\\[", "*?["));
  CHECK(GlobMatch("a\\", "a\\"));
  CHECK_FALSE(GlobMatch("\\*", "a"));
}

TEST_CASE("a pattern that defeats naive backtracking still ends") {
  std::string pattern;
  for (int star = 0; star < 20'000; ++star) pattern += "a*";
  CHECK_FALSE(GlobMatch(pattern + "b", std::string(50'000, 'a')));
}

bool MatchByTryingEverything(std::string_view pattern, std::string_view text) {
  if (pattern.empty()) return text.empty();
  if (pattern[0] == '*') {
    return MatchByTryingEverything(pattern.substr(1), text) ||
           (!text.empty() && MatchByTryingEverything(pattern, text.substr(1)));
  }
  return !text.empty() && (pattern[0] == '?' || pattern[0] == text[0]) &&
         MatchByTryingEverything(pattern.substr(1), text.substr(1));
}

TEST_CASE("retrying only the latest star misses no match") {
  std::mt19937 random(1);
  for (int round = 0; round < 10'000; ++round) {
    std::string pattern(random() % 8, '\0');
    std::string text(1 + random() % 8, '\0');
    for (char& byte : pattern) byte = "ab*?"[random() % 4];
    for (char& byte : text) byte = "ab"[random() % 2];
    CAPTURE(pattern, text);
    REQUIRE(GlobMatch(pattern, text) == MatchByTryingEverything(pattern, text));
  }
}

}  // namespace
}  // namespace ridge
