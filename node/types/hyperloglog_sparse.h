#pragma once

// The sparse registers of a HyperLogLog are runs of equal ones. Each number is stored less one:
//
//   00llllll            up to 64 zeros
//   01llllll llllllll   up to 16384 zeros
//   1rrrrrll            up to 4 of a rank up to 32

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "node/types/hyperloglog.h"

namespace ridge::hll {

struct SparseRun {
  uint8_t rank = 0;
  size_t length = 0;
  size_t bytes = 0;  // None past the end of the value, or if the run is cut short.

  static SparseRun At(std::string_view value, size_t at) {
    if (at >= value.size()) return {};
    const auto code = static_cast<uint8_t>(value[at]);
    if (code >= 0x80) return {static_cast<uint8_t>((code >> 2 & 0x1f) + 1), (code & 3U) + 1, 1};
    if (code < 0x40) return {0, code + 1U, 1};
    if (at + 1 == value.size()) return {};
    return {0, ((code & 0x3fU) << 8 | static_cast<uint8_t>(value[at + 1])) + 1, 2};
  }
};

// Calls `visit(first_register, run)` for runs that lie within the registers. Returns whether they
// cover them exactly.
template <typename Visit>
bool ForEachSparseRun(std::string_view value, Visit visit) {
  size_t first = 0;
  for (size_t at = kHeaderBytes; at < value.size();) {
    const SparseRun run = SparseRun::At(value, at);
    if (run.bytes == 0 || first + run.length > kRegisters) return false;
    visit(first, run);
    first += run.length;
    at += run.bytes;
  }
  return first == kRegisters;
}

// Gives nothing, and changes nothing, if the value has to become dense for it.
std::optional<Raised> RaiseSparse(std::string& value, Observation seen);

}  // namespace ridge::hll
