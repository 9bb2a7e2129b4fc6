#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "node/commands/call.h"
#include "node/detour.h"
#include "node/worker_context.h"
#include "protocol/link.h"

namespace ridge {

// The memory for one batch's replies, in this process and in its router. A large reply is promised
// its memory before its pages are loaded, and is made only once the hot tier has given that up.
class ReplyMemory final : public CallLimits {
 public:
  // Reply bytes for one client's run, past which the rest of it is postponed.
  static constexpr size_t kRunBytes = size_t{16} << 20;

  // `claimed` sums what all the worker's batches have promised or hold.
  ReplyMemory(const WorkerContext& context, int64_t& claimed)
      : context_(context), all_claimed_(claimed) {}
  ReplyMemory(const ReplyMemory&) = delete;
  ReplyMemory& operator=(const ReplyMemory&) = delete;
  ~ReplyMemory() override { Claim(-claimed_); }

  // A pass over the batch has runs, which have requests.
  void BeginPass(const Link& link, bool first);
  void BeginRun() { run_bytes_ = 0; }
  void BeginRequest(RequestHeader header) {
    flags_ = header.flags;
    admitted_ = 0;
  }
  // `held_bytes` of answers, of all passes, wait for a commit.
  void EndPass(size_t held_bytes);

  bool RunIsFull() const {
    return run_bytes_ >= router.small &&
           (run_bytes_ >= kRunBytes || Has(RequestHeader::kSmallReplies) || left_ <= 0);
  }
  // Why AdmitReply last said no, or kNone. Only once.
  Detour TakeDetour() { return std::exchange(detour_, Detour::kNone); }
  void Answered(size_t bytes) {
    run_bytes_ += bytes;
    Use(bytes);
  }
  // The request keeps what AdmitReply gave it until the next pass.
  void Parked();

  size_t max_bytes() const override { return context_.memory.max_message_bytes(); }
  bool AdmitReply(size_t bytes) override;

 private:
  bool Has(uint16_t flag) const { return (flags_ & flag) != 0; }
  void Use(size_t bytes) {
    left_ -= static_cast<int64_t>(bytes);
    promised_earlier_ -= static_cast<int64_t>(bytes);
  }
  void Claim(int64_t bytes);

  const WorkerContext& context_;
  int64_t& all_claimed_;
  int64_t claimed_ = 0;

  // For one pass.
  int64_t left_ = 0;
  int64_t promised_ = 0;
  int64_t promised_earlier_ = 0;  // By the pass before, and not used yet.
  size_t run_bytes_ = 0;

  // For one request.
  size_t admitted_ = 0;
  uint16_t flags_ = 0;
  Detour detour_ = Detour::kNone;
};

}  // namespace ridge
