#include "protocol/command_table.h"

#include <algorithm>
#include <array>

#include "protocol/command_rows.h"
#include "protocol/text.h"

namespace ridge {
namespace {

using command_rows::kRows;

// Open addressing, sparse enough that nearly every name is found at the first try.
constexpr int kIndexBits = 10;
constexpr size_t kIndexSize = size_t{1} << kIndexBits;
constexpr CommandId kVacant = 0xffff;
static_assert(std::size(kRows) <= kIndexSize / 2);

// Looks at the length and three bytes, without the bit that tells letter cases apart.
constexpr size_t HomeOf(std::string_view name) {
  const auto byte = [name](size_t at) -> uint32_t { return static_cast<uint8_t>(name[at]) | 0x20; };
  const uint32_t size = name.size();
  const uint32_t sample = byte(0) | byte(size / 2) << 8 | byte(size - 1) << 16 | size << 24;
  return sample * 0x9e3779b1U >> (32 - kIndexBits);
}

constexpr auto kIndex = [] {
  std::array<CommandId, kIndexSize> index{};
  index.fill(kVacant);
  for (size_t id = 0; id < std::size(kRows); ++id) {
    size_t at = HomeOf(kRows[id].name);
    while (index[at] != kVacant) at = (at + 1) % kIndexSize;
    index[at] = id;
  }
  return index;
}();

}  // namespace

CommandId CommandSpec::id() const { return this - kRows; }

std::span<const CommandSpec> CommandTable() { return kRows; }

const CommandSpec* FindCommand(std::string_view name) {
  if (name.empty()) return nullptr;
  for (size_t at = HomeOf(name); kIndex[at] != kVacant; at = (at + 1) % kIndexSize) {
    const CommandSpec& row = kRows[kIndex[at]];
    if (std::equal(name.begin(), name.end(), row.name.begin(), row.name.end(),
                   [](char given, char lower) { return ToLower(given) == lower; })) {
      return &row;
    }
  }
  return nullptr;
}

}  // namespace ridge
