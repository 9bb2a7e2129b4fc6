#include "proxy/router.h"

namespace ridge {
namespace {

// Sessions that wait for memory are woken a few at a time, since few of them will get it.
constexpr size_t kWakesPerRelief = 16;
constexpr size_t kWakesPerTick = 256;

constexpr Duration kPaceEvery = ClientWatch::kEvery / 2;
constexpr Duration kIdleAfter{1000};

}  // namespace

Router::Router(Loop& loop, Dialer& dialer, ServerInfo& server)
    : loop_(loop),
      shards_(loop, dialer, server.keeper, server.memory, server.request_timeout),
      memory_(server, [this] { relieve_.Request(); }),
      relieve_(loop, [this] { WakeSome(kWakesPerRelief); }),
      pacer_(loop.Every(kPaceEvery, [this] { Pace(); })) {}

void Router::MapChanged(std::shared_ptr<const ShardMap> map) {
  ServerInfo& server = memory_.server();
  size_t limit = server.memory.max_message_bytes();
  for (const NodeInfo& node : map->nodes) limit = std::min(limit, node.max_command_bytes);
  server.command_limit = limit;
  shards_.MapChanged(std::move(map));
}

void Router::Tick() {
  shards_.Tick();
  memory_.Refresh();
  shards_.set_small_reply_bytes(memory_.share());
  ForEachOf(to_flush_, &Session::FlushOverdue);
  WakeSome(kWakesPerTick);
}

// An idle router has no ticker of its own, since waking for it would be most of what it costs.
void Router::Pace() {
  const bool busy = shards_.WasUsed() || !to_flush_.empty() || !to_wake_.empty();
  idle_for_ = busy ? Duration() : std::min(idle_for_ + kPaceEvery, kIdleAfter);
  if (!ticker_) Tick();
  if (idle_for_ == kIdleAfter) {
    ticker_.reset();
  } else if (!ticker_) {
    ticker_ = loop_.Every(ShardClient::kRetryEvery, [this] { Tick(); });
  }

  since_watch_ += kPaceEvery;
  if (since_watch_ < ClientWatch::kEvery) return;
  since_watch_ = {};
  if (memory_.held() < memory_.share() && !memory_.server().line.waiting_since()) return;
  for (const auto& [id, session] : sessions_) session->Watch();
}

void Router::Accept(std::unique_ptr<Stream> client) {
  SessionHost& host = *this;
  auto session = std::make_unique<Session>(host, loop_, shards_, memory_, std::move(client));
  const uint64_t id = session->id();
  sessions_.emplace(id, std::move(session));
}

void Router::Drain() {
  for (const auto& [id, session] : sessions_) session->Drain();
}

void Router::ResumeLater(Session& session) {
  if (to_resume_.empty()) loop_.Post([this] { ForEachOf(to_resume_, &Session::Resume); });
  to_resume_.push_back(session.id());
}

Task Router::WakerOf(Session& session) {
  return [this, id = session.id()] { loop_.Post([this, id] { Call(id, &Session::Wake); }); };
}

void Router::WakeSome(size_t most) {
  for (; most > 0 && !to_wake_.empty() && !memory_.crowded(); --most) {
    Call(to_wake_.front(), &Session::Uncrowded);
    to_wake_.pop_front();
  }
}

void Router::Call(uint64_t id, void (Session::*call)()) {
  if (const auto found = sessions_.find(id); found != sessions_.end()) (*found->second.*call)();
}

void Router::ForEachOf(std::vector<uint64_t>& ids, void (Session::*call)()) {
  for (const uint64_t id : std::exchange(ids, {})) Call(id, call);
}

}  // namespace ridge
