#include "node/keyspace/kept_replies.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace ridge {

KeptReplies::Past KeptReplies::Find(uint64_t router, uint64_t id) const {
  const auto found = routers_.find(router);
  if (found == routers_.end()) return {.never_ran = true};
  const RouterReplies& replies = found->second.replies;
  const std::optional<std::string_view> reply = replies.Find(id);
  return {.never_ran = !reply && id >= replies.floor(), .reply = reply};
}

size_t KeptReplies::BytesOf(uint64_t router) const {
  const auto found = routers_.find(router);
  return found == routers_.end() ? 0 : found->second.replies.bytes();
}

void KeptReplies::LogFloor(uint64_t router, Buffer& effects) {
  named_ = &*routers_.try_emplace(router).first;
  named_->second.unlogged_bytes = 0;
  AppendRouterEffect(effects, router, named_->second.replies.floor());
}

size_t KeptReplies::RaiseFloor(Router& router, uint64_t floor) {
  const size_t before = router.replies.bytes();
  router.replies.RaiseFloor(floor);
  const size_t freed = before - router.replies.bytes();
  reply_bytes_ -= freed;
  return freed;
}

bool KeptReplies::Confirm(uint64_t router, uint64_t floor) {
  const auto found = routers_.find(router);
  if (found == routers_.end()) return false;
  if (named_ == &*found) named_ = nullptr;
  Router& kept = found->second;
  kept.unlogged_bytes += RaiseFloor(kept, floor);
  return kept.unlogged_bytes > kMaxUnloggedBytes;
}

void KeptReplies::Apply(const Effect& effect, UnixMs time) {
  if (effect.kind == Effect::Kind::kRouter) {
    named_ = &*routers_.try_emplace(effect.router).first;
    named_->second.active_at = time;
    RaiseFloor(named_->second, effect.floor);
  } else if (effect.id >= named_->second.replies.floor()) {
    Add(named_->second, effect.id, effect.reply);
  }
}

void KeptReplies::ForgetIdle(UnixMs now) {
  std::vector<std::pair<UnixMs, uint64_t>> stale;
  reply_bytes_ = 0;
  for (auto& [id, router] : routers_) {
    if (now - router.active_at > kKeepRepliesMs) router.replies.Forget();
    if (now - router.active_at > kKeepFloorMs) stale.emplace_back(router.active_at, id);
    reply_bytes_ += router.replies.bytes();
  }
  std::ranges::sort(stale);
  for (const auto& [active_at, id] : stale) {
    if (routers_.size() > kUsualRouters) routers_.erase(id);
  }
}

std::string KeptReplies::Encode() const {
  Buffer out;
  for (const auto& [id, router] : routers_) {
    out.Commit(PutFixed(out.Reserve(sizeof id), id));
    AppendVarints(out, router.active_at);
    router.replies.AppendTo(out);
  }
  return std::string(out.view());
}

std::optional<KeptReplies> KeptReplies::Decode(std::string_view bytes) {
  KeptReplies result;
  Decoder in(bytes);
  for (uint64_t previous = 0; !in.empty();) {
    const auto id = in.Fixed<uint64_t>();
    Router& router = result.routers_[id];
    router.active_at = in.Varint<UnixMs>();
    router.replies = RouterReplies::Read(in);
    result.reply_bytes_ += router.replies.bytes();
    if (id <= std::exchange(previous, id) || router.active_at < 0) in.Fail();
  }
  if (!in.ok()) return std::nullopt;
  return result;
}

}  // namespace ridge
