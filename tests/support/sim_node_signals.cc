// The part of a SimNode that pauses it and stops it cleanly.

#include <algorithm>

#include "tests/support/sim_lane.h"

namespace ridge {
namespace {

constexpr Duration kPollStopEvery{2};
constexpr Duration kStopStageFor{2000};

}  // namespace

void SimNode::Hold(SimThread thread, bool held) {
  for (const auto& lane : lanes_) {
    if (thread == SimThread::kLoop) lane->loop.Hold(held);
    if (thread == SimThread::kLog) lane->log_thread.Hold(held);
    if (thread == SimThread::kLoad) lane->load_threads.Hold(held);
    if (thread == SimThread::kCut) lane->cut_thread.Hold(held);
  }
  if (thread == SimThread::kCopy) copy_thread_.Hold(held);
  if (thread == SimThread::kWatch) watch_thread_->loop.Hold(held);
  if (thread == SimThread::kMap) map_thread_.Hold(held);
  if (thread == SimThread::kMain) main_thread_.Hold(held);
}

void SimNode::Pause(bool paused) {
  for (int thread = 0; thread < kSimThreads; ++thread) Hold(SimThread{thread}, paused);
}

void SimNode::BeginStop(absl::AnyInvocable<void(absl::Status)> done) {
  on_stopped_ = std::move(done);
  stop_stage_began_ = clock_.Now();
  stopper_ = main_thread_.Every(kPollStopEvery, [this] { PollStop(); });
}

absl::Status SimNode::StopCleanly() {
  std::optional<absl::Status> outcome;
  BeginStop([&](absl::Status status) { outcome = std::move(status); });
  scheduler_.RunUntil([&] { return outcome.has_value(); });
  return *outcome;
}

bool SimNode::HasPassed(StopStage stage, Lane& lane) {
  if (stage == StopStage::kLeave) return !watch_ || lane.worker->Leave();
  if (stage == StopStage::kDrainRouters) {
    for (int at = 0; at < lanes(); ++at) network_.StopListening({host_, kFirstClientPort + at});
    lane.router->Drain();
    return lane.router->idle();
  }
  if (lane.worker) lane.worker->Drain();
  return !lane.worker || lane.worker->idle();
}

void SimNode::PollStop() {
  const auto is_held = [](const auto& lane) { return lane->loop.held(); };
  while (stop_stage_ != StopStage::kOver && std::ranges::none_of(lanes_, is_held)) {
    bool everywhere = true;
    for (const auto& lane : lanes_) {
      lane->loop.Wake([&] { everywhere &= HasPassed(stop_stage_, *lane); });
    }
    if (!everywhere && clock_.Now() - stop_stage_began_ < kStopStageFor) return;
    stop_stage_began_ = clock_.Now();
    stop_stage_ = StopStage{static_cast<int>(stop_stage_) + 1};
  }
  if (stop_stage_ != StopStage::kOver || !on_stopped_) return;
  StopThreads();
  absl::Status status;
  for (const auto& lane : lanes_) {
    if (lane->worker) status.Update(lane->worker->CloseLog());
  }
  scheduler_.Soon([done = std::exchange(on_stopped_, nullptr), status]() mutable { done(status); });
}

}  // namespace ridge
