// Commands on keys of any type.

#include "node/commands/families.h"
#include "node/commands/type_name.h"
#include "node/types/tree.h"
#include "protocol/arg_reader.h"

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

std::string_view EncodingOf(const KeyRef& key) {
  constexpr size_t kMostEmbeddedBytes = 44;
  if (key.type() == ValueType::kString) {
    if (ParseInteger(key.short_bytes())) return "int";
    return key.size() <= kMostEmbeddedBytes ? "embstr" : "raw";
  }
  if (key.type() == ValueType::kStream) return "stream";
  if (Tree(key, key.type()).is_one_page()) return "listpack";
  if (key.type() == ValueType::kList) return "quicklist";
  return key.type() == ValueType::kSortedSet ? "skiplist" : "hashtable";
}

void ObjectEncoding(Call& call) {
  const KeyRef key = call.keys().Open(call.args()[2]);
  key.exists() ? call.reply().Bulk(EncodingOf(key)) : call.reply().Null();
}

void ObjectRefCount(Call& call) {
  call.keys().Open(call.args()[2]).exists() ? call.reply().Integer(1) : call.reply().Null();
}

// OBJECT FREQ and OBJECT IDLETIME. Redis too has only one of the two at a time.
void ObjectUse(Call& call) {
  if (!call.keys().Open(call.args()[2]).exists()) return call.reply().Null();
  call.Fail("ERR neither how often nor when a key is used is tracked");
}

// The estimate takes one way down the tree, whatever SAMPLES says.
void MemoryUsage(Call& call) {
  ArgReader reader(call.args(), 3);
  while (reader.Accept("samples", 1)) reader.IntegerIn(0, INT64_MAX, kSyntaxError);
  reader.ExpectEnd();
  if (!reader.ok()) return call.Fail(reader.error());
  const std::string_view name = call.args()[2];
  const KeyRef key = call.keys().Open(name);
  if (!key.exists()) return call.reply().Null();
  const uint64_t bytes =
      IsCollection(key.type()) ? Tree(key, key.type()).EstimateBytes() : key.size();
  call.reply().Integer(sizeof(Cell) + Record::BytesFor(name.size(), key.value()) + bytes -
                       std::min(bytes, key.value().bytes.size()));
}

}  // namespace

std::span<const ShardBinding> KeyCommands() {
  static constexpr ShardBinding kBindings[] = {
      {"del", Del},
      {"unlink", Del},
      {"exists", Exists},
      {"touch", Exists},
      {"type", Type},
      {"object|encoding", ObjectEncoding},
      {"object|refcount", ObjectRefCount},
      {"object|freq", ObjectUse},
      {"object|idletime", ObjectUse},
      {"memory|usage", MemoryUsage},
  };
  return kBindings;
}

}  // namespace ridge
