#pragma once

#include <catch2/catch.hpp>
#include <chrono>

#include "base/uv_loop.h"

namespace ridge {

// Turns `loop` on this thread, at least once, until `done`. Fails the test after a minute.
template <typename Done>
void RunUntil(UvLoop& loop, Done done) {
  const Instant deadline = loop.clock().Now() + std::chrono::minutes(1);
  const auto wake = loop.Every(Duration(1), [] {});
  do {
    if (loop.clock().Now() > deadline) FAIL("the loop never got there");
    uv_run(loop.get(), UV_RUN_ONCE);
  } while (!done());
}

inline void RunOneTurn(UvLoop& loop) {
  RunUntil(loop, [] { return true; });
}

}  // namespace ridge
