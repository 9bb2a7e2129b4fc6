#include <fmt/core.h>

#include <algorithm>
#include <string>

#include "protocol/command_table.h"
#include "protocol/errors.h"
#include "protocol/reply_writer.h"
#include "protocol/text.h"

namespace ridge {
namespace {

// An error repeats this much of the name, and about this much of the other words.
constexpr size_t kExcerptBytes = 128;

[[gnu::cold]] void RefuseUnknown(Args args, ReplyWriter& reply) {
  std::string words;
  for (const std::string_view word : args.subspan(1)) {
    if (words.size() >= kExcerptBytes) break;
    words += fmt::format("'{}' ", Excerpt(word, kExcerptBytes - words.size()));
  }
  reply.Error(fmt::format("ERR unknown command '{}', with args beginning with: {}",
                          Excerpt(args[0], kExcerptBytes), words));
}

[[gnu::cold]] const CommandSpec* ResolveChild(const CommandSpec& parent, std::string_view word,
                                              ReplyWriter& reply) {
  const CommandSpec* child =
      FindCommand(fmt::format("{}|{}", parent.name, word.substr(0, kExcerptBytes)));
  if (child == nullptr) {
    reply.Error(fmt::format("ERR unknown subcommand '{}'. Try {} HELP.",
                            Excerpt(word, kExcerptBytes), Uppercase(parent.name)));
  }
  return child;
}

bool ClientsMayName(const CommandSpec& spec) {
  return !spec.Has(kInternal) && std::ranges::find(spec.name, '|') == spec.name.end();
}

}  // namespace

const CommandSpec* ResolveCommand(Args args, ReplyWriter& reply) {
  const CommandSpec* spec = FindCommand(args[0]);
  if (spec == nullptr || !ClientsMayName(*spec)) [[unlikely]] {
    RefuseUnknown(args, reply);
    return nullptr;
  }
  if (spec->Has(kContainer) && args.size() > 1) [[unlikely]] {
    spec = ResolveChild(*spec, args[1], reply);
    if (spec == nullptr) return nullptr;
  }
  if (!spec->AcceptsWords(args.size())) [[unlikely]] {
    reply.Error(WrongArity(*spec));
    return nullptr;
  }
  return spec;
}

}  // namespace ridge
