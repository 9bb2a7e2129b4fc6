#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "base/descriptor.h"
#include "base/uv_loop.h"

namespace ridge {

// Given a connected socket, or else a libuv error.
using DialDone = absl::AnyInvocable<void(Descriptor socket, int error)>;

// Connects to an address, or to a name, which is looked up off the loop. A name's first 8 addresses
// are tried in turn: the next when one fails, or is silent for 100 ms. The first to connect wins.
//
// `done` is called once, perhaps inside this call, unless the result is destroyed first. It must
// not destroy the result.
std::unique_ptr<Subscription> DialTcp(UvLoop& loop, const std::string& host, uint16_t port,
                                      DialDone done);

}  // namespace ridge
