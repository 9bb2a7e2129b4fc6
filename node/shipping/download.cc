#include "node/shipping/download.h"

#include <fmt/core.h>

namespace ridge {
namespace {

using shipping::Answer;
using shipping::Chunk;
using shipping::Request;

absl::Status RefusalOf(Answer::Kind kind) {
  switch (kind) {
    case Answer::Kind::kBusy:
      return absl::UnavailableError("the source is busy");
    case Answer::Kind::kNoCopy:
      return absl::NotFoundError("the source does not have the shard open");
    case Answer::Kind::kExpired:
      return absl::AbortedError("the source's log has moved on");
    default:
      return absl::InternalError("the source cannot read its files; see its log");
  }
}

}  // namespace

template <typename Work, typename Done>
void Download::Run(Work work, Done done) {
  Offload(
      fetcher_.writer_,
      [this, work = std::move(work)]() mutable {
        if (written_.ok()) written_ = work();
        return written_;
      },
      fetcher_.caller_.loop,
      [this, done](const absl::Status& status) {
        if (link_ != nullptr) status.ok() ? done() : End(status);
      });
}

Download::Download(CheckpointFetcher& fetcher, OutboundLink& link, uint64_t transfer, CopyId into,
                   CopyId source)
    : fetcher_(fetcher), link_(&link), transfer_(transfer), into_(into), owed_since_(Now()) {
  Send({.kind = Request::Kind::kOpen, .copy = source});
}

bool Download::OnAnswer(const Answer& answer) {
  owed_since_ = Now();
  if (answer.kind == Answer::Kind::kFiles) return OnFiles(answer.data);
  if (answer.kind == Answer::Kind::kChunk) return OnChunk(answer.data);
  End(RefusalOf(answer.kind));
  return true;
}

bool Download::OnFiles(std::string_view data) {
  std::optional<std::vector<CheckpointFile>> files = shipping::DecodeFiles(data);
  if (phase_ != Phase::kOpening || !files) return false;
  phase_ = Phase::kPreparing;
  files_ = *std::move(files);
  // The loop leaves `next_offsets_` alone in this phase.
  Run(
      [this]() -> absl::Status {
        RIDGE_ASSIGN_OR_RETURN(import_, fetcher_.stores_.Import(into_, files_));
        next_offsets_ = import_->staged();
        return absl::OkStatus();
      },
      [this] {
        phase_ = Phase::kCopying;
        for (const CheckpointFile& file : files_) total_bytes_ += file.bytes;
        for (const uint64_t bytes : next_offsets_) staged_bytes_ += bytes;
        AskForMore();
      });
  return true;
}

void Download::AskForMore() {
  while (next_file_ < files_.size() && unwritten_ < shipping::kWindowChunks) {
    uint64_t& offset = next_offsets_[next_file_];
    const Chunk chunk{next_file_, offset,
                      std::min(shipping::kChunkBytes, files_[next_file_].bytes - offset)};
    if (chunk.bytes == 0) {
      ++next_file_;
      continue;
    }
    if (!fetcher_.throttle_.Take(chunk.bytes, Now())) return;
    if (asked_.empty()) owed_since_ = Now();
    offset += chunk.bytes;
    asked_.push_back(chunk);
    ++unwritten_;
    Send({.kind = Request::Kind::kRead, .chunk = chunk});
  }
  if (unwritten_ > 0) return;
  phase_ = Phase::kChecking;
  Run([this] { return std::exchange(import_, nullptr)->Finish(); },
      [this] { End(absl::OkStatus()); });
}

bool Download::OnChunk(std::string_view data) {
  if (asked_.empty() || data.size() > asked_.front().bytes) return false;
  const Chunk chunk = asked_.front();
  asked_.pop_front();
  Run(
      [this, chunk, packed = std::string(data)]() mutable {
        const std::optional<std::string> bytes =
            shipping::UnpackChunk(std::move(packed), chunk.bytes);
        if (!bytes) return absl::InvalidArgumentError("the source sent a malformed chunk");
        return import_->Append(chunk.file, *bytes);
      },
      [this, chunk] {
        --unwritten_;
        staged_bytes_ += chunk.bytes;
        AskForMore();
      });
  return true;
}

void Download::Tick() {
  if (link_ == nullptr) return;
  if ((phase_ == Phase::kOpening || !asked_.empty()) && Now() - owed_since_ >= kPatience) {
    return link_->Reset("it does not send the files that were asked for");
  }
  if (phase_ == Phase::kCopying) AskForMore();
  if (Now() - sent_at_ >= kStayEvery) Send({.kind = Request::Kind::kStay});
}

void Download::Send(Request request) {
  request.transfer = transfer_;
  sent_at_ = Now();
  if (link_->welcomed()) request.SendOn(*link_->Get());
}

void Download::End(const absl::Status& outcome) {
  Stop(/*finished=*/outcome.ok());
  fetcher_.Ended(into_, outcome);
}

void Download::Stop(bool finished) {
  Send({.kind = finished ? Request::Kind::kFinish : Request::Kind::kAbandon});
  link_ = nullptr;
  // Both executors keep their order, so this comes after all that is under way.
  fetcher_.writer_.Post([this] {
    import_.reset();
    fetcher_.caller_.loop.Post([&fetcher = fetcher_, self = this] {
      fetcher.downloads_.remove_if([self](const Download& each) { return &each == self; });
      fetcher.StartDownloads();
    });
  });
}

std::string Download::Progress() const {
  if (phase_ == Phase::kChecking) return "checking the copied files";
  if (phase_ != Phase::kCopying) return "";
  constexpr uint64_t kMebibyte = uint64_t{1} << 20;
  return fmt::format("copying files: {} of {} MiB", staged_bytes_ / kMebibyte,
                     (total_bytes_ + kMebibyte - 1) / kMebibyte);
}

}  // namespace ridge
