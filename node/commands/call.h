#pragma once

#include <span>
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
  Call(const CommandSpec& spec, Args args, Attempt& keys, ReplyWriter reply, CallLimits& limits)
      : spec_(spec), args_(args), keys_(keys), reply_(reply), limits_(limits) {}

  const CommandSpec& spec() const { return spec_; }
  Args args() const { return args_; }
  std::string_view key() const { return args_[1]; }
  Attempt& keys() { return keys_; }
  ReplyWriter& reply() { return reply_; }
  void Fail(std::string_view error) { reply_.Error(error); }

  // Asked before a reply of this size is made, or a string given it. On false the command returns
  // at once, and has been answered for.
  bool MayReply(size_t bytes);
  bool MayStore(size_t bytes);

 private:
  const CommandSpec& spec_;
  Args args_;
  Attempt& keys_;
  ReplyWriter reply_;
  CallLimits& limits_;
};

using ShardHandler = void (*)(Call&);

// Ties a function to the command table's row of that name.
struct ShardBinding {
  std::string_view name;
  ShardHandler handler;
};

// The function that runs a command on a shard, or null if it has none.
ShardHandler FindShardHandler(CommandId id);

}  // namespace ridge
