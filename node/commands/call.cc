#include "node/commands/call.h"

#include "protocol/errors.h"

namespace ridge {

bool Call::MayReply(size_t bytes) {
  if (bytes <= limits_.router.small) return true;
  const size_t limit = std::min(limits_.router.largest, limits_.max_bytes());
  if (bytes <= limit) return limits_.AdmitReply(bytes);
  Fail(bytes > kMaxReplyBytes ? kReplyTooLarge : TooLargeForMemory("reply", limit));
  return false;
}

bool Call::MayStore(size_t bytes) {
  if (bytes <= std::min(kMaxValueBytes, limits_.max_bytes())) return true;
  Fail(bytes > kMaxValueBytes ? kValueTooLarge : TooLargeForMemory("string", limits_.max_bytes()));
  return false;
}

}  // namespace ridge
