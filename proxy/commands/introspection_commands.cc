// COMMAND and the HELP sub-commands, all read from the command table.

#include <fmt/core.h>

#include <vector>

#include "protocol/arg_reader.h"
#include "protocol/glob.h"
#include "proxy/handlers.h"

namespace ridge {
namespace {

using Rows = std::vector<const CommandSpec*>;
using Words = std::vector<std::string>;

template <typename Keep>
Rows RowsWhere(Keep keep) {
  Rows rows;
  for (const CommandSpec& spec : CommandTable()) {
    if (!spec.Has(kInternal) && keep(spec)) rows.push_back(&spec);
  }
  return rows;
}

// The commands, if `parent` is empty.
Rows ChildrenOf(std::string_view parent) {
  return RowsWhere([&](const CommandSpec& spec) {
    const size_t bar = spec.name.find('|');
    return spec.name.substr(0, bar == std::string_view::npos ? 0 : bar) == parent;
  });
}

// The rows that the arguments name, null where there is none; or with no arguments, every command.
Rows RowsNamed(const RouterCall& call) {
  if (call.args.size() <= 2) return ChildrenOf("");
  Rows rows;
  for (const std::string_view name : call.args.subspan(2)) {
    const CommandSpec* spec = FindCommand(name);
    rows.push_back(spec != nullptr && !spec->Has(kInternal) ? spec : nullptr);
  }
  return rows;
}

Words FlagsOf(const CommandSpec& spec) {
  Words flags;
  if (spec.Has(kWrite)) flags.emplace_back("write");
  if (spec.Has(kReadOnly)) flags.emplace_back("readonly");
  if (spec.Has(kDenyOom)) flags.emplace_back("denyoom");
  if (spec.Has(kFast)) flags.emplace_back("fast");
  if (spec.keys.search != KeySpec::Search::kNone) flags.emplace_back("movablekeys");
  return flags;
}

Words CategoriesOf(const CommandSpec& spec) {
  Words categories;
  if (spec.group != "server") {
    categories.push_back(fmt::format("@{}", spec.group == "generic"      ? "keyspace"
                                            : spec.group == "sorted-set" ? "sortedset"
                                                                         : spec.group));
  }
  if (spec.Has(kReadOnly)) categories.emplace_back("@read");
  if (spec.Has(kWrite)) categories.emplace_back("@write");
  categories.emplace_back(spec.Has(kFast) ? "@fast" : "@slow");
  return categories;
}

void WriteSet(ReplyWriter reply, const Words& words) {
  reply.Set(words.size());
  for (const std::string& word : words) reply.Simple(word);
}

// The keys that stand in the same places whatever the other words are.
KeySpec FixedKeys(const KeySpec& keys) {
  if (keys.search == KeySpec::Search::kStreams) return {};
  if (keys.search != KeySpec::Search::kCounted) return keys;
  return keys.first > 2 ? KeySpec{1, 1, 1} : KeySpec();
}

void WriteKeySpecs(ReplyWriter reply, const CommandSpec& spec) {
  using Search = KeySpec::Search;
  const auto step = [&](std::string_view name, std::string_view type,
                        std::initializer_list<std::pair<std::string_view, int>> fields,
                        std::string_view keyword = {}) {
    if (name == "begin_search") {
      reply.Map(3);
      reply.Bulk("flags");
      WriteSet(reply, {spec.Has(kWrite) ? "RW" : "RO"});
    }
    reply.Bulk(name);
    reply.Map(2);
    for (const std::string_view word : {std::string_view("type"), type, std::string_view("spec")})
      reply.Bulk(word);
    reply.Map(fields.size() + (keyword.empty() ? 0 : 1));
    if (!keyword.empty()) {
      reply.Bulk("keyword");
      reply.Bulk(keyword);
    }
    for (const auto& [field, value] : fields) {
      reply.Bulk(field);
      reply.Integer(value);
    }
  };
  const KeySpec keys = spec.keys, fixed = FixedKeys(keys);
  reply.Set((fixed.first != 0 ? 1 : 0) + (keys.search != Search::kNone ? 1 : 0));
  if (fixed.first != 0) {
    const int last = fixed.last < 0 ? fixed.last : fixed.last - fixed.first;
    step("begin_search", "index", {{"index", fixed.first}});
    step("find_keys", "range", {{"lastkey", last}, {"keystep", fixed.step}, {"limit", 0}});
  }
  if (keys.search == Search::kCounted) {
    step("begin_search", "index", {{"index", keys.first - 1}});
    step("find_keys", "keynum", {{"keynumidx", 0}, {"firstkey", 1}, {"keystep", keys.step}});
  } else if (keys.search == Search::kStreams) {
    step("begin_search", "keyword", {{"startfrom", spec.Has(kWrite) ? 4 : 1}}, "STREAMS");
    step("find_keys", "range", {{"lastkey", -1}, {"keystep", 1}, {"limit", 2}});
  } else if (keys.search != Search::kNone) {
    step("begin_search", "unknown", {});
    step("find_keys", "unknown", {});
  }
}

void WriteInfo(ReplyWriter reply, const Rows& rows) {
  reply.Array(rows.size());
  for (const CommandSpec* spec : rows) {
    if (spec == nullptr) {
      reply.Null();
      continue;
    }
    const KeySpec fixed = FixedKeys(spec->keys);
    reply.Array(10);
    reply.Bulk(spec->name);
    reply.Integer(spec->arity);
    WriteSet(reply, FlagsOf(*spec));
    for (const int8_t position : {fixed.first, fixed.last, fixed.step}) reply.Integer(position);
    WriteSet(reply, CategoriesOf(*spec));
    WriteSet(reply, {});  // Tips, which are for cluster clients.
    WriteKeySpecs(reply, *spec);
    WriteInfo(reply, ChildrenOf(spec->name));
  }
}

void WriteDocs(ReplyWriter reply, Rows rows) {
  std::erase(rows, nullptr);
  reply.Map(rows.size());
  for (const CommandSpec* spec : rows) {
    reply.Bulk(spec->name);
    reply.Map(spec->Has(kContainer) ? 3 : 2);
    reply.Bulk("summary");
    reply.Bulk(spec->summary);
    reply.Bulk("group");
    reply.Bulk(spec->group);
    if (!spec->Has(kContainer)) continue;
    reply.Bulk("subcommands");
    WriteDocs(reply, ChildrenOf(spec->name));
  }
}

// COMMAND INFO and COMMAND DOCS.
template <auto Write>
void Describe(const RouterCall& call) {
  constexpr size_t kMaxNames = 1024;
  if (call.args.size() > 2 + kMaxNames)
    return call.Fail(fmt::format("ERR at most {} commands can be named", kMaxNames));
  Write(call.reply(), RowsNamed(call));
}

void CommandCount(const RouterCall& call) { call.reply().Integer(std::ssize(ChildrenOf(""))); }

void CommandList(const RouterCall& call) {
  const Args args = call.args;
  const bool filtered = args.size() == 5 && EqualsIgnoreCase(args[2], "filterby");
  const std::string filter = filtered ? Lowercase(args[3]) : "";
  if (args.size() > 2 && filter != "pattern" && filter != "aclcat" && filter != "module") {
    return call.Fail(kSyntaxError);
  }
  const std::string wanted = Lowercase(args.back());
  const Rows rows = RowsWhere([&](const CommandSpec& spec) {
    if (filter == "pattern") return GlobMatch(wanted, spec.name);
    return !filtered ||
           (filter == "aclcat" && std::ranges::count(CategoriesOf(spec), "@" + wanted) > 0);
  });
  call.reply().Array(rows.size());
  for (const CommandSpec* spec : rows) call.reply().Bulk(spec->name);
}

void CommandGetkeys(const RouterCall& call) {
  const Args args = call.args.subspan(2);
  const CommandSpec* spec = FindCommand(args.front());
  if (spec != nullptr && spec->Has(kContainer) && args.size() > 1) {
    spec = FindCommand(fmt::format("{}|{}", spec->name, args[1]));
  }
  if (spec == nullptr || spec->Has(kInternal)) return call.Fail("ERR Invalid command specified");
  if (spec->keys.first == 0) return call.Fail("ERR The command has no key arguments");
  if (!spec->AcceptsWords(args.size()))
    return call.Fail("ERR Invalid number of arguments specified for command");
  const KeyPositions keys = spec->KeysIn(args);
  if (keys.count() == 0) return call.Fail("ERR Invalid arguments specified for command");
  call.reply().Array(keys.count());
  keys.ForEach([&](size_t at) { call.reply().Bulk(args[at]); });
}

void Help(const RouterCall& call) {
  const std::string_view parent = call.spec.name.substr(0, call.spec.name.find('|'));
  const Rows rows = ChildrenOf(parent);
  call.reply().Array(rows.size());
  for (const CommandSpec* spec : rows) {
    call.reply().Simple(fmt::format("{} {}: {}", Uppercase(parent),
                                    Uppercase(spec->name.substr(parent.size() + 1)),
                                    spec->summary));
  }
}

}  // namespace

std::span<const RouterBinding> IntrospectionCommands() {
  static constexpr RouterBinding kBindings[] = {
      {"command", Describe<WriteInfo>},
      {"command|info", Describe<WriteInfo>},
      {"command|docs", Describe<WriteDocs>},
      {"command|count", CommandCount},
      {"command|list", CommandList},
      {"command|getkeys", CommandGetkeys},
      {"command|help", Help},
      {"client|help", Help},
      {"config|help", Help},
      {"ridge|help", Help},
      {"xgroup|help", Help},
      {"xinfo|help", Help},
      {"object|help", Help},
      {"memory|help", Help},
  };
  return kBindings;
}

}  // namespace ridge
