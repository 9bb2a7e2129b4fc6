#include "node/shipping/upload.h"

#include "base/logging.h"

namespace ridge {

using shipping::Answer;
using shipping::Chunk;
using shipping::Request;

template <typename Work, typename Done>
void Upload::Run(Work work, Done done) {
  working_ = true;
  Offload(sender_.readers_, std::move(work), sender_.loop_, [this, done](const auto& result) {
    working_ = false;
    if (absl::IsDataLoss(result.status())) sender_.Verify(copy_);
    if (link_ == nullptr) return Release();
    result.ok() ? done(*result) : Fail(result.status());
  });
}

// The hold comes first, so the checkpoint is no older than the cut that it starts from.
Upload::Upload(CheckpointSender& sender, Link& link, uint64_t transfer, CopyId copy,
               std::shared_ptr<Store> store)
    : sender_(sender),
      link_(&link),
      transfer_(transfer),
      copy_(copy),
      hold_(std::make_unique<LogHold>(sender.log_, copy)),
      heard_at_(sender.loop_.clock().Now()),
      store_(std::move(store)) {
  Run(
      [this]() -> absl::StatusOr<Buffer> {
        RIDGE_ASSIGN_OR_RETURN(checkpoint_, store_->TakeCheckpoint());
        return shipping::EncodeFiles(checkpoint_->files());
      },
      [this](const Buffer& files) {
        listed_ = true;
        Send(Answer::Kind::kFiles, files.view());
      });
}

bool Upload::OnRequest(const Request& request) {
  heard_at_ = sender_.loop_.clock().Now();
  switch (request.kind) {
    case Request::Kind::kRead:
      if (!IsInCheckpoint(request.chunk) || asked_.size() >= shipping::kWindowChunks) return false;
      asked_.push_back(request.chunk);
      ReadNext();
      return true;
    case Request::Kind::kFinish:
    case Request::Kind::kAbandon:
      End(/*keep_hold=*/request.kind == Request::Kind::kFinish);
      return true;
    default:
      return request.kind == Request::Kind::kStay;
  }
}

bool Upload::IsInCheckpoint(Chunk chunk) const {
  if (!listed_ || chunk.file >= checkpoint_->files().size()) return false;
  const uint64_t file_bytes = checkpoint_->files()[chunk.file].bytes;
  return chunk.offset < file_bytes && chunk.bytes > 0 &&
         chunk.bytes <= std::min(shipping::kChunkBytes, file_bytes - chunk.offset);
}

void Upload::Tick() {
  if (link_ == nullptr) return;
  if (sender_.find_(copy_) != store_) return Refuse(Answer::Kind::kNoCopy);
  // Without the log these files are of no use, and a newer checkpoint shares most of them.
  if (hold_->broken() || sender_.loop_.clock().Now() - heard_at_ >= CheckpointSender::kHoldFor) {
    return Refuse(Answer::Kind::kExpired);
  }
  ReadNext();
}

void Upload::ReadNext() {
  // Only a peer that asks without reading gets this far ahead.
  constexpr size_t kMaxUnsentBytes =
      shipping::kMaxTransfers * shipping::kWindowChunks * shipping::kChunkBytes;
  if (working_ || asked_.empty() || link_->unsent() > kMaxUnsentBytes ||
      !sender_.throttle_.Take(asked_.front().bytes, sender_.loop_.clock().Now())) {
    return;
  }
  Run(
      [this, chunk = asked_.front()]() -> absl::StatusOr<std::string> {
        std::string bytes(chunk.bytes, '\0');
        RIDGE_RETURN_IF_ERROR(checkpoint_->Read(chunk.file, chunk.offset, bytes));
        return shipping::PackChunk(std::move(bytes));
      },
      [this](const std::string& data) {
        asked_.pop_front();
        Send(Answer::Kind::kChunk, data);
        ReadNext();
      });
}

void Upload::Send(Answer::Kind kind, std::string_view data) {
  Answer{kind, transfer_, data}.SendOn(*link_);
}

void Upload::Refuse(Answer::Kind why) {
  Send(why);
  End(/*keep_hold=*/false);
}

void Upload::Fail(const absl::Status& status) {
  Log(Severity::kWarning, "cannot send files to a learner: {}", MessageOf(status));
  Refuse(Answer::Kind::kUnreadable);
}

void Upload::End(bool keep_hold) {
  link_ = nullptr;
  if (keep_hold && listed_) sender_.Linger(std::move(hold_));
  hold_.reset();
  if (!working_) Release();
}

// The checkpoint goes on a reader, since it may delete files, and the store's share on the loop.
void Upload::Release() {
  sender_.readers_.Post([this] {
    checkpoint_.reset();
    sender_.loop_.Post([&uploads = sender_.uploads_, self = this] {
      uploads.remove_if([self](const Upload& each) { return &each == self; });
    });
  });
}

}  // namespace ridge
