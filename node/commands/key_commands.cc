// Commands on keys of any type.

#include "node/commands/families.h"
#include "node/commands/type_name.h"

namespace ridge {
namespace {

void Del(Call& call) {
  int64_t deleted = 0;
  for (const std::string_view name : call.args().subspan(1)) {
    KeyRef key = call.keys().Open(name);
    deleted += key.exists();
    key.Delete();
  }
  call.reply().Integer(deleted);
}

void Exists(Call& call) {
  int64_t found = 0;
  for (const std::string_view name : call.args().subspan(1)) {
    found += call.keys().Open(name).exists();
  }
  call.reply().Integer(found);
}

void Type(Call& call) { call.reply().Simple(TypeName(call.keys().Open(call.key()).type())); }

}  // namespace

std::span<const ShardBinding> KeyCommands() {
  static constexpr ShardBinding kBindings[] = {
      {"del", Del},
      {"unlink", Del},
      {"exists", Exists},
      {"type", Type},
  };
  return kBindings;
}

}  // namespace ridge
