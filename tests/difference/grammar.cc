#include "tests/difference/grammar.h"

#include <algorithm>
#include <utility>

#include "base/logging.h"
#include "protocol/numbers.h"

namespace ridge::difference {
namespace {

std::string_view TakeUntil(std::string_view& rest, std::string_view stops) {
  const std::string_view taken = rest.substr(0, rest.find_first_of(stops));
  rest.remove_prefix(taken.size());
  return taken;
}

bool TakePrefix(std::string_view& rest, std::string_view prefix) {
  if (!rest.starts_with(prefix)) return false;
  rest.remove_prefix(prefix.size());
  return true;
}

std::string FixedLetters(size_t size) {
  std::string letters(size, ' ');
  std::minstd_rand random;
  for (char& letter : letters) letter = 'a' + random() % 26;
  return letters;
}

}  // namespace

struct Grammar::Output {
  std::string& word() {
    if (!std::exchange(in_word, true)) words.emplace_back();
    return words.back();
  }
  void Number(int64_t number) { word() += std::to_string(number); }

  Dice& dice;
  Words words;
  bool in_word = false;
};

void Grammar::Rule::operator()(Output& output) const {
  choices[tickets[output.dice.Below(tickets.size())]](output);
}

Grammar::Grammar(std::string_view text) {
  Rule* rule = nullptr;
  while (!text.empty()) {
    std::string_view line = TakeUntil(text, "\n");
    TakePrefix(text, "\n");
    if (line.empty()) continue;
    if (!line.starts_with(' ')) {
      rule = &(rules_[std::string(TakeUntil(line, " "))] = Rule());
      RIDGE_CHECK(TakePrefix(line, " ="));
    }
    while (TakePrefix(line, " ")) {
    }
    RIDGE_CHECK(rule != nullptr);
    if (!line.empty()) ParseChoices(line, *rule);
    RIDGE_CHECK(line.empty());
  }
  for (const auto& [name, used] : rules_) {
    if (used.choices.empty()) Log(Severity::kError, "the grammar lacks the rule {}", name);
    RIDGE_CHECK(!used.choices.empty());
  }
}

Words Grammar::Expand(std::string_view rule, Dice& dice) const {
  const auto found = rules_.find(rule);
  RIDGE_CHECK(found != rules_.end());
  Output output{dice};
  output.words.reserve(8);
  found->second(output);
  return std::move(output.words);
}

void Grammar::ParseChoices(std::string_view& rest, Rule& rule) {
  do {
    std::string_view after = rest;
    const std::optional<int64_t> weight = ParseInteger(TakeUntil(after, ":"));
    const bool weighted = weight && TakePrefix(after, ":");
    if (weighted) rest = after;
    rule.tickets.insert(rule.tickets.end(), weighted ? *weight : 1, rule.choices.size());
    rule.choices.push_back(ParseSequence(rest));
  } while (TakePrefix(rest, "|"));
}

Grammar::Part Grammar::ParseSequence(std::string_view& rest) {
  std::vector<Part> parts;
  while (!rest.empty() && rest.find_first_of("|)]") != 0) parts.push_back(ParsePart(rest));
  return [parts = std::move(parts)](Output& output) {
    for (const Part& part : parts) part(output);
  };
}

Grammar::Part Grammar::ParsePart(std::string_view& rest) {
  if (rest.find_first_of("#([") == 0) return ParseGroup(rest);
  if (TakePrefix(rest, " ")) return [](Output& output) { output.in_word = false; };
  if (TakePrefix(rest, "<")) {
    const std::string_view name = TakeUntil(rest, ">");
    RIDGE_CHECK(TakePrefix(rest, ">"));
    return Reference(name);
  }
  std::string text;
  if (TakePrefix(rest, "%")) {
    text.push_back(static_cast<char>(std::stoi(std::string(rest.substr(0, 2)), nullptr, 16)));
    rest.remove_prefix(2);
  } else {
    text = TakeUntil(rest, " |#()[]<%");
  }
  return [text](Output& output) { output.word() += text; };
}

Grammar::Part Grammar::ParseGroup(std::string_view& rest) {
  const bool counted = TakePrefix(rest, "#");
  const bool optional = TakePrefix(rest, "[");
  RIDGE_CHECK(optional || TakePrefix(rest, "("));
  Rule group;
  ParseChoices(rest, group);
  RIDGE_CHECK(TakePrefix(rest, optional ? "]" : ")"));
  if (optional) {
    return [group](Output& output) {
      if (output.dice.OneIn(2)) group(output);
    };
  }
  const bool bulk = TakePrefix(rest, "*");
  if (!bulk && !TakePrefix(rest, "+")) return group;
  return [this, group, counted, bulk](Output& output) {
    Dice& dice = output.dice;
    const int times = bulk ? std::stoi(Expand("bulk", dice).front())
                           : 1 + dice.Below(2) + dice.Below(2) * dice.Below(3);
    if (counted) output.Number(times);
    for (int done = 0; done < times; ++done) {
      output.in_word = false;
      group(output);
    }
  };
}

Grammar::Part Grammar::Reference(std::string_view name) {
  if (const size_t dots = name.find(".."); dots != name.npos) {
    const int64_t least = ParseInteger(name.substr(0, dots)).value();
    const int64_t span = ParseInteger(name.substr(dots + 2)).value() - least + 1;
    return [=](Output& output) { output.Number(least + output.dice.Below(span)); };
  }
  if (TakePrefix(name, "fill:")) {
    return [text = FixedLetters(ParseInteger(name).value())](Output& out) { out.word() += text; };
  }
  if (TakePrefix(name, "noise:")) {
    return [most = ParseInteger(name).value()](Output& output) {
      std::generate_n(std::back_inserter(output.word()), 1 + output.dice.Below(most),
                      [&] { return static_cast<char>(output.dice.random()); });
    };
  }
  if (TakePrefix(name, "sweep:")) {
    return [end = ParseInteger(name).value()](Output& out) { out.Number(out.dice.sweep++ % end); };
  }
  if (name == "empty") return [](Output& output) { output.word(); };
  if (name == "serial") return [](Output& output) { output.Number(++output.dice.serial); };
  if (name == "past") return [](Output& out) { out.Number(out.dice.Below(out.dice.serial + 2)); };
  if (name == "recent") {
    return [](Output& output) {
      Dice& dice = output.dice;
      output.Number(dice.serial + 1 - dice.Below(std::min<int64_t>(dice.serial + 2, 12)));
    };
  }
  return std::cref(rules_[std::string(name)]);
}

}  // namespace ridge::difference
