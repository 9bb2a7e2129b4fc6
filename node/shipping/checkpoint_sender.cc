#include "node/shipping/checkpoint_sender.h"

#include "base/logging.h"
#include "node/shipping/upload.h"

namespace ridge {

using shipping::Answer;
using shipping::Request;

CheckpointSender::CheckpointSender(Loop& loop, Executor& readers, NodeLog& log, Find find,
                                   OnDamage on_damage)
    : loop_(loop),
      readers_(readers),
      log_(log),
      find_(std::move(find)),
      on_damage_(std::move(on_damage)) {}

CheckpointSender::~CheckpointSender() = default;

bool CheckpointSender::OnMessage(Link& link, std::string_view body) {
  const std::optional<Request> request = Request::Read(body);
  if (!request) return false;
  for (Upload& upload : uploads_) {
    if (upload.Is(link, request->transfer)) return upload.OnRequest(*request);
  }
  // Anything else has crossed its transfer's refusal.
  if (request->kind == Request::Kind::kOpen) Open(link, request->transfer, request->copy);
  if (request->kind == Request::Kind::kSuspect) Verify(request->copy);
  return true;
}

void CheckpointSender::Open(Link& link, uint64_t transfer, CopyId copy) {
  std::shared_ptr<Store> store = find_(copy);
  if (!store) return Answer{Answer::Kind::kNoCopy, transfer}.SendOn(link);
  if (uploads_.size() >= shipping::kMaxTransfers || store == verifying_) {
    return Answer{Answer::Kind::kBusy, transfer}.SendOn(link);
  }
  uploads_.emplace_back(*this, link, transfer, copy, std::move(store));
}

void CheckpointSender::LinkClosed(const Link& link) {
  for (Upload& upload : uploads_) {
    if (upload.IsOn(link)) upload.End(/*keep_hold=*/true);
  }
}

void CheckpointSender::Tick() {
  for (Upload& upload : uploads_) upload.Tick();
  if (lingering_.empty()) return;
  const Instant now = loop_.clock().Now();
  for (auto& [hold, until] : lingering_) {
    if (hold->TakeScanned()) until = now + kHoldFor;
  }
  lingering_.remove_if(
      [now](const Lingering& each) { return now >= each.until || each.hold->broken(); });
}

void CheckpointSender::Linger(std::unique_ptr<LogHold> hold) {
  if (lingering_.size() == kMaxLingeringHolds) lingering_.pop_front();
  lingering_.push_back({std::move(hold), loop_.clock().Now() + kHoldFor});
}

// A suspicion that finds another check under way is dropped: its cause brings it up again.
void CheckpointSender::Verify(CopyId copy) {
  if (verifying_) return;
  verifying_ = find_(copy);
  if (!verifying_) return;
  Offload(
      readers_, [&store = *verifying_] { return store.Verify(); }, loop_,
      [this, copy](const absl::Status& status) {
        const bool current = std::exchange(verifying_, nullptr) == find_(copy);
        if (absl::IsDataLoss(status) && current) return on_damage_(copy, status);
        if (!status.ok() && !absl::IsCancelled(status)) {
          Log(Severity::kWarning, "cannot check a store: {}", MessageOf(status));
        }
      });
}

}  // namespace ridge
