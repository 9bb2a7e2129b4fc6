#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ridge {

// Splits an inline command at white space, undoing "double" and 'single' quotes and their escapes.
// Replaces `words` with views into `storage`. Returns false if a quote is left open.
bool SplitInlineWords(std::string_view line, std::string& storage,
                      std::vector<std::string_view>& words);

}  // namespace ridge
