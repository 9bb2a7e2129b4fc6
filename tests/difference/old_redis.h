#pragma once

// Where Redis 7.0 differs from Valkey 9.1, which Ridge follows. Only a peer of that version needs
// any of this.

#include "tests/difference/command.h"
#include "tests/difference/connection.h"
#include "tests/difference/value.h"

namespace ridge::difference {

bool IsOldRedis(Connection& connection);

// Whether the command has to be left out.
bool DiffersInOldRedis(const Command& command);

// Makes the two replies equal in the respects in which the versions differ.
void AllowForOldRedis(const Command& command, Value& expected, Value& actual);

}  // namespace ridge::difference
