#include "proxy/router.h"

namespace ridge {

Router::Router(Loop& loop, Dialer& dialer, ServerInfo& server)
    : loop_(loop),
      server_(server),
      shards_(loop, dialer, server.request_timeout),
      ticker_(loop.Every(ShardClient::kRetryEvery, [this] {
        shards_.Tick();
        ForEachOf(to_flush_, &Session::FlushOverdue);
      })) {}

void Router::Accept(std::unique_ptr<Stream> client) {
  SessionHost& host = *this;
  auto session = std::make_unique<Session>(host, loop_, shards_, server_, std::move(client));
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

void Router::ForEachOf(std::vector<uint64_t>& ids, void (Session::*call)()) {
  for (const uint64_t id : std::exchange(ids, {})) {
    if (const auto found = sessions_.find(id); found != sessions_.end()) (*found->second.*call)();
  }
}

}  // namespace ridge
