#include "cluster/etcd/etcd_client.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <list>

namespace ridge {
namespace {

using Kind = EtcdAnswer::Kind;

constexpr std::string_view kLogInMethod = "auth/authenticate";
constexpr Duration kRefusalStands{1000};
constexpr size_t kMaxTokenBytes = 16 << 10;

// A fault that needs an operator says more than an endpoint that is down.
absl::Status Summary(const std::vector<absl::Status>& failures) {
  std::string all;
  for (const absl::Status& failure : failures) {
    if (!absl::IsUnavailable(failure)) return failure;
    all += (all.empty() ? "" : "; ") + MessageOf(failure);
  }
  return absl::UnavailableError(all);
}

}  // namespace

absl::StatusOr<Json> EtcdClient::Call(std::string_view method, const Json& request) {
  in_doubt_ = out_of_space_ = false;
  const std::string body = DumpJson(request);
  EtcdAnswer answer = Ask(method, body);
  if (answer.kind == Kind::kNeedsToken) {
    RIDGE_RETURN_IF_ERROR(LogIn());
    answer = Ask(method, body);
  }
  out_of_space_ = answer.kind == Kind::kOutOfSpace;
  RIDGE_RETURN_IF_ERROR(answer.status);
  return std::move(answer.body);
}

std::unique_ptr<HttpPost> EtcdClient::Stream(std::string_view method, const Json& request) {
  return std::make_unique<HttpPost>(pool_, cluster_->config, cluster_->good_endpoint, method,
                                    DumpJson(request), token_);
}

EtcdAnswer EtcdClient::Ask(std::string_view method, const std::string& body) {
  const EtcdConfig& config = cluster_->config;
  const size_t count = config.endpoints.size();
  const size_t first = cluster_->good_endpoint;
  const bool login = method == kLogInMethod;
  const Instant deadline = SystemClock().Now() + kTimeout;
  // Every endpoint gets its turn in the first half of the time.
  const Duration step = std::min(kAskNextAfter, kTimeout / static_cast<int>(2 * count));

  std::list<HttpPost> posts;
  std::vector<absl::Status> failures;
  size_t asked = 0;
  Instant next_turn;
  int unanswered = 0;
  const auto note_doubt = [&] {
    for (const HttpPost& post : posts) unanswered += post.sends();
    in_doubt_ |= !login && unanswered > 0;
  };
  while (failures.size() < count && SystemClock().Now() < deadline && !pool_.interrupted()) {
    if (asked < count && SystemClock().Now() >= next_turn) {
      posts.emplace_back(pool_, config, (first + asked++) % count, method, body, token_);
      next_turn = SystemClock().Now() + step;
    }
    pool_.Advance(asked < count ? next_turn : deadline);
    for (auto post = posts.begin(); post != posts.end();) {
      if (!post->result()) {
        ++post;
        continue;
      }
      EtcdAnswer answer = ReadAnswer(*post, config, login);
      if (answer.kind != Kind::kEndpointFailed) {
        if (post->endpoint() != first) cluster_->good_endpoint = post->endpoint();
        --unanswered;
        note_doubt();
        return answer;
      }
      const bool passing = absl::IsUnavailable(answer.status);
      if (passing) unanswered += post->sends();
      // TLS 1.3 refuses a client's certificate after the handshake, and the reset can overtake the
      // reason. TLS 1.2 always gives it.
      if (passing && config.tls && post->hung_up() && !post->uses_tls12()) {
        posts.emplace_back(pool_, config, post->endpoint(), method, body, token_).UseTls12();
      } else {
        failures.push_back(std::move(answer.status));
      }
      post = posts.erase(post);
      next_turn = {};
    }
  }
  note_doubt();
  for (const HttpPost& post : posts) {
    failures.push_back(
        absl::UnavailableError(fmt::format("etcd at {} did not answer in {} ms",
                                           config.endpoints[post.endpoint()], kTimeout.count())));
    // An etcd that was rebuilt waits for ever over a token from a later point of its old log.
    token_.clear();
  }
  return {.status = Summary(failures)};
}

absl::Status EtcdClient::LogIn() {
  token_.clear();
  if (SystemClock().Now() < refused_until_) return refusal_;
  const EtcdConfig& config = cluster_->config;
  const EtcdAnswer answer =
      Ask(kLogInMethod, DumpJson({{"name", config.access.user}, {"password", config.password}}));
  if (answer.kind == Kind::kNeedsNoToken) return absl::OkStatus();
  if (absl::IsUnauthenticated(answer.status)) {
    refusal_ = answer.status;
    refused_until_ = SystemClock().Now() + kRefusalStands;
  }
  RIDGE_RETURN_IF_ERROR(answer.status);
  const std::string_view token = TextOf(At(answer.body, {"token"}));
  if (token.empty() || token.size() > kMaxTokenBytes ||
      !std::ranges::all_of(token, absl::ascii_isgraph)) {
    return absl::FailedPreconditionError(
        fmt::format("a login at {} gave no usable token; check --map", config.access.url));
  }
  token_ = token;
  return absl::OkStatus();
}

}  // namespace ridge
