#pragma once

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "node/shipping/checkpoint_fetcher.h"
#include "node/shipping/messages.h"

namespace ridge {

// The fetcher's side of one transfer: one attempt to bring one checkpoint over one link. Some time
// after it has ended, it removes itself from its fetcher.
class Download {
 public:
  // A link that owes an answer for this long is given up.
  static constexpr Duration kPatience{10'000};
  static constexpr Duration kStayEvery{5000};

  // The link is welcomed, and this ends when it is lost.
  Download(CheckpointFetcher& fetcher, OutboundLink& link, uint64_t transfer, CopyId into,
           CopyId source);

  // These two are false once it has ended.
  bool IsOn(const OutboundLink& link) const { return link_ == &link; }
  bool Is(const OutboundLink& link, uint64_t transfer) const {
    return IsOn(link) && transfer_ == transfer;
  }

  // Returns false if the answer is malformed or out of place.
  bool OnAnswer(const shipping::Answer& answer);
  void Tick();
  // Ends it, and tells the fetcher how.
  void End(const absl::Status& outcome);
  // Ends it without telling.
  void Stop(bool finished);
  // Empty until the transfer is under way.
  std::string Progress() const;

 private:
  enum class Phase { kOpening, kPreparing, kCopying, kChecking };

  // Runs `work` on the writer, unless earlier work has failed. Then runs `done` on the loop if it
  // succeeded and this has not ended.
  template <typename Work, typename Done>
  void Run(Work work, Done done);
  bool OnFiles(std::string_view data);
  bool OnChunk(std::string_view data);
  void AskForMore();
  void Send(shipping::Request request);
  Instant Now() const { return fetcher_.caller_.loop.clock().Now(); }

  CheckpointFetcher& fetcher_;
  OutboundLink* link_;  // Null once it has ended.
  const uint64_t transfer_;
  const CopyId into_;
  Phase phase_ = Phase::kOpening;
  std::vector<CheckpointFile> files_;
  std::vector<uint64_t> next_offsets_;  // How much of each file is staged or asked for.
  size_t next_file_ = 0;
  std::deque<shipping::Chunk> asked_;
  size_t unwritten_ = 0;  // Chunks that are asked for, or wait for the writer.
  uint64_t total_bytes_ = 0;
  uint64_t staged_bytes_ = 0;
  Instant owed_since_;
  Instant sent_at_;

  // The writer's own.
  std::unique_ptr<StoreImport> import_;
  absl::Status written_;
};

}  // namespace ridge
