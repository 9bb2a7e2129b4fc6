#include "node/frame_gathering.h"

#include <catch2/catch.hpp>

namespace ridge {
namespace {

// How many turns a frame waits that grows by `bytes` in each, which takes `time`.
int TurnsWaited(FrameGathering& gathering, Instant& now, size_t bytes, Duration time) {
  int turns = 0;
  while (turns < 1000 && gathering.Waits((turns + 1) * bytes, now += time)) ++turns;
  return turns;
}

TEST_CASE("a frame waits only while it is small, young and growing fast") {
  FrameGathering gathering;
  Instant now;
  for (int round = 0; round < 2; ++round) {
    CHECK(TurnsWaited(gathering, now, 0, Duration(0)) == 0);
    CHECK(TurnsWaited(gathering, now, 1023, Duration(0)) == 0);
    CHECK(TurnsWaited(gathering, now, 1024, Duration(0)) == 15);
    CHECK(TurnsWaited(gathering, now, 1024, Duration(1)) == 2);
    CHECK(TurnsWaited(gathering, now, 1024, Duration(500)) == 1);
    CHECK(TurnsWaited(gathering, now, 16384, Duration(0)) == 0);
  }
}

TEST_CASE("a frame stops waiting once a turn brings little, or it has been written meanwhile") {
  FrameGathering gathering;
  REQUIRE(gathering.Waits(5000, Instant()));
  CHECK_FALSE(gathering.Waits(GENERATE(0, 2000, 5000, 6023), Instant()));
}

}  // namespace
}  // namespace ridge
