#pragma once

#include <cstddef>

namespace ridge {

inline constexpr int kDatabases = 16;
inline constexpr size_t kMaxKeyBytes = 65'535;
inline constexpr size_t kMaxValueBytes = size_t{512} << 20;
inline constexpr size_t kMaxInlineBytes = size_t{64} << 10;
inline constexpr size_t kMaxArguments = size_t{16} << 20;
// The reply to one command.
inline constexpr size_t kMaxReplyBytes = size_t{1} << 30;

}  // namespace ridge
