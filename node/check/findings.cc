#include "node/check/findings.h"

#include <absl/strings/escaping.h>

namespace ridge {

Findings::~Findings() {
  if (count_ > kMostShown) Show("and " + std::to_string(count_ - kMostShown) + " more");
}

void Findings::Show(std::string_view text) { report_.Show(subject_ + ": " + std::string(text)); }

std::string Quoted(std::string_view bytes) {
  constexpr size_t kMostBytes = 200;
  return fmt::format("\"{}\"{}", absl::CHexEscape(std::string(bytes.substr(0, kMostBytes))),
                     bytes.size() > kMostBytes ? "..." : "");
}

}  // namespace ridge
