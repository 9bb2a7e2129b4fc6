#include "node/reply_memory.h"

#include <algorithm>

namespace ridge {
namespace {

// A reply is copied about half as often as a write.
constexpr int64_t kBytesPerTransitByte = 2;

}  // namespace

void ReplyMemory::BeginPass(const Link& link, bool first) {
  promised_earlier_ = std::exchange(promised_, 0);
  run_bytes_ = 0;
  const size_t unsent = link.unsent();
  // The router sent the batch not knowing of the replies on their way, which take its room first.
  const size_t unseen = first ? link.sent_bytes() - router.handled : unsent;
  left_ = std::min(
      static_cast<int64_t>(context_.transit_share() - unsent) - all_claimed_ + promised_earlier_,
      static_cast<int64_t>(router.shared - unseen));
}

void ReplyMemory::EndPass(size_t held_bytes) {
  // Small ones are bounded by their commands, and are not worth an atomic write.
  const size_t held = held_bytes > kSmallReplyBytes ? held_bytes : 0;
  Claim(promised_ + static_cast<int64_t>(held) - claimed_);
}

bool ReplyMemory::AdmitReply(size_t bytes) {
  const MemoryBudget& memory = context_.memory;
  // One that has begun to load keeps its turn, or several could take it from each other for ever.
  const bool promised = std::cmp_greater_equal(promised_earlier_, bytes);
  const bool exhausted = left_ <= 0 && !promised;
  const bool router_has_room = !Has(RequestHeader::kSmallReplies) &&
                               (bytes <= router.shared || Has(RequestHeader::kLargeReply));
  if (!router_has_room || (exhausted && run_bytes_ >= router.small)) {
    detour_ = Detour::kPostpone;
  } else if (exhausted) {
    detour_ = Detour::kRefuse;
  } else {
    admitted_ = bytes;
    const bool large = bytes > memory.transit_limit() / 4;
    if (large && memory.overdrawn(promised ? 0 : bytes / kBytesPerTransitByte)) {
      detour_ = Detour::kPark;
    }
  }
  return detour_ == Detour::kNone;
}

void ReplyMemory::Parked() {
  Use(admitted_);
  promised_ += static_cast<int64_t>(admitted_);
}

void ReplyMemory::Claim(int64_t bytes) {
  if (bytes == 0) return;
  context_.memory.AddTransit((claimed_ + bytes) / kBytesPerTransitByte -
                             claimed_ / kBytesPerTransitByte);
  claimed_ += bytes;
  all_claimed_ += bytes;
}

}  // namespace ridge
