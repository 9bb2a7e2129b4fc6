#pragma once

#include <deque>
#include <memory>

#include "node/shipping/checkpoint_sender.h"
#include "node/shipping/messages.h"

namespace ridge {

// The sender's side of one transfer: one checkpoint, read a chunk at a time. Some time after it has
// ended, it removes itself from its sender.
class Upload {
 public:
  Upload(CheckpointSender& sender, Link& link, uint64_t transfer, CopyId copy,
         std::shared_ptr<Store> store);

  // These two are false once it has ended.
  bool IsOn(const Link& link) const { return link_ == &link; }
  bool Is(const Link& link, uint64_t transfer) const { return IsOn(link) && transfer_ == transfer; }

  // Returns false if the request is out of place.
  bool OnRequest(const shipping::Request& request);
  void Tick();
  // With `keep_hold`, the learner may have all the files, and come for the log.
  void End(bool keep_hold);

 private:
  // Runs `work` on a reader, and then `done` on the loop if it succeeded and this has not ended.
  template <typename Work, typename Done>
  void Run(Work work, Done done);
  bool IsInCheckpoint(shipping::Chunk chunk) const;
  void ReadNext();
  void Send(shipping::Answer::Kind kind, std::string_view data = {});
  void Refuse(shipping::Answer::Kind why);
  void Fail(const absl::Status& status);
  void Release();

  CheckpointSender& sender_;
  Link* link_;  // Null once it has ended.
  const uint64_t transfer_;
  const CopyId copy_;
  std::unique_ptr<LogHold> hold_;
  Instant heard_at_;
  std::deque<shipping::Chunk> asked_;
  bool listed_ = false;
  bool working_ = false;

  const std::shared_ptr<Store> store_;
  std::unique_ptr<Store::Checkpoint> checkpoint_;  // Set and reset by a reader.
};

}  // namespace ridge
