#include "node/write_pacer.h"

#include <algorithm>

namespace ridge {
namespace {

// A backlog this small comes and goes with each cut.
constexpr double kUsualBacklog = 0.2;
constexpr double kMaxPressure = 0.99;
constexpr double kMaxPauseMs = 100;

}  // namespace

WritePacer::WritePacer(Loop& loop, GroupCommit& commit)
    : loop_(loop), commit_(commit), resume_(loop, [this] {
        timer_.reset();
        commit_.Pause(false);
      }) {}

void WritePacer::Update(double backlog, size_t scale_bytes) {
  const double pressure =
      std::clamp((backlog - kUsualBacklog) / (1 - kUsualBacklog), 0.0, kMaxPressure);
  ms_per_byte_ = 1000 * pressure / (1 - pressure) / static_cast<double>(scale_bytes);
}

void WritePacer::Pause() {
  owed_ms_ = std::min(owed_ms_, kMaxPauseMs);
  const Duration pause(static_cast<int>(owed_ms_));
  owed_ms_ -= static_cast<double>(pause.count());
  commit_.Pause(true);
  timer_ = loop_.Every(pause, [this] { resume_.Request(); });
}

}  // namespace ridge
