// Finds the keys among a command's words.

#include <optional>

#include "protocol/arg_reader.h"
#include "protocol/command_table.h"

namespace ridge {
namespace {

KeyPositions CountedKeys(Args args, size_t first, size_t step) {
  const std::optional<int64_t> count = ParseInteger(args[first - 1]);
  const auto room = static_cast<int64_t>((args.size() - first) / step);
  const size_t destination = first - 2;
  if (!count || *count < 1 || *count > room) return {};
  return {first, first + *count * step, step, destination};
}

KeyPositions StreamKeys(Args args) {
  for (ArgReader reader(args); !reader.done();) {
    if (reader.Accept("streams")) {
      const size_t words = reader.rest().size(), first = args.size() - words;
      return words % 2 == 0 ? KeyPositions{first, first + words / 2} : KeyPositions();
    }
    if (reader.Accept("noack")) continue;
    // GROUP has two values, and the others one.
    reader.Accept("group");
    reader.Word();
    reader.Word();
  }
  return {};
}

// The last that the options from `first` on name, or 0.
size_t StoreOption(Args args, size_t first, bool sorts) {
  size_t destination = 0;
  for (ArgReader reader(args, first); !reader.done(); reader.Word()) {
    if (reader.Accept("store", 1) || (!sorts && reader.Accept("storedist", 1))) {
      destination = args.size() - reader.rest().size();
    } else if (sorts && reader.Accept("limit")) {
      reader.Word();
    } else if (sorts && !reader.Accept("get")) {
      reader.Accept("by");
    }
  }
  return destination;
}

}  // namespace

KeyPositions CommandSpec::KeysIn(Args args) const {
  if (keys.first == 0) return {};
  const size_t first = static_cast<uint8_t>(keys.first);
  const size_t step = static_cast<uint8_t>(keys.step);
  using Search = KeySpec::Search;
  if (keys.search != Search::kNone) [[unlikely]] {
    if (keys.search == Search::kCounted) return CountedKeys(args, first, step);
    if (keys.search == Search::kStreams) return StreamKeys(args);
    return {1, 2, 1, StoreOption(args, -arity, keys.search == Search::kSortStore)};
  }
  if (keys.last > 0) return {first, static_cast<size_t>(keys.last + 1), step};
  const size_t end = args.size() + keys.last + 1;
  if ((end - first) % step != 0) return {};
  return {first, end, step};
}

}  // namespace ridge
