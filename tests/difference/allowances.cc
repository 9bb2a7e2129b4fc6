#include "tests/difference/allowances.h"

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <string>

#include "tests/difference/taming.h"

namespace ridge::difference {
namespace {

std::optional<double> ReadDouble(std::string_view text) {
  const std::string terminated(text);
  char* end = nullptr;
  const double number = std::strtod(terminated.c_str(), &end);
  if (text.empty() || end != terminated.c_str() + text.size()) return std::nullopt;
  return number;
}

bool HasManyDigits(std::string_view text) {
  return std::ranges::count_if(text, [](char c) { return c >= '0' && c <= '9'; }) >= 16;
}

// Negative numbers are codes, not times.
void AllowDrift(int64_t most, const Value& expected, Value& actual) {
  const int64_t a = expected.AsInteger().value_or(-1);
  const int64_t b = actual.AsInteger().value_or(-1);
  if (a >= 0 && b >= 0 && std::abs(a - b) <= most) actual.text = expected.text;
}

// In each form of a pending entry, the time is last but one.
void AllowDriftInPending(int64_t most, const Value& expected, Value& actual) {
  for (size_t at = 0; at < std::min(expected.items.size(), actual.items.size()); ++at) {
    const std::vector<Value>& a = expected.items[at].items;
    std::vector<Value>& b = actual.items[at].items;
    if (a.size() >= 3 && a.size() == b.size()) AllowDrift(most, a.end()[-2], b.end()[-2]);
  }
}

}  // namespace

// Besides these, the bytes of a HyperLogLog are never compared (contents.cc), and commands that
// would produce gigabytes are never sent (taming.cc).
void AllowKnownDifferences(const Command& command, Value& expected, Value& actual) {
  const auto is = [&](std::string_view name, std::string_view sub_command) {
    return command.Is(name) && command.WordIs(1, sub_command);
  };
  // Ridge keeps no time or count of uses.
  if ((is("OBJECT", "IDLETIME") || is("OBJECT", "FREQ")) &&
      actual.text.find("is tracked") != std::string::npos && !expected.text.empty()) {
    actual = expected;
  }
  // These describe the layout in memory; so does the amount that `~` trims.
  if (is("OBJECT", "ENCODING") || is("OBJECT", "IDLETIME") || is("MEMORY", "USAGE") ||
      (command.Is("XTRIM") && (command.Has("~") || command.settles))) {
    expected.EraseTexts();
    actual.EraseTexts();
  }
  if (is("XINFO", "STREAM")) {
    ForEachField(expected, actual, [](std::string_view name, Value& a, Value& b) {
      if (name.starts_with("radix-tree-")) b.text = a.text;
    });
  }
  // Help is in Ridge's own words.
  if (command.Is({"OBJECT", "MEMORY", "XINFO", "XGROUP"}) && command.WordIs(1, "HELP") &&
      !expected.items.empty() && !actual.items.empty()) {
    actual.items = expected.items;
  }
  // A double that needs 16 digits has several spellings. Valkey's own spelling of -0, and of any
  // score in ZSCAN, depends on the size of the set.
  if (command.name.starts_with('Z') || command.name.starts_with("GEO")) {
    ForEachPair(expected, actual, [&](Value& a, Value& b) {
      if (a.text == b.text || a.type == ':' || !SameDouble(a.text, b.text)) return;
      if (HasManyDigits(a.text) || a.text == "-0" || b.text == "-0" || command.Is("ZSCAN")) {
        b.text = a.text;
      }
    });
  }
}

void AllowForClocks(const Command& command, int64_t clock_ms, Value& expected, Value& actual) {
  const bool lifetime = command.name.ends_with("TTL");
  if (lifetime || command.name.ends_with("EXPIRETIME")) {
    const bool in_ms = command.name.starts_with('P') || command.name.starts_with("HP");
    ForEachPair(expected, actual, [&](Value& a, Value& b) {
      if (lifetime || a.AsInteger() < kFixedDeadlineSeconds * (in_ms ? 1000 : 1)) {
        AllowDrift(in_ms ? clock_ms : clock_ms / 1000 + 1, a, b);
      }
    });
  } else if (command.Is("XPENDING")) {
    AllowDriftInPending(clock_ms, expected, actual);
  } else if (command.Is("XINFO")) {
    ForEachField(expected, actual, [&](std::string_view name, Value& a, Value& b) {
      if (name == "pending") AllowDriftInPending(clock_ms, a, b);
      if (name == "idle" || name == "inactive" || name.ends_with("-time")) {
        AllowDrift(clock_ms, a, b);
      }
    });
  }
}

bool SameDouble(std::string_view a, std::string_view b) {
  const std::optional<double> number = ReadDouble(a);
  return number && number == ReadDouble(b);
}

void ForEachPair(Value& expected, Value& actual, absl::FunctionRef<void(Value&, Value&)> visit) {
  visit(expected, actual);
  for (size_t at = 0; at < std::min(expected.items.size(), actual.items.size()); ++at) {
    ForEachPair(expected.items[at], actual.items[at], visit);
  }
}

void ForEachField(Value& expected, Value& actual,
                  absl::FunctionRef<void(std::string_view, Value&, Value&)> visit) {
  ForEachPair(expected, actual, [&](Value& a, Value& b) {
    for (size_t at = 1; at < std::min(a.items.size(), b.items.size()); at += 2) {
      visit(a.items[at - 1].text, a.items[at], b.items[at]);
    }
  });
}

}  // namespace ridge::difference
