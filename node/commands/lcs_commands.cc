// LCS, the longest subsequence that two strings share.

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "node/commands/families.h"
#include "node/commands/string_parts.h"
#include "protocol/arg_reader.h"
#include "protocol/limits.h"

namespace ridge {
namespace {

// Valkey's limit, whose table takes four bytes a cell.
constexpr size_t kMaxLcsCells = kMaxValueBytes / 4;
// The walk back takes a step for each byte, however few the cells are.
constexpr size_t kMaxLcsStringBytes = size_t{16} << 20;

// One bit for each pair of prefixes of `a` and `b`, worked out 64 at a time by Hyyro's method. Rows
// run along the longer string, so that their words are full.
class LcsTable {
 public:
  // The table, and a row of matches for each value of a byte in the shorter string.
  static size_t BytesFor(size_t a, size_t b) {
    const size_t rows = std::min(a, b);
    return (rows + std::min<size_t>(rows, 256) + 2) * WordsFor(std::max(a, b)) * sizeof(uint64_t);
  }

  LcsTable(std::string_view a, std::string_view b) : along_b_(b.size() >= a.size()) {
    const std::string_view longer = along_b_ ? b : a;
    const std::string_view shorter = along_b_ ? a : b;
    words_ = WordsFor(longer.size());
    // Bytes that only the longer string has share the first row of matches.
    std::array<size_t, 256> row_of{};
    size_t rows = 1;
    for (const uint8_t byte : shorter) {
      if (row_of[byte] == 0) row_of[byte] = rows++;
    }
    std::vector<uint64_t> matches(rows * words_);
    for (size_t at = 0; at < longer.size(); ++at) {
      matches[row_of[static_cast<uint8_t>(longer[at])] * words_ + at / 64] |= 1ULL << at % 64;
    }
    bits_.reserve(shorter.size() * words_);
    std::vector<uint64_t> level(words_, UINT64_MAX);
    for (const uint8_t byte : shorter) AddRow(&matches[row_of[byte] * words_], level);
  }

  // Whether the prefixes that end at a[i] and b[j] share less without b[j].
  bool NeedsLastOfB(size_t i, size_t j) const {
    const size_t column = along_b_ ? j : i;
    return (bits_[(along_b_ ? i : j) * words_ + column / 64] >> column % 64 & 1) != 0;
  }

 private:
  static size_t WordsFor(size_t bits) { return (bits + 63) / 64; }

  // `level` has a one where the shared length does not grow along the row. The sum carries out of
  // just those places where it has grown since the row before.
  void AddRow(const uint64_t* matches, std::vector<uint64_t>& level) {
    uint64_t carry = 0;
    for (size_t word = 0; word < words_; ++word) {
      const uint64_t old = level[word];
      const uint64_t hits = old & matches[word];
      const uint64_t sum = old + hits + carry;
      const uint64_t carries = hits | (old & ~sum);
      carry = carries >> 63;
      level[word] = sum | (old & ~hits);
      bits_.push_back(along_b_ ? ~level[word] : carries);
    }
  }

  bool along_b_;
  size_t words_ = 0;
  std::vector<uint64_t> bits_;
};

struct SharedRun {
  size_t in_a;
  size_t in_b;
  size_t size;
};

// The last comes first. Of several subsequences that are equally long, this is the one Redis gives.
std::vector<SharedRun> SharedRuns(std::string_view a, std::string_view b) {
  std::vector<SharedRun> runs;
  const LcsTable table(a, b);
  for (size_t i = a.size(), j = b.size(); i > 0 && j > 0;) {
    size_t size = 0;
    for (; i > 0 && j > 0 && a[i - 1] == b[j - 1]; --i, --j) ++size;
    if (size > 0) {
      runs.push_back({i, j, size});
    } else {
      --(table.NeedsLastOfB(i - 1, j - 1) ? i : j);
    }
  }
  return runs;
}

struct LcsOptions {
  bool length = false;
  bool indexes = false;
  bool with_sizes = false;
  int64_t least_size = 0;
};

LcsOptions ReadLcsOptions(ArgReader& reader) {
  LcsOptions options;
  while (!reader.done()) {
    if (reader.Accept("len")) {
      options.length = true;
    } else if (reader.Accept("idx")) {
      options.indexes = true;
    } else if (reader.Accept("withmatchlen")) {
      options.with_sizes = true;
    } else if (reader.Accept("minmatchlen", 1)) {
      options.least_size = reader.Integer();
    } else {
      reader.Fail(kSyntaxError);
    }
  }
  if (options.length && options.indexes) {
    reader.Fail("ERR If you want both the length and indexes, please just use IDX.");
  }
  return options;
}

void ReplyWithLcs(ReplyWriter& reply, const LcsOptions& options, std::string_view a,
                  std::vector<SharedRun> runs) {
  size_t length = 0;
  for (const SharedRun& run : runs) length += run.size;
  if (options.length) return reply.Integer(length);
  if (!options.indexes) {
    char* out = reply.BlankBulk(length) + length;
    for (const SharedRun& run : runs) a.copy(out -= run.size, run.size, run.in_a);
    return;
  }
  std::erase_if(runs, [&](const SharedRun& run) {
    return static_cast<int64_t>(run.size) < options.least_size;
  });
  reply.Map(2);
  reply.Bulk("matches");
  reply.Array(runs.size());
  for (const SharedRun& run : runs) {
    reply.Array(options.with_sizes ? 3 : 2);
    for (const size_t start : {run.in_a, run.in_b}) {
      reply.Array(2);
      reply.Integer(start);
      reply.Integer(start + run.size - 1);
    }
    if (options.with_sizes) reply.Integer(run.size);
  }
  reply.Bulk("len");
  reply.Integer(length);
}

void Lcs(Call& call) {
  const KeyRef a = call.keys().Open(call.args()[1]);
  const KeyRef b = call.keys().Open(call.args()[2]);
  if (!a.Holds(ValueType::kString) || !b.Holds(ValueType::kString)) {
    return call.Fail("ERR The specified keys must contain string values");
  }
  ArgReader reader(call.args(), 3);
  const LcsOptions options = ReadLcsOptions(reader);
  if (!reader.ok()) return call.Fail(reader.error());
  if ((a.size() + 1) * (b.size() + 1) > kMaxLcsCells) {
    return call.Fail(
        "ERR Insufficient memory, transient memory for LCS exceeds proto-max-bulk-len");
  }
  if (a.size() == 0 || b.size() == 0) return ReplyWithLcs(call.reply(), options, {}, {});
  if (std::max(a.size(), b.size()) > kMaxLcsStringBytes) {
    return call.Fail("ERR String too long for LCS: the limit is 16 MiB");
  }
  if (!call.Hold(a.size() + b.size() + LcsTable::BytesFor(a.size(), b.size()))) return;
  a.Fetch(0, a.size());
  if (!b.Fetch(0, b.size())) return;
  std::string a_buffer;
  std::string b_buffer;
  const std::string_view a_bytes = ViewPrefix(a, a.size(), a_buffer);
  ReplyWithLcs(call.reply(), options, a_bytes,
               SharedRuns(a_bytes, ViewPrefix(b, b.size(), b_buffer)));
}

}  // namespace

std::span<const ShardBinding> LcsCommands() {
  static constexpr ShardBinding kBindings[] = {{"lcs", Lcs}};
  return kBindings;
}

}  // namespace ridge
