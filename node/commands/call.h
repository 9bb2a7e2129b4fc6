#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <string_view>

#include "node/keyspace/attempt.h"
#include "protocol/batch.h"
#include "protocol/command_table.h"
#include "protocol/reply_writer.h"

namespace ridge {

// What memory allows a command.
class CallLimits {
 public:
  virtual ~CallLimits() = default;
  // Of a string or a reply.
  virtual size_t max_bytes() const = 0;
  // Whether a large reply may be made now. If not, the command is undone and runs again later.
  virtual bool AdmitReply(size_t bytes) = 0;

  ReplyLimits router;
};

// All that a command sees: its words, whose arity is right, the keys of one shard, and its reply.
class Call {
 public:
  // `seed` is the same each time that a command is run again.
  Call(const CommandSpec& spec, Args args, Attempt& keys, ReplyWriter reply, CallLimits& limits,
       uint64_t seed)
      : spec_(spec),
        args_(args),
        keys_(keys),
        reply_(reply),
        limits_(limits),
        reply_start_(reply.position()),
        seed_(seed) {}

  // For whoever runs the command, in an attempt that has begun.
  void Run();
  bool must_retry() const { return must_retry_; }

  const CommandSpec& spec() const { return spec_; }
  Args args() const { return args_; }
  std::string_view key() const { return args_[1]; }
  Attempt& keys() { return keys_; }
  ReplyWriter& reply() { return reply_; }
  // For an error that is found before anything is written, or that keeps what was.
  void Fail(std::string_view error) { reply_.Error(error); }
  // Once the command returns, its effects and its reply are undone, and this is the answer.
  void Refuse(std::string error) {
    if (refusal_.empty()) refusal_ = std::move(error);
  }
  // It has only tidied up, which is kept. It returns at once, and is sent again.
  void Retry() { must_retry_ = true; }
  // It is neither doomed nor refused, so its work may count.
  bool going() const { return !keys_.doomed() && refusal_.empty(); }
  // Below `bound`.
  uint64_t Random(uint64_t bound);

  // Asked before a reply of this size is made, or a string given it. On false the command returns
  // at once, and has been answered for.
  bool MayReply(size_t bytes);
  bool MayStore(size_t bytes);

  // For replies and results whose size shows only as they are made. On false the command is
  // refused, and should stop.
  bool ReplyFits(size_t more = 0) {
    return reply_bytes() + more <= limits_.router.small || CheckReply(more);
  }
  bool Bulk(std::string_view bytes) {
    reply_.Bulk(bytes);
    return ReplyFits();
  }
  // The command keeps one more element of this size in memory.
  bool Hold(size_t bytes);

 private:
  size_t reply_bytes() const { return reply_.position() - reply_start_; }
  size_t max_reply_bytes() const { return std::min(limits_.router.largest, limits_.max_bytes()); }
  bool CheckReply(size_t more = 0);
  void Settle();

  const CommandSpec& spec_;
  Args args_;
  Attempt& keys_;
  ReplyWriter reply_;
  CallLimits& limits_;
  size_t reply_start_;
  uint64_t seed_;
  uint64_t draws_ = 0;
  size_t held_ = 0;
  bool asked_for_reply_ = false;
  bool must_retry_ = false;
  std::string refusal_;
};

using ShardHandler = void (*)(Call&);

// What a command usually looks up in its key's collection. It only guides the LookAhead.
struct Seeks {
  enum class Score : uint8_t {
    kNone,
    kPresent,  // The member's place by score too.
    kGiven,    // And the place for the score in the word before it.
    kAdded,
  };

  uint8_t member_at = 0;  // The position of a word that is always there, or 0.
  Score score = Score::kNone;
};

// Ties a function to the command table's row of that name.
struct ShardBinding {
  std::string_view name;
  ShardHandler handler = nullptr;
  Seeks seeks;
};

// By CommandId. The handler is null for a command that does not run on a shard.
std::span<const ShardBinding> ShardBindings();

}  // namespace ridge
