#pragma once

// The one list of commands. Arity checks, routing and COMMAND all read it; the router and the node
// bind their handlers to its rows by name.

#include <cstdint>
#include <span>
#include <string_view>

namespace ridge {

// A command's words. The first is its name.
using Args = std::span<const std::string_view>;

// A row's position in the table. It travels between processes, so new rows go at the end.
using CommandId = uint16_t;

enum CommandFlag : uint16_t {
  kWrite = 1 << 0,
  kReadOnly = 1 << 1,
  kFast = 1 << 2,
  kDenyOom = 1 << 3,
  kContainer = 1 << 4,  // Has sub-commands, whose rows are named "parent|child".
  kInternal = 1 << 5,   // Sent by routers only; clients cannot name it.
};

enum class Route : uint8_t {
  kRouter,   // The router answers at once, from the connection's state.
  kKeys,     // Runs on the shard of its keys. The router divides it if they lie in several shards.
  kCluster,  // The router asks many shards or nodes, and joins the answers.
};

// The keys are args[first], args[first + step], ... below args[end], and perhaps one more.
struct KeyPositions {
  size_t first = 0;
  size_t end = 0;
  size_t step = 1;
  size_t destination = 0;  // Where a result is stored, if not 0.

  size_t count() const { return (end - first + step - 1) / step + (destination != 0 ? 1 : 0); }
  // In the order of the words.
  template <typename Visit>
  void ForEach(Visit visit) const {
    if (destination != 0 && destination < first) visit(destination);
    for (size_t at = first; at < end; at += step) visit(at);
    if (destination > first) visit(destination);
  }
};

struct KeySpec {
  // How keys are found that do not stand in fixed places.
  enum class Search : uint8_t {
    kNone,
    kCounted,  // The word before `first` holds their number. Any word before that is a destination.
    kStreams,  // They follow STREAMS, each with an ID after them all.
    kSortStore,  // Besides `first`, the options may name a destination.
    kGeoStore,
  };

  int8_t first = 0;  // 0: no keys.
  int8_t last = 0;   // Negative: counted from the end.
  int8_t step = 0;
  Search search = Search::kNone;
};

struct CommandSpec {
  std::string_view name;  // Lower case.
  int16_t arity;          // Words, the name included. Negative: at least that many.
  uint16_t flags;
  Route route;
  KeySpec keys;
  std::string_view group;  // As in COMMAND DOCS: "string", "sorted-set", "generic" and so on.
  std::string_view summary;

  CommandId id() const;
  bool Has(CommandFlag flag) const { return (flags & flag) != 0; }
  bool AcceptsWords(size_t words) const {
    return arity < 0 ? words >= static_cast<size_t>(-arity) : words == static_cast<size_t>(arity);
  }
  // Where the keys lie in `args`, whose arity is right. There are none if the command is malformed
  // in a way that hides them (a bad key count, a key without its value); its handler reports that.
  KeyPositions KeysIn(Args args) const;
};

std::span<const CommandSpec> CommandTable();

// The row with this name, in any letter case, or null. Finds internal and "parent|child" rows too.
const CommandSpec* FindCommand(std::string_view name);

class ReplyWriter;

// The row that a client's words ask for, sub-command included, with its arity checked. Otherwise
// writes Redis' error to `reply` and returns null.
const CommandSpec* ResolveCommand(Args args, ReplyWriter& reply);

}  // namespace ridge
