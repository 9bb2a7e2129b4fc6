#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "base/descriptor.h"
#include "base/stream.h"
#include "base/uv_loop.h"

namespace ridge {

// A stream over an accepted socket.
std::unique_ptr<Stream> AdoptTcp(UvLoop& loop, Descriptor socket);

// A stream to an address or a host name (see DialTcp), which begins with `preamble`.
std::unique_ptr<Stream> ConnectTcp(UvLoop& loop, const std::string& host, uint16_t port,
                                   std::string_view preamble);

}  // namespace ridge
