#pragma once

// Error replies that several commands share. Clients match on these texts, so they are Redis'.

#include <string>
#include <string_view>

#include "protocol/command_table.h"

namespace ridge {

inline constexpr std::string_view kSyntaxError = "ERR syntax error";
inline constexpr std::string_view kNotAnInteger = "ERR value is not an integer or out of range";
inline constexpr std::string_view kNotAFloat = "ERR value is not a valid float";
inline constexpr std::string_view kNotPositive = "ERR value is out of range, must be positive";
inline constexpr std::string_view kOverflow = "ERR increment or decrement would overflow";
inline constexpr std::string_view kNotFinite = "ERR increment would produce NaN or Infinity";
inline constexpr std::string_view kInvalidCursor = "ERR invalid cursor";
inline constexpr std::string_view kNoSuchKey = "ERR no such key";
inline constexpr std::string_view kWrongType =
    "WRONGTYPE Operation against a key holding the wrong kind of value";
inline constexpr std::string_view kValueTooLarge =
    "ERR string exceeds maximum allowed size (proto-max-bulk-len)";
inline constexpr std::string_view kReplyTooLarge =
    "ERR reply exceeds the limit of 1 GiB; ask for fewer keys at a time";

// `what` is "command", "reply" or "string", and `limit` the most that --memory allows for it.
std::string TooLargeForMemory(std::string_view what, size_t limit);
std::string WrongArity(const CommandSpec& spec);
std::string InvalidExpireTime(const CommandSpec& spec);

// As much of a client's word as an error repeats: up to `max_bytes`, and not past a NUL.
std::string_view Excerpt(std::string_view word, size_t max_bytes);

}  // namespace ridge
