#include "cluster/etcd/etcd_json.h"

#include <absl/strings/escaping.h>

#include <algorithm>
#include <charconv>

namespace ridge {
namespace {

// Bounds the depth, and the memory that parsing takes. A watch sends up to 1,000 events at once.
constexpr ptrdiff_t kMaxPunctuation = 16'000;

}  // namespace

Json ParseJson(std::string_view text) {
  const auto starts_value = [](char c) { return c == '{' || c == '[' || c == ','; };
  if (std::ranges::count_if(text, starts_value) > kMaxPunctuation) return nullptr;
  Json json = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (json.is_discarded()) return nullptr;
  return json;
}

std::string DumpJson(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string ToBase64(std::string_view bytes) {
  return absl::Base64Escape({bytes.data(), bytes.size()});
}

const Json& At(const Json& json, std::initializer_list<const char*> path) {
  static const Json missing;
  const Json* here = &json;
  for (const char* name : path) {
    const auto found = here->find(name);
    if (found == here->end()) return missing;
    here = found->is_array() && !found->empty() ? &found->front() : &*found;
  }
  return *here;
}

std::string_view TextOf(const Json& value) {
  return value.is_string() ? value.get_ref<const std::string&>() : std::string_view();
}

std::string BytesOf(const Json& value) {
  const std::string_view text = TextOf(value);
  std::string bytes;
  return absl::Base64Unescape({text.data(), text.size()}, &bytes) ? bytes : "";
}

uint64_t NumberOf(const Json& value) {
  if (value.is_number_unsigned()) return value.get<uint64_t>();
  const std::string_view text = TextOf(value);
  uint64_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

}  // namespace ridge
