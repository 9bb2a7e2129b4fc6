#include "tests/difference/scan.h"

#include <set>
#include <utility>

#include "tests/difference/value.h"

namespace ridge::difference {
namespace {

constexpr int kMostScanPages = 100'000;

size_t WordsPerElement(const Command& command) {
  if (!command.Is({"HSCAN", "ZSCAN"})) return 1;
  for (size_t at = 3; at < command.size(); at += 2) {
    if (command.WordIs(at, "NOVALUES") || command.WordIs(at, "NOSCORES")) return 1;
  }
  return 2;
}

bool IsScanPage(const Value& page, size_t stride) {
  return page.type == '*' && page.items.size() == 2 && page.items[0].type == '$' &&
         page.items[1].type == '*' && page.items[1].items.size() % stride == 0 &&
         std::ranges::all_of(page.items[1].items, [](const Value& v) { return v.type == '$'; });
}

}  // namespace

std::string ScanToEnd(const Command& command, Connection& connection) {
  const size_t stride = WordsPerElement(command);
  Words words = command.words;
  std::set<Words> found;
  for (int pages = 0; pages < kMostScanPages; ++pages) {
    std::string reply = connection.Run(words);
    const Value page = Value::Parse(reply);
    if (!IsScanPage(page, stride)) return reply;
    const std::vector<std::string_view> leaves = page.items[1].Leaves();
    for (auto at = leaves.begin(); at != leaves.end(); at += stride) found.emplace(at, at + stride);
    if (page.items[0].text == "0") {
      Words all;
      for (const Words& element : found) all.insert(all.end(), element.begin(), element.end());
      Pipeline encoded;
      encoded.Add(all);
      return std::move(encoded.bytes);
    }
    words.at(command.Is("SCAN") ? 1 : 2) = page.items[0].text;
  }
  return "-(the scan does not end)\r\n";
}

}  // namespace ridge::difference
