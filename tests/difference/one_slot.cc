#include "tests/difference/one_slot.h"

#include <algorithm>

namespace ridge::difference {
namespace {

void TagKeys(Command& command, size_t first, size_t end, size_t step = 1) {
  for (size_t at = first; at < std::min(end, command.size()); at += step) {
    if (!command.words[at].starts_with(kTag)) command.words[at].insert(0, kTag);
  }
}

void TagCountedKeys(Command& command, size_t count_at, size_t step = 1) {
  if (!command.Within(count_at, 1, command.size())) return;
  TagKeys(command, count_at + 1, count_at + 1 + *command.Integer(count_at) * step, step);
}

}  // namespace

void KeepInOneSlot(Command& command) {
  const size_t size = command.size();
  if (command.Is({"DEL", "UNLINK", "EXISTS", "TOUCH", "MGET", "SINTER", "SUNION", "SDIFF",
                  "SINTERSTORE", "SUNIONSTORE", "SDIFFSTORE", "PFCOUNT", "PFMERGE"})) {
    if (size > 2) TagKeys(command, 1, size);
  } else if (command.Is({"MSET", "MSETNX"})) {
    TagKeys(command, 1, size, 2);
  } else if (command.Is("MSETEX")) {
    TagCountedKeys(command, 1, 2);
  } else if (command.Is("BITOP")) {
    TagKeys(command, 2, size);
  } else if (command.Is({"RENAME", "RENAMENX", "COPY", "LCS", "LMOVE", "RPOPLPUSH", "SMOVE",
                         "ZRANGESTORE", "GEOSEARCHSTORE"})) {
    TagKeys(command, 1, 3);
  } else if (command.Is(
                 {"LMPOP", "ZMPOP", "SINTERCARD", "ZINTERCARD", "ZUNION", "ZINTER", "ZDIFF"})) {
    TagCountedKeys(command, 1);
  } else if (command.Is({"ZUNIONSTORE", "ZINTERSTORE", "ZDIFFSTORE"})) {
    TagKeys(command, 1, 2);
    TagCountedKeys(command, 2);
  } else if (command.Is({"SORT", "SORT_RO", "GEORADIUS", "GEORADIUSBYMEMBER"})) {
    TagKeys(command, 1, 2);
    for (size_t at = 2; at < size; ++at) {
      if (command.WordIs(at, "STORE") || command.WordIs(at, "STOREDIST")) {
        TagKeys(command, at + 1, at + 2);
      }
    }
  } else if (command.Is({"XREAD", "XREADGROUP"})) {
    for (size_t at = 2; at < size; ++at) {
      if (command.WordIs(at - 1, "STREAMS") && size - at > 2) TagKeys(command, at, (at + size) / 2);
    }
  }
}

}  // namespace ridge::difference
