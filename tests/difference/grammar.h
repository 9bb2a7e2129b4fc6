#pragma once

// A rule is `name = choices` at the start of a line; each indented line after it adds choices. A
// later rule replaces an earlier one of the same name. Spaces part words, and all else is joined.
//
//   a|3:b       a choice, in which b is three times as likely
//   (a b)       a group            [a|b]    a group that is left out half of the time
//   (a)+        1 to 4 times       (a)*     as many times as the rule `bulk` says
//   #(a)+       the same, after a word that counts the repeats
//   <name>      a rule             <-5..9>  an integer in that range
//   %28         the byte 0x28      <empty>  no bytes, but a word
//   <fill:N>    always the same N letters    <noise:N>  1 to N random bytes
//   <serial>    1, 2, 3...         <recent>, <past>  near the last serial; anywhere up to it
//   <sweep:N>   0, 1, 2... modulo N

#include <cstdint>
#include <functional>
#include <map>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "tests/support/process.h"

namespace ridge::difference {

// All that changes while a grammar is used.
struct Dice {
  explicit Dice(uint64_t seed) : random(seed) {}

  uint64_t Below(uint64_t bound) { return random() % bound; }
  bool OneIn(uint64_t times) { return Below(times) == 0; }

  std::mt19937_64 random;
  int64_t serial = 0;
  int64_t sweep = 0;
};

class Grammar {
 public:
  // Stops the process if the text is malformed or uses a rule that it lacks.
  explicit Grammar(std::string_view text);
  Grammar(const Grammar&) = delete;
  Grammar& operator=(const Grammar&) = delete;

  Words Expand(std::string_view rule, Dice& dice) const;

 private:
  struct Output;
  using Part = std::function<void(Output&)>;
  struct Rule {
    std::vector<Part> choices;
    std::vector<size_t> tickets;  // A choice's index appears as often as its weight.

    void operator()(Output& output) const;
  };

  // Each consumes what it parses.
  void ParseChoices(std::string_view& rest, Rule& rule);
  Part ParseSequence(std::string_view& rest);
  Part ParsePart(std::string_view& rest);
  Part ParseGroup(std::string_view& rest);
  Part Reference(std::string_view name);

  std::map<std::string, Rule, std::less<>> rules_;
};

}  // namespace ridge::difference
