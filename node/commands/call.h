#pragma once

#include <span>
#include <string_view>

#include "node/keyspace/attempt.h"
#include "protocol/command_table.h"
#include "protocol/reply_writer.h"

namespace ridge {

// All that a command sees: its words, whose arity is right, the keys of one shard, and its reply.
class Call {
 public:
  Call(const CommandSpec& spec, Args args, Attempt& keys, ReplyWriter reply)
      : spec_(spec), args_(args), keys_(keys), reply_(reply) {}

  const CommandSpec& spec() const { return spec_; }
  Args args() const { return args_; }
  std::string_view key() const { return args_[1]; }
  Attempt& keys() { return keys_; }
  ReplyWriter& reply() { return reply_; }
  void Fail(std::string_view error) { reply_.Error(error); }

 private:
  const CommandSpec& spec_;
  Args args_;
  Attempt& keys_;
  ReplyWriter reply_;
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
