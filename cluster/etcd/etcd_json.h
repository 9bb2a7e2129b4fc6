#pragma once

// etcd's JSON: bytes are base64, 64-bit numbers are strings, and what is 0 or false is left out.
// Nothing here throws, whatever the other side has sent.

#include <cstdint>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

namespace ridge {

using Json = nlohmann::json;

// Null if `text` is not JSON, or has more values than any answer of etcd's.
Json ParseJson(std::string_view text);
std::string DumpJson(const Json& json);

std::string ToBase64(std::string_view bytes);

// What lies along `path` from `json`, or null. An array stands for its first element.
const Json& At(const Json& json, std::initializer_list<const char*> path);
// Each is empty or 0 if the value is of another kind.
std::string_view TextOf(const Json& value);
std::string BytesOf(const Json& value);
uint64_t NumberOf(const Json& value);

}  // namespace ridge
