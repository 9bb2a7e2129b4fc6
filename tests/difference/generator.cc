#include "tests/difference/generator.h"

#include <algorithm>
#include <string>
#include <utility>

#include "tests/difference/command_rules.h"
#include "tests/difference/grammar.h"
#include "tests/difference/old_redis.h"
#include "tests/difference/taming.h"
#include "tests/difference/word_rules.h"

namespace ridge::difference {
namespace {

constexpr uint64_t kMutateOneIn = 12;
// An entry is one command, so a stream needs this many times the commands to grow.
constexpr int kStreamGrowth = 25;

struct Scale {
  Scale(uint64_t share, bool is_heavy, bool has_phases, std::string_view changes,
        std::string_view more_changes = "")
      : per_thousand(share),
        heavy(is_heavy),
        grows(has_phases),
        grammar(std::string(kWordRules)
                    .append(kStringRules)
                    .append(kKeyRules)
                    .append(kCollectionRules)
                    .append(kStreamRules)
                    .append(kGeoRules)
                    .append(changes)
                    .append(more_changes)) {}

  uint64_t per_thousand;
  bool heavy;
  bool grows;  // During the first third of the episode, to shrink during the last.
  Grammar grammar;
};

const Scale& PickScale(Dice& dice) {
  static const Scale kScales[] = {{770, false, false, ""},
                                  {180, false, false, kNumericRules},
                                  {25, true, false, kLongRules},
                                  {18, true, true, kManyRules},
                                  {7, true, true, kManyRules, kDeepRules}};
  const Scale* scale = kScales;
  for (uint64_t ticket = dice.Below(1000); ticket >= scale->per_thousand; ++scale) {
    ticket -= scale->per_thousand;
  }
  return *scale;
}

std::string PickFamily(Dice& dice) {
  return std::string(kFamilies[dice.Below(std::size(kFamilies))]);
}

void MixCase(Words& words, Dice& dice) {
  for (std::string& word : words) {
    if (!std::ranges::all_of(word, [](char c) { return c >= 'A' && c <= 'Z'; })) continue;
    for (char& c : word) c = dice.OneIn(2) ? ToLower(c) : c;
  }
}

// The command's name stays.
void Mutate(Words& words, const Grammar& grammar, Dice& dice) {
  const auto junk = [&] { return grammar.Expand("junk", dice).front(); };
  if (words.size() == 1) return words.push_back(junk());
  const auto pick = [&] { return words.begin() + 1 + dice.Below(words.size() - 1); };
  const auto place = pick();
  switch (dice.Below(9)) {
    case 0:
      words.erase(place);
      break;
    case 1:
      words.erase(place, words.end());
      break;
    case 2:
      words.insert(place, junk());
      break;
    case 3:
      words.push_back(junk());
      break;
    case 4:
      std::iter_swap(place, pick());
      break;
    case 5: {
      const Words repeated(place, place + std::min<int>(words.end() - place, 1 + dice.Below(3)));
      words.insert(dice.OneIn(2) ? place : words.end(), repeated.begin(), repeated.end());
      break;
    }
    case 6:
      MixCase(words, dice);
      break;
    default:
      *place = junk();
  }
}

}  // namespace

Episode Generate(uint64_t seed, const GeneratorOptions& options) {
  Dice dice(seed);
  const Scale& scale = PickScale(dice);
  Episode episode{.protocol = dice.OneIn(2) ? 2 : 3, .heavy = scale.heavy};
  Tamer tamer(scale.heavy);
  const auto add = [&](const std::string& rule) {
    Words words = scale.grammar.Expand(rule, dice);
    // Two faults at once show which one a server finds first.
    for (bool more = dice.OneIn(kMutateOneIn); more; more = dice.OneIn(4)) {
      Mutate(words, scale.grammar, dice);
    }
    Command command(std::move(words));
    if (options.old_redis && DiffersInOldRedis(command)) return;
    tamer.Add(std::move(command), episode.commands);
  };

  const bool mixed = options.only_family.empty();
  const std::string family = mixed ? PickFamily(dice) : std::string(options.only_family);
  if (mixed && dice.OneIn(2)) {
    for (const std::string_view other : kFamilies) add(std::string(other) + ".grow");
  }
  const uint64_t steps = 200 + dice.Below(600);
  for (uint64_t step = 0; step < steps; ++step) {
    const uint64_t third = step * 3 / steps;
    if (scale.grows && third == 0 && dice.OneIn(3)) {
      for (int left = family == "streams" ? kStreamGrowth : 1; left > 0; --left) {
        add(family + ".grow");
      }
    } else if (scale.grows && third == 2 && dice.OneIn(3)) {
      add(family + ".shrink");
    } else if (mixed && dice.OneIn(8)) {
      add(dice.OneIn(3) ? "keys" : PickFamily(dice));
    } else {
      add(family);
    }
  }
  return episode;
}

}  // namespace ridge::difference
