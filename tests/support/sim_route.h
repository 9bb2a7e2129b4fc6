#pragma once

#include "tests/support/sim_scheduler.h"

namespace ridge {

// The way from one host to another, and its troubles. Each ends by itself.
struct SimRoute {
  bool BlockedAt(Instant now) const { return now < blocked_until; }
  bool RefusesAt(Instant now) const { return refuses && BlockedAt(now); }
  // What it adds to the usual delay.
  Duration DrawDelay(SimScheduler& scheduler) const {
    return scheduler.Now() < slow_until ? scheduler.UpTo(slowness) : Duration(0);
  }

  // Until then nothing arrives. Connections hang, and so do dials unless it `refuses` them.
  Instant blocked_until;
  bool refuses = false;
  Instant slow_until;
  Duration slowness{0};
};

}  // namespace ridge
