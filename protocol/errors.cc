#include "protocol/errors.h"

#include <fmt/core.h>

#include "protocol/limits.h"

namespace ridge {

static_assert(kMaxReplyBytes == size_t{1} << 30, "kReplyTooLarge states this limit");

std::string TooLargeForMemory(std::string_view what, size_t limit) {
  return fmt::format("OOM the {} is larger than {} bytes, the most that --memory allows", what,
                     limit);
}

std::string WrongArity(const CommandSpec& spec) {
  return fmt::format("ERR wrong number of arguments for '{}' command", spec.name);
}

std::string InvalidExpireTime(const CommandSpec& spec) {
  return fmt::format("ERR invalid expire time in '{}' command", spec.name);
}

std::string_view Excerpt(std::string_view word, size_t max_bytes) {
  word = word.substr(0, max_bytes);
  return word.substr(0, word.find('\0'));
}

}  // namespace ridge
