#pragma once

#include <string_view>

namespace ridge {

// Redis' patterns: `*`, `?`, `[abc]`, `[^a-z]`, and `\` before a byte meant literally. Takes at
// most pattern.size() * text.size() steps.
bool GlobMatch(std::string_view pattern, std::string_view text);

}  // namespace ridge
