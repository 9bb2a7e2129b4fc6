// Commands that give a value another key, or a second one.

#include <optional>

#include "node/commands/families.h"
#include "node/types/tree.h"
#include "protocol/arg_reader.h"

namespace ridge {
namespace {

constexpr std::string_view kSameObject = "ERR source and destination objects are the same";

void CopyValue(const KeyRef& source, KeyRef& target) {
  IsCollection(source.type()) ? Tree(source, source.type()).CopyTo(target)
                              : target.CopyString(source);
}

// Pages are named by their slot and database, and so are copied unless both stay.
void MoveValue(KeyRef& source, KeyRef& target) {
  if (target.SharesPagesWith(source)) return target.TakeOver(source);
  CopyValue(source, target);
  source.Delete();
}

template <bool kReplaces>
void Rename(Call& call) {
  KeyRef source = call.keys().Open(call.key());
  const bool same = call.key() == call.args()[2];
  KeyRef target = same ? source : call.keys().Open(call.args()[2]);
  if (!source.exists()) return call.Fail(kNoSuchKey);
  const bool moves = !same && (kReplaces || !target.exists());
  if (moves) MoveValue(source, target);
  kReplaces ? call.reply().Ok() : call.reply().Integer(moves);
}

void Move(Call& call) {
  ArgReader reader(call.args(), 2);
  const int database = reader.DatabaseNumber();
  if (!reader.ok()) return call.Fail(reader.error());
  if (call.keys().IsSelected(database)) return call.Fail(kSameObject);
  KeyRef source = call.keys().Open(call.key());
  KeyRef target = call.keys().OpenIn(database, call.key());
  const bool moves = source.exists() && !target.exists();
  if (moves) MoveValue(source, target);
  call.reply().Integer(moves);
}

void Copy(Call& call) {
  std::optional<int> database;
  bool replaces = false;
  ArgReader reader(call.args(), 3);
  while (!reader.done()) {
    if (reader.Accept("replace")) {
      replaces = true;
    } else if (reader.Accept("db", 1)) {
      database = reader.DatabaseNumber();
    } else {
      reader.Fail(kSyntaxError);
    }
  }
  if (!reader.ok()) return call.Fail(reader.error());
  const std::string_view name = call.args()[2];
  const bool elsewhere = database && !call.keys().IsSelected(*database);
  if (!elsewhere && name == call.key()) return call.Fail(kSameObject);
  const KeyRef source = call.keys().Open(call.key());
  KeyRef target = elsewhere ? call.keys().OpenIn(*database, name) : call.keys().Open(name);
  const bool copies = source.exists() && (replaces || !target.exists());
  if (copies) CopyValue(source, target);
  call.reply().Integer(copies);
}

}  // namespace

std::span<const ShardBinding> RenameCommands() {
  static constexpr ShardBinding kBindings[] = {
      {"rename", Rename<true>}, {"renamenx", Rename<false>}, {"move", Move}, {"copy", Copy}};
  return kBindings;
}

}  // namespace ridge
