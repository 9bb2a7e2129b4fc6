#include "node/commands/call.h"

#include "protocol/batch.h"
#include "protocol/errors.h"

namespace ridge {

bool Call::MayReply(size_t bytes) {
  if (bytes <= kSmallReplyBytes) return true;
  if (bytes <= std::min(kMaxReplyBytes, limits_.max_bytes())) return limits_.AdmitReply(bytes);
  Fail(bytes > kMaxReplyBytes ? kReplyTooLarge : TooLargeForMemory("reply", limits_.max_bytes()));
  return false;
}

bool Call::MayStore(size_t bytes) {
  if (bytes <= std::min(kMaxValueBytes, limits_.max_bytes())) return true;
  Fail(bytes > kMaxValueBytes ? kValueTooLarge : TooLargeForMemory("string", limits_.max_bytes()));
  return false;
}

}  // namespace ridge
