#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "node/keyspace/effect.h"
#include "node/keyspace/router_replies.h"

namespace ridge {

// The replies that routers may still ask one shard for, so that a request that is sent again does
// not run again. They travel with the effects of their requests: a copy that has the one has the
// other. Copies may differ in their floors, since a floor only ever gives up knowledge.
class KeptReplies {
 public:
  // So much may be confirmed before the backups are told in an effect of its own.
  static constexpr size_t kMaxUnloggedBytes = size_t{16} << 10;
  // A router that is idle for longer keeps only its floor.
  static constexpr UnixMs kKeepRepliesMs = UnixMs{2} * 60 * 60 * 1000;
  // Past this many routers, those that have been idle for longer are forgotten.
  static constexpr size_t kUsualRouters = 256;
  static constexpr UnixMs kKeepFloorMs = UnixMs{24} * 60 * 60 * 1000;

  // What is known of a request.
  struct Past {
    bool never_ran = false;
    std::optional<std::string_view> reply;  // Valid until the next change.
  };

  KeptReplies() = default;
  KeptReplies(KeptReplies&&) = default;
  KeptReplies& operator=(KeptReplies&&) = default;

  size_t bytes() const { return reply_bytes_ + routers_.size() * kRouterBytes; }
  Past Find(uint64_t router, uint64_t id) const;
  // The router has more than `limit` bytes of replies yet to confirm.
  bool IsFull(uint64_t router, size_t limit) const {
    return reply_bytes_ > limit && BytesOf(router) > limit;
  }

  // On a primary, whose open entry is `effects`.
  void Keep(uint64_t router, uint64_t id, std::string_view reply, UnixMs now, Buffer& effects) {
    if (named_ == nullptr || named_->first != router) LogFloor(router, effects);
    Router& kept = named_->second;
    kept.active_at = now;
    if (id < kept.replies.floor()) return;
    AppendReplyEffect(effects, id - kept.replies.floor(), reply);
    Add(kept, id, reply);
  }
  void LogFloor(uint64_t router, Buffer& effects);
  void EndEntry() { named_ = nullptr; }

  // The router will ask for nothing below `floor`. Returns whether it is time for LogFloor.
  bool Confirm(uint64_t router, uint64_t floor);
  // Takes an entry's kRouter and kReply effects in order, and then EndEntry.
  void Apply(const Effect& effect, UnixMs time);
  // Between entries.
  void ForgetIdle(UnixMs now);

  // (router:u64 active_at:varint replies)*, by rising router, with replies as in RouterReplies.
  std::string Encode() const;
  static std::optional<KeptReplies> Decode(std::string_view bytes);

 private:
  struct Router {
    RouterReplies replies;
    UnixMs active_at = 0;
    size_t unlogged_bytes = 0;
  };
  using Routers = std::map<uint64_t, Router>;
  static constexpr size_t kRouterBytes = sizeof(Routers::value_type) + 4 * sizeof(void*);

  void Add(Router& router, uint64_t id, std::string_view reply) {
    reply_bytes_ -= router.replies.bytes();
    router.replies.Add(id, reply);
    reply_bytes_ += router.replies.bytes();
  }
  // Returns how many bytes that freed.
  size_t BytesOf(uint64_t router) const;
  size_t RaiseFloor(Router& router, uint64_t floor);

  Routers routers_;
  Routers::value_type* named_ = nullptr;  // By the last kRouter effect, if its floor still holds.
  size_t reply_bytes_ = 0;
};

}  // namespace ridge
