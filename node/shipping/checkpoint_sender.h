#pragma once

#include <functional>
#include <list>
#include <memory>
#include <string_view>

#include "node/log/log_hold.h"
#include "node/shipping/throttle.h"
#include "node/store/store.h"
#include "protocol/link.h"

namespace ridge {

class Upload;

// Answers learners that fetch checkpoints of one worker's copies, and holds the log that they need
// afterwards. Used on the worker's loop; `readers` is stopped before this is destroyed.
class CheckpointSender {
 public:
  // The log stays held this long after a transfer's last request, and after each Scan of the copy.
  static constexpr Duration kHoldFor{30'000};
  static constexpr size_t kMaxLingeringHolds = 256;

  // Null if this worker has no such copy. Shares in a store are given back on the loop, once the
  // reads under way have ended after the first Tick that does not find it.
  using Find = std::function<std::shared_ptr<Store>(CopyId)>;
  // The copy's store has failed Verify with DataLoss.
  using OnDamage = std::function<void(CopyId, absl::Status)>;

  CheckpointSender(Loop& loop, Executor& readers, NodeLog& log, Find find, OnDamage on_damage);
  ~CheckpointSender();

  // For MessageType::kShipping. Returns false if it is malformed.
  bool OnMessage(Link& link, std::string_view body);
  void LinkClosed(const Link& link);
  void Tick();

 private:
  friend Upload;

  struct Lingering {
    std::unique_ptr<LogHold> hold;
    Instant until;
  };

  void Open(Link& link, uint64_t transfer, CopyId copy);
  void Linger(std::unique_ptr<LogHold> hold);
  void Verify(CopyId copy);

  Loop& loop_;
  Executor& readers_;
  NodeLog& log_;
  const Find find_;
  const OnDamage on_damage_;
  Throttle throttle_;
  std::list<Upload> uploads_;
  std::list<Lingering> lingering_;
  std::shared_ptr<Store> verifying_;  // One at a time.
};

}  // namespace ridge
