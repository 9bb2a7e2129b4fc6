// The faults of the network and the map store.

#include "tests/chaos/nemesis.h"

namespace ridge::chaos {

void Nemesis::Block(int from, int to, Duration time, bool refuses) {
  stage_.Trace("BLOCK {} to {} for {}{}", from, to, time.count(), refuses ? ", refusing" : "");
  SimRoute& route = cluster_.network().route(from, to);
  route.blocked_until = std::max(route.blocked_until, scheduler_.Now() + time);
  route.refuses = refuses;
  troubled_until_ = std::max(troubled_until_, route.blocked_until);
  if (refuses) cluster_.network().Break(from, to);
}

// Both ways, or one.
void Nemesis::Separate(const std::vector<int>& some, const std::vector<int>& others) {
  const Duration time = Span();
  const bool refuses = scheduler_.OneIn(3);
  const uint64_t ways = scheduler_.Below(5);
  for (const int one : some) {
    for (const int other : others) {
      if (ways != 0) Block(one, other, time, refuses);
      if (ways != 1) Block(other, one, time, refuses);
    }
  }
}

void Nemesis::Isolate(int victim) {
  std::vector<int> others;
  for (int other = 0; other < stage_.processes(); ++other) {
    if (other != victim) others.push_back(other);
  }
  if (!scheduler_.OneIn(3)) others.push_back(SimMapService::kHost);
  Separate({victim}, others);
}

// It is back, and has its leases again, before the others' failover reaches the map.
void Nemesis::Flap(int victim) {
  const Duration gone = Duration(600) + scheduler_.UpTo(Duration(200));
  for (int other = 0; other < cluster_.size(); ++other) {
    if (other == victim) continue;
    Block(victim, other, gone, /*refuses=*/false);
    Hold(other, SimThread::kMap, gone + Duration(250) + scheduler_.UpTo(Duration(200)));
  }
  flapping_ = victim;
}

void Nemesis::Deafen(int victim) {
  for (int other = 0; other < stage_.processes(); ++other) {
    Block(other == victim ? SimMapService::kHost : other, victim, Duration(500), /*refuses=*/false);
  }
}

void Nemesis::Split(int victim) {
  std::vector<int> some{victim};
  std::vector<int> others;
  for (int host = 0; host < stage_.processes(); ++host) {
    (scheduler_.OneIn(3) ? some : others).push_back(host == victim ? SimMapService::kHost : host);
  }
  Separate(some, others);
}

void Nemesis::CutLink(int victim) { Separate({victim}, {AnyHostBut(victim)}); }

void Nemesis::BreakLinks(int victim) {
  for (int other = 0; other < stage_.processes(); ++other) {
    if (other == victim || scheduler_.OneIn(2)) continue;
    stage_.Trace("BREAK {} and {}", victim, other);
    cluster_.network().Break(victim, other);
  }
}

void Nemesis::StallConnection(int victim) {
  for (uint64_t left = 1 + scheduler_.Below(4); left > 0; --left) {
    int from = victim;
    int to = AnyHostBut(victim);
    if (scheduler_.OneIn(2)) std::swap(from, to);
    const Duration time = Span();
    stage_.Trace("STALL one connection from {} to {} for {}", from, to, time.count());
    cluster_.network().StallOne(from, to, time, /*resets=*/scheduler_.OneIn(2));
  }
}

void Nemesis::SlowDown(int victim) {
  const SimRoute slow{.slow_until = scheduler_.Now() + Span(),
                      .slowness = Duration(stage_.Pick({30, 150, 600}))};
  stage_.Trace("SLOW {} by {}", victim, slow.slowness.count());
  for (int other = 0; other < stage_.processes(); ++other) {
    if (!scheduler_.OneIn(3)) cluster_.network().route(victim, other) = slow;
    if (!scheduler_.OneIn(3)) cluster_.network().route(other, victim) = slow;
  }
}

void Nemesis::CutOffMap(int victim) {
  std::vector<int> some;
  const bool all = scheduler_.OneIn(2);
  for (int host = 0; host < stage_.processes(); ++host) {
    if (all || host == victim || scheduler_.OneIn(3)) some.push_back(host);
  }
  Separate(some, {SimMapService::kHost});
}

void Nemesis::SlowDownMap(int victim) {
  const SimRoute slow{.slow_until = end_, .slowness = Duration(stage_.Pick({50, 300, 800}))};
  stage_.Trace("SLOW the map store by {}", slow.slowness.count());
  for (int host = 0; host < stage_.processes(); ++host) {
    if (host != victim && scheduler_.OneIn(2)) continue;
    if (!scheduler_.OneIn(3)) cluster_.network().route(host, SimMapService::kHost) = slow;
    if (!scheduler_.OneIn(3)) cluster_.network().route(SimMapService::kHost, host) = slow;
  }
}

}  // namespace ridge::chaos
