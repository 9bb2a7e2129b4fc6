#pragma once

#include <cstdint>

namespace ridge {

// What becomes of a request that does not run now, and so of its run's later ones on that slot.
enum class Detour : uint8_t {
  kNone,
  kPark,      // It stays in the worker, and runs again there.
  kRefuse,    // The router tries again, until its timeout.
  kPostpone,  // The router tries again when it has room for the reply.
};

}  // namespace ridge
