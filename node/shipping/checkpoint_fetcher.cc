#include "node/shipping/checkpoint_fetcher.h"

#include <algorithm>

#include "base/logging.h"
#include "node/shipping/download.h"

namespace ridge {
namespace {

using shipping::Answer;
using shipping::Request;

// Damage once may be this node's own, from a power cut.
constexpr int kDamagedUntilSuspect = 2;

Duration PauseAfter(const absl::Status& failure) {
  if (absl::IsUnavailable(failure)) return Duration(200);
  return Duration(absl::IsResourceExhausted(failure) ? 5000 : 1000);
}

}  // namespace

class CheckpointFetcher::Peer final : public OutboundLink::Handler {
 public:
  Peer(CheckpointFetcher& fetcher, Endpoint endpoint)
      : link(fetcher.caller_, endpoint, *this), fetcher_(fetcher) {}

  void OnWelcome() override { fetcher_.StartDownloads(); }

  bool OnMessage(MessageType type, std::string_view body) override {
    const std::optional<Answer> answer = Answer::Read(body);
    if (type != MessageType::kShipping || !answer) return false;
    for (Download& download : fetcher_.downloads_) {
      if (download.Is(link, answer->transfer)) return download.OnAnswer(*answer);
    }
    return true;  // Its transfer has ended.
  }

  void OnLost() override {
    for (Download& download : fetcher_.downloads_) {
      if (download.IsOn(link)) download.End(absl::UnavailableError("the link to the source broke"));
    }
  }

  OutboundLink link;

 private:
  CheckpointFetcher& fetcher_;
};

CheckpointFetcher::CheckpointFetcher(Caller caller, Executor& writer, StoreFactory& stores,
                                     std::function<void(CopyId)> done)
    : caller_(std::move(caller)), writer_(writer), stores_(stores), done_(std::move(done)) {}

CheckpointFetcher::~CheckpointFetcher() = default;

void CheckpointFetcher::MapChanged(std::shared_ptr<const ShardMap> map) {
  caller_.map = std::move(map);
  const auto is_gone = [this](const auto& peer) { return !caller_.map->FindNode(peer.first.node); };
  for (const auto& peer : peers_) {
    is_gone(peer) ? peer.second->link.Reset("it has left") : peer.second->link.MapChanged();
  }
  std::erase_if(peers_, is_gone);
}

void CheckpointFetcher::Fetch(CopyId into, Endpoint from, CopyId source) {
  const auto wish = wishes_.find(into);
  if (wish != wishes_.end() && wish->second.from == from && wish->second.source == source) return;
  Cancel(into);
  wishes_[into] = {.from = from, .source = source, .due = caller_.loop.clock().Now()};
  StartDownloads();
}

void CheckpointFetcher::Cancel(CopyId into) {
  const auto wish = wishes_.extract(into);
  if (wish && wish.mapped().download != nullptr) wish.mapped().download->Stop(/*finished=*/false);
}

void CheckpointFetcher::Tick() {
  for (Download& download : downloads_) download.Tick();
  StartDownloads();
}

// Those that have waited longest come first.
void CheckpointFetcher::StartDownloads() {
  if (wishes_.empty() || downloads_.size() >= shipping::kMaxTransfers) return;
  const Instant now = caller_.loop.clock().Now();
  std::vector<std::pair<Instant, CopyId>> due;
  for (const auto& [into, wish] : wishes_) {
    if (wish.download == nullptr && wish.due <= now) due.emplace_back(wish.due, into);
  }
  std::ranges::sort(due);
  for (const auto& [since, into] : due) {
    if (downloads_.size() >= shipping::kMaxTransfers) return;
    Wish& wish = wishes_.at(into);
    std::unique_ptr<Peer>& peer = peers_[wish.from];
    if (!peer) peer = std::make_unique<Peer>(*this, wish.from);
    Link* const link = peer->link.Get();
    if (!peer->link.welcomed()) continue;
    if (wish.damaged >= kDamagedUntilSuspect) {
      wish.damaged = 0;
      Request{.kind = Request::Kind::kSuspect, .copy = wish.source}.SendOn(*link);
    }
    wish.download = &downloads_.emplace_back(*this, peer->link, ++transfers_, into, wish.source);
  }
}

void CheckpointFetcher::Ended(CopyId into, const absl::Status& outcome) {
  if (outcome.ok()) {
    wishes_.erase(into);
    return done_(into);
  }
  Wish& wish = wishes_.at(into);
  wish.download = nullptr;
  wish.due = caller_.loop.clock().Now() + PauseAfter(outcome);
  if (absl::IsDataLoss(outcome)) ++wish.damaged;
  const bool news = std::exchange(wish.trouble, outcome).code() != outcome.code();
  if (news && !absl::IsUnavailable(outcome) && !absl::IsCancelled(outcome)) {
    Log(Severity::kWarning, "cannot fetch the files of copy {}, and will keep trying: {}",
        static_cast<uint32_t>(into), MessageOf(outcome));
  }
}

std::string CheckpointFetcher::ProgressOf(CopyId into) const {
  const auto found = wishes_.find(into);
  if (found == wishes_.end()) return "";
  const Wish& wish = found->second;
  std::string progress = wish.download != nullptr ? wish.download->Progress() : "";
  if (!progress.empty()) return progress;
  progress = "waiting to copy files";
  if (!wish.trouble.ok()) progress += ": " + MessageOf(wish.trouble);
  // An error may quote damaged bytes, and this goes into JSON.
  std::ranges::replace_if(progress, [](unsigned char c) { return c < ' ' || c > '~'; }, '?');
  return progress;
}

}  // namespace ridge
