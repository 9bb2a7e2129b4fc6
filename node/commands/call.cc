#include "node/commands/call.h"

#include "base/hash.h"
#include "protocol/errors.h"

namespace ridge {

namespace {

std::string ReplyTooLarge(size_t bytes, size_t limit) {
  return bytes > kMaxReplyBytes ? std::string(kReplyTooLarge) : TooLargeForMemory("reply", limit);
}

}  // namespace

void Call::Run() {
  const ShardHandler handler = ShardBindings()[spec_.id()].handler;
  handler != nullptr ? handler(*this) : Fail("ERR the command does not run on a shard");
  if (keys_.doomed() || !refusal_.empty() || reply_bytes() > limits_.router.small) [[unlikely]] {
    Settle();
  }
}

void Call::Settle() {
  if (keys_.too_large()) {
    Refuse(TooLargeForMemory("change that the command makes", keys_.max_effect_bytes()));
  } else if (keys_.doomed()) {
    return;
  } else if (refusal_.empty() && !asked_for_reply_ && !spec_.Has(kInternal) && CheckReply()) {
    limits_.AdmitReply(reply_bytes());
  }
  if (refusal_.empty()) return;
  keys_.Undo();
  must_retry_ = false;
  reply_.Truncate(reply_start_);
  Fail(refusal_);
}

// Scaled, so that a pick stays near the pages that were loaded for it while `bound` drifts.
uint64_t Call::Random(uint64_t bound) {
  return static_cast<__uint128_t>(Hash(BytesOf(++draws_), seed_)) * bound >> 64;
}

bool Call::MayReply(size_t bytes) {
  if (bytes <= limits_.router.small) return true;
  asked_for_reply_ = true;
  if (bytes <= max_reply_bytes()) return limits_.AdmitReply(bytes);
  Refuse(ReplyTooLarge(bytes, max_reply_bytes()));
  return false;
}

bool Call::CheckReply(size_t more) {
  const size_t bytes = reply_bytes() + more;
  if (bytes > max_reply_bytes() && refusal_.empty())
    Refuse(ReplyTooLarge(bytes, max_reply_bytes()));
  return refusal_.empty();
}

bool Call::Hold(size_t bytes) {
  constexpr size_t kBytesPerElement = 64;
  held_ += kBytesPerElement + bytes;
  if (held_ > max_reply_bytes() && refusal_.empty())
    Refuse(TooLargeForMemory("result", max_reply_bytes()));
  return refusal_.empty();
}

bool Call::MayStore(size_t bytes) {
  if (bytes <= std::min(kMaxValueBytes, limits_.max_bytes())) return true;
  Fail(bytes > kMaxValueBytes ? kValueTooLarge : TooLargeForMemory("string", limits_.max_bytes()));
  return false;
}

}  // namespace ridge
