#include "tests/chaos/supervisor.h"

#include "node/data_directory.h"
#include "tests/chaos/violation.h"

namespace ridge::chaos {
namespace {

constexpr Duration kAmbushFor{100};
constexpr Duration kJoinEvery{200};
// More than the ports of one node.
constexpr int kPortsPerAddress = 1000;

}  // namespace

Supervisor::Supervisor(Stage& stage)
    : stage_(stage),
      cluster_(stage.cluster),
      scheduler_(stage.scheduler),
      lives_(stage.processes()) {
  scheduler_.Observe([this] {
    if (ambush_ && ambush_->image) Spring();
  });
}

void Supervisor::Later(int number, Duration delay, Task action) {
  scheduler_.After(delay, [this, number, life = lives_[number], run = std::move(action)]() mutable {
    if (life == lives_[number]) run();
  });
}

bool Supervisor::calm() const {
  for (int number = 0; number < stage_.processes(); ++number) {
    if (cluster_.IsUp(number) && cluster_.node(number).stopping()) return false;
  }
  return !ambush_;
}

void Supervisor::Kill(int number, Loss loss, std::optional<Duration> down_for) {
  if (!cluster_.IsUp(number)) return;
  const bool unplugged = loss != Loss::kNone && scheduler_.OneIn(2);
  stage_.Trace("KILL {}, loss {}{}", number, static_cast<int>(loss),
               unplugged ? ", unplugged" : "");
  ++stage_.tally[Count::kCrashes];
  if (unplugged) CutOff(number, down_for.value_or(Duration(1000)));
  End(number, loss, down_for);
}

// A machine without power neither closes its connections nor refuses new ones.
void Supervisor::CutOff(int number, Duration time) {
  for (int other = 0; other < stage_.processes(); ++other) {
    if (other == number) continue;
    cluster_.network().LoseGoodbyes(number, other);
    Instant& until = cluster_.network().route(number, other).blocked_until;
    until = std::max(until, scheduler_.Now() + time);
  }
}

void Supervisor::End(int number, Loss loss, std::optional<Duration> down_for) {
  if (ambush_ && ambush_->numbers.front() == number) ambush_.reset();
  stage_.tally[Count::kRepeatedReplies] += cluster_.node(number).repeated_replies();
  cluster_.Crash(number, loss);
  ++lives_[number];
  if (down_for) Later(number, *down_for, [this, number] { Start(number); });
}

void Supervisor::Terminate(int number, Duration down_for) {
  if (!cluster_.IsServing(number) || cluster_.node(number).stopping()) return;
  stage_.Trace("TERM {}", number);
  cluster_.node(number).BeginStop(
      [this, number, down_for, life = lives_[number]](const absl::Status& status) {
        if (!status.ok()) Violated("node {} cannot stop: {}", number, MessageOf(status));
        if (life != lives_[number]) return;
        stage_.Trace("{} has stopped", number);
        ++stage_.tally[Count::kCleanStops];
        End(number, Loss::kDropUnsynced, down_for);
      });
}

void Supervisor::KillAtDiskStep(const std::vector<int>& numbers, Loss loss, Duration down_for) {
  const int first = numbers.front();
  if (ambush_ || !cluster_.IsUp(first)) return;
  ambush_ = {numbers, loss, down_for};
  FakeDisk& disk = cluster_.disk(first);
  disk.OnStep([this, &disk, loss, left = scheduler_.Below(stage_.Pick({1, 4, 16}))]() mutable {
    if (left-- == 0) ambush_->image = disk.AfterPowerCut(loss, scheduler_.Below(UINT64_MAX));
  });
  Later(first, kAmbushFor, [this] { Spring(); });
}

// Right after the event that made the step, so that nothing which followed it has left the process.
void Supervisor::Spring() {
  Ambush ambush = *std::exchange(ambush_, std::nullopt);
  cluster_.disk(ambush.numbers.front()).OnStep(nullptr);
  for (const int number : ambush.numbers) {
    Kill(number, ambush.loss,
         scheduler_.OneIn(2) ? ambush.down_for : scheduler_.UpTo(ambush.down_for));
  }
  if (ambush.image) cluster_.disks()[ambush.numbers.front()] = std::move(ambush.image);
}

void Supervisor::Start(int number) {
  if (cluster_.IsUp(number)) return;
  cluster_.options().first_peer_port = moves_ ? kPortsPerAddress * scheduler_.Below(3) : 0;
  cluster_.Launch(number);
  Join(number);
}

void Supervisor::Join(int number) {
  SimNode& node = cluster_.node(number);
  const absl::Status joined = node.Join();
  const auto map = joined.ok() ? node.ReadMap() : joined;
  if (absl::IsUnavailable(map.status())) {
    return Later(number, kJoinEvery, [this, number] { Join(number); });
  }
  if (!map.ok()) Violated("node {} cannot join: {}", number, MessageOf(map.status()));
  const Duration recovery = scheduler_.UpTo(Duration(stage_.Pick({5, 5, 50, 500})));
  Later(number, recovery, [this, number, read = *map] { Serve(number, read); });
}

void Supervisor::Serve(int number, const std::shared_ptr<const ShardMap>& map) {
  stage_.Trace("START {} with map {}", number, map->version);
  const absl::Status status = cluster_.node(number).Serve(map);
  if (DataDirectory::AsksToStartOver(status)) return Kill(number, Loss::kTear, Duration(0));
  if (!status.ok()) Violated("node {} cannot start: {}", number, MessageOf(status));
}

}  // namespace ridge::chaos
