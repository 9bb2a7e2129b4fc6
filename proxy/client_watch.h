#pragma once

#include <cstdint>
#include <utility>

#include "base/clock.h"

namespace ridge {

// Tells from a client's traffic whether it is doing its part in freeing the memory held for it.
class ClientWatch {
 public:
  static constexpr Duration kEvery{100};

  void Received(size_t bytes) { received_ += bytes; }
  void Wrote(size_t bytes) { written_ += bytes; }
  void Drained() { deaf_ = false; }

  // Called every kEvery. `its_move`: only the client can free the memory, and others wait for it.
  void Look(size_t backlog, bool its_move) {
    const uint64_t read = written_ - backlog;
    deaf_ = std::exchange(read_, read) == read && backlog > 0;
    if (its_move && read + received_ < moved_ + kProgressBytes) {
      stalled_ += kEvery;
    } else {
      stalled_ = {};
      moved_ = read + received_;
    }
  }

  // It has replies to read, and has not been reading them: it may be stuck in a write.
  bool deaf() const { return deaf_; }
  // For how long it has been its move, with no progress.
  Duration stalled() const { return stalled_; }

 private:
  // Less is no progress, or a trickle could hold memory for ever.
  static constexpr uint64_t kProgressBytes = 4096;

  uint64_t received_ = 0;
  uint64_t written_ = 0;
  uint64_t read_ = 0;   // At the last look.
  uint64_t moved_ = 0;  // Both ways, at the last progress.
  Duration stalled_{0};
  bool deaf_ = false;
};

}  // namespace ridge
