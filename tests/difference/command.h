#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "protocol/numbers.h"
#include "protocol/text.h"
#include "tests/support/process.h"

namespace ridge::difference {

// Keys that take part in a command together start with this, and so share a slot.
inline constexpr std::string_view kTag = "{t}";
// Episodes use the databases below this one.
inline constexpr int kEpisodeDatabases = 3;

// A command that may be malformed in any way, so every accessor is safe past its end.
struct Command {
  explicit Command(Words all) : words(std::move(all)), name(Uppercase(words.front())) {}

  bool Is(std::string_view other) const { return name == other; }
  bool Is(std::initializer_list<std::string_view> names) const {
    return std::find(names.begin(), names.end(), name) != names.end();
  }
  bool IsScan() const { return name.ends_with("SCAN"); }
  bool IsGeoSearch() const { return name.starts_with("GEOR") || name.starts_with("GEOS"); }

  size_t size() const { return words.size(); }
  std::string_view Word(size_t at) const { return at < size() ? words[at] : std::string_view(); }
  bool WordIs(size_t at, std::string_view word) const { return EqualsIgnoreCase(Word(at), word); }
  std::optional<int64_t> Integer(size_t at) const { return ParseInteger(Word(at)); }
  // Whether that word is an integer from `least` to `most`.
  bool Within(size_t at, int64_t least, int64_t most) const {
    const std::optional<int64_t> number = Integer(at);
    return number && *number >= least && *number <= most;
  }
  // The first place of an argument, in any letter case, or 0.
  size_t Find(std::string_view word) const {
    for (size_t at = 1; at < size(); ++at) {
      if (WordIs(at, word)) return at;
    }
    return 0;
  }
  bool Has(std::string_view word) const { return Find(word) != 0; }

  Words words;
  std::string name;      // Upper case.
  bool settles = false;  // It evens out what the command before it has left open.
};

}  // namespace ridge::difference
