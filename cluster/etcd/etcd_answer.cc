#include "cluster/etcd/etcd_answer.h"

#include <fmt/core.h>

namespace ridge {
namespace {

using Code = absl::StatusCode;
using Kind = EtcdAnswer::Kind;

constexpr size_t kMaxQuotedBytes = 200;
constexpr std::string_view kNotEtcd =
    "does not answer as etcd's v3 JSON API does; give --map the client port of etcd 3.4 or later, "
    "with its gRPC gateway enabled";

struct Verdict {
  Kind kind;
  Code code;
  std::string text;  // Follows the endpoint's name.
};

bool Has(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

Verdict OfEndpoint(Code code, std::string_view text) {
  return {Kind::kEndpointFailed, code, std::string(text)};
}

Verdict OfTransport(const HttpPost& post, bool tls) {
  const std::string_view error = post.error();
  const auto wrong = [&](Code code, std::string_view what, std::string_view way_out) {
    return OfEndpoint(code, fmt::format("{} ({}); {}", what, error, way_out));
  };
  switch (*post.result()) {
    case CURLE_PEER_FAILED_VERIFICATION:
      return wrong(Code::kUnauthenticated, "has a certificate that is not trusted",
                   "give its authority's with --map-ca, and use a host that it names in --map");
    case CURLE_SSL_CACERT_BADFILE:
      return wrong(Code::kInvalidArgument, "cannot be verified", "--map-ca must be a PEM file");
    case CURLE_SSL_CERTPROBLEM:
      return wrong(Code::kInvalidArgument, "cannot be shown a certificate",
                   "--map-cert and --map-key must be a pair of PEM files, without a passphrase");
    case CURLE_URL_MALFORMAT:
      return wrong(Code::kInvalidArgument, "is not an address", "correct --map");
    case CURLE_UNSUPPORTED_PROTOCOL:
    case CURLE_WEIRD_SERVER_REPLY:
    case CURLE_WRITE_ERROR:
      return OfEndpoint(Code::kFailedPrecondition, kNotEtcd);
    default:
      break;
  }
  // libcurl has one code for a handshake that is refused and one that is cut off.
  if (Has(error, "alert") && (Has(error, "certificate") || Has(error, "unknown ca"))) {
    return wrong(Code::kUnauthenticated, "wants a client certificate that it trusts",
                 "give one with --map-cert and --map-key");
  }
  if (Has(error, "wrong version number")) {
    return wrong(Code::kFailedPrecondition, "does not speak TLS", "use etcd:// in --map");
  }
  // A port of the other kind just hangs up, as does a server that is stopping.
  if (post.hung_up()) {
    return wrong(Code::kUnavailable, "hung up",
                 tls ? "if it has no TLS, use etcd://" : "if it has TLS, use etcds://");
  }
  return OfEndpoint(Code::kUnavailable, fmt::format("cannot be reached ({})", error));
}

// gRPC's codes are Abseil's. etcd gives one code to several causes, so the words count too.
Verdict OfRefusal(Code code, std::string_view message, std::string_view quote,
                  const EtcdConfig& config) {
  if (Has(message, "authentication failed")) {
    return {Kind::kFinal, Code::kUnauthenticated,
            "refuses the user or password; check --map-user and --map-password-file"};
  }
  if (Has(message, "authentication is not enabled")) {
    return {Kind::kNeedsNoToken, Code::kUnavailable, "has authentication turned off"};
  }
  if (code == Code::kUnauthenticated || Has(message, "user name is empty") ||
      (Has(message, "revision") && Has(message, "is old"))) {
    // A token that is refused when new has met a restart, or a change to the users.
    return config.access.user.empty()
               ? Verdict{Kind::kFinal, Code::kUnauthenticated,
                         "wants a user; give --map-user and --map-password-file"}
               : Verdict{Kind::kNeedsToken, Code::kUnavailable, "does not accept its own token"};
  }
  if (code == Code::kPermissionDenied) {
    return {Kind::kFinal, code,
            fmt::format("denies access; give --map-user a role that may read and write the key {}",
                        config.key)};
  }
  if (Has(message, "request is too large") || Has(message, "larger than max")) {
    return {Kind::kFinal, Code::kResourceExhausted,
            "finds the map too large; raise its --max-request-bytes, or use fewer --shards"};
  }
  if (Has(message, "database space exceeded")) {
    return {Kind::kOutOfSpace, Code::kUnavailable,
            "is out of space; compact and defragment it, disarm its alarm, and run it with "
            "--auto-compaction-retention"};
  }
  if (code == Code::kNotFound || code == Code::kUnimplemented) {
    return OfEndpoint(Code::kFailedPrecondition, kNotEtcd);
  }
  return OfEndpoint(code == Code::kInvalidArgument ? code : Code::kUnavailable,
                    fmt::format("fails with code {} {}", static_cast<int>(code), quote));
}

Verdict OfResponse(const HttpPost& post, const Json& body, const EtcdConfig& config, bool quiet) {
  const long status = post.http_status();
  if (status == 200 && At(body, {"header", "raft_term"}).is_string())
    return {Kind::kFinal, Code::kOk};
  const uint64_t code = NumberOf(At(body, {"code"}));
  if (status != 200 && code > 0 && code <= static_cast<uint64_t>(Code::kUnauthenticated)) {
    const std::string_view message = TextOf(At(body, {"message"}));
    const std::string quote =
        quiet ? "at login" : fmt::format("({})", message.substr(0, kMaxQuotedBytes));
    return OfRefusal(static_cast<Code>(code), message, quote, config);
  }
  if (Has(post.response(), "CommonName of client")) {
    return OfEndpoint(Code::kUnauthenticated,
                      "has authentication on, and then its JSON API takes no certificate with a "
                      "common name; use a --map-cert without one, and --map-user");
  }
  if (Has(post.response(), "HTTP request to an HTTPS server")) {
    return OfEndpoint(Code::kFailedPrecondition, "speaks TLS; use etcds:// in --map");
  }
  // As a load balancer answers while etcd is away.
  if (status == 429 || (status >= 502 && status <= 504)) {
    return OfEndpoint(Code::kUnavailable, fmt::format("answers with HTTP status {}", status));
  }
  return OfEndpoint(Code::kFailedPrecondition, kNotEtcd);
}

}  // namespace

EtcdAnswer ReadAnswer(const HttpPost& post, const EtcdConfig& config, bool held_password) {
  Json body = ParseJson(post.response());
  const Verdict verdict = post.result() == CURLE_OK ? OfResponse(post, body, config, held_password)
                                                    : OfTransport(post, config.tls);
  const std::string message =
      fmt::format("etcd at {} {}", config.endpoints[post.endpoint()], verdict.text);
  return {verdict.kind, absl::Status(verdict.code, message), std::move(body)};
}

}  // namespace ridge
