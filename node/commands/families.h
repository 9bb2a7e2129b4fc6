#pragma once

// Each family of commands lives in one file and lists its handlers here.

#include <span>

#include "node/commands/call.h"

namespace ridge {

std::span<const ShardBinding> StringCommands();
std::span<const ShardBinding> SubstringCommands();
std::span<const ShardBinding> BitmapCommands();
std::span<const ShardBinding> BitOpCommands();
std::span<const ShardBinding> BitfieldCommands();
std::span<const ShardBinding> HyperLogLogCommands();
std::span<const ShardBinding> LcsCommands();
std::span<const ShardBinding> MultiStringCommands();
std::span<const ShardBinding> CounterCommands();
std::span<const ShardBinding> GeoCommands();
std::span<const ShardBinding> GeoSearchCommands();
std::span<const ShardBinding> StreamWriteCommands();
std::span<const ShardBinding> StreamRangeCommands();
std::span<const ShardBinding> StreamReadCommands();
std::span<const ShardBinding> StreamGroupCommands();
std::span<const ShardBinding> StreamPendingCommands();
std::span<const ShardBinding> StreamClaimCommands();
std::span<const ShardBinding> StreamInfoCommands();
std::span<const ShardBinding> ExpiryCommands();
std::span<const ShardBinding> KeyCommands();
std::span<const ShardBinding> HashCommands();
std::span<const ShardBinding> FieldExpiryCommands();
std::span<const ShardBinding> ListCommands();
std::span<const ShardBinding> SetCommands();
std::span<const ShardBinding> SortedSetCommands();
std::span<const ShardBinding> SortedRangeCommands();
std::span<const ShardBinding> SetAlgebraCommands();
std::span<const ShardBinding> SortCommands();
std::span<const ShardBinding> RenameCommands();
std::span<const ShardBinding> KeyspaceCommands();

}  // namespace ridge
