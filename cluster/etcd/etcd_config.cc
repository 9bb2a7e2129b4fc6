#include "cluster/etcd/etcd_config.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <charconv>

namespace ridge {
namespace {

constexpr std::string_view kPlainScheme = "etcd://";
constexpr std::string_view kTlsScheme = "etcds://";
constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
constexpr size_t kMaxEndpoints = 16;
constexpr size_t kMaxWordBytes = 255;
constexpr size_t kMaxPasswordBytes = 4096;

bool IsWord(std::string_view text, std::string_view punctuation = "._-") {
  return !text.empty() && text.size() <= kMaxWordBytes && std::ranges::all_of(text, [&](char c) {
    return absl::ascii_isalnum(c) || punctuation.find(c) != std::string_view::npos;
  });
}

bool IsEndpoint(std::string_view text) {
  const size_t colon = text.rfind(':');
  if (colon == std::string_view::npos) return false;
  uint16_t port = 0;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data() + colon + 1, end, port).ptr != end || port == 0) return false;
  const std::string_view host = text.substr(0, colon);
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  return bracketed ? IsWord(host.substr(1, host.size() - 2), ":.") : IsWord(host);
}

absl::Status ParseUrl(std::string_view url, EtcdConfig& config) {
  if (url.find('@') != std::string_view::npos) {
    return absl::InvalidArgumentError(
        "--map must not hold credentials; use --map-user and --map-password-file");
  }
  const auto malformed = [](std::string_view why) {
    return absl::InvalidArgumentError(
        fmt::format("--map {}; write it as etcd://host:port[,host:port]/name", why));
  };
  config.tls = url.starts_with(kTlsScheme);
  url.remove_prefix((config.tls ? kTlsScheme : kPlainScheme).size());
  const size_t slash = url.find('/');
  if (slash == std::string_view::npos || !IsWord(url.substr(slash + 1))) {
    return malformed(fmt::format("must end in a name of 1 to {} letters, digits, '.', '_' or '-'",
                                 kMaxWordBytes));
  }
  config.key = fmt::format("/ridge/{}/map", url.substr(slash + 1));
  for (size_t start = 0; start <= slash;) {
    const size_t end = std::min(url.find(',', start), slash);
    config.endpoints.emplace_back(url.substr(start, end - start));
    start = end + 1;
  }
  if (!std::ranges::all_of(config.endpoints, IsEndpoint)) {
    return malformed("has an endpoint that is not a host and a port");
  }
  if (config.endpoints.size() > kMaxEndpoints) {
    return malformed(fmt::format("has more than {} endpoints", kMaxEndpoints));
  }
  return absl::OkStatus();
}

absl::Status CheckTlsFiles(const MapAccess& access, bool tls, FileSystem& files) {
  if (access.cert_file.empty() != access.key_file.empty()) {
    return absl::InvalidArgumentError("--map-cert and --map-key go together; give both");
  }
  for (const auto& [flag, path] :
       {std::pair("--map-ca", access.ca_file), std::pair("--map-cert", access.cert_file),
        std::pair("--map-key", access.key_file)}) {
    if (path.empty()) continue;
    if (!tls) {
      return absl::InvalidArgumentError(fmt::format("{} needs TLS; use etcds:// in --map", flag));
    }
    if (const auto file = files.Open(path, FileSystem::Access::kReadOnly); !file.ok()) {
      return absl::InvalidArgumentError(fmt::format("{}: {}", flag, MessageOf(file.status())));
    }
  }
  return absl::OkStatus();
}

// No error names the path, which may be the password by mistake.
absl::StatusOr<std::string> ReadPassword(const std::string& path, FileSystem& files) {
  const auto file = files.Open(path, FileSystem::Access::kReadOnly);
  const absl::StatusOr<uint64_t> size = file.ok() ? (*file)->Size() : file.status();
  std::string text(std::min<uint64_t>(size.value_or(0), kMaxPasswordBytes + 1), '\0');
  if (!size.ok() || !(*file)->Read(0, text).ok()) {
    return absl::InvalidArgumentError(
        "--map-password-file cannot be read; give the path of a file that this user may read");
  }
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  text.erase(text.find_last_not_of("\r\n") + 1);
  if (text.empty() || *size > kMaxPasswordBytes ||
      text.find_first_of(std::string_view("\r\n\0", 3)) != std::string::npos) {
    return absl::InvalidArgumentError(fmt::format(
        "--map-password-file must be a regular file with one line of UTF-8, of 1 to {} bytes",
        kMaxPasswordBytes));
  }
  return text;
}

}  // namespace

bool IsEtcdUrl(std::string_view url) {
  return url.starts_with(kPlainScheme) || url.starts_with(kTlsScheme);
}

absl::StatusOr<EtcdConfig> ReadEtcdConfig(const MapAccess& access, FileSystem& files) {
  EtcdConfig config{access};
  RIDGE_RETURN_IF_ERROR(ParseUrl(access.url, config));
  RIDGE_RETURN_IF_ERROR(CheckTlsFiles(access, config.tls, files));
  if (access.user.empty() != access.password_file.empty()) {
    return absl::InvalidArgumentError("--map-user and --map-password-file go together; give both");
  }
  if (access.user.find(':') != std::string::npos) {
    return absl::InvalidArgumentError(
        "--map-user takes a name alone; put the password in --map-password-file");
  }
  if (!access.user.empty()) {
    RIDGE_ASSIGN_OR_RETURN(config.password, ReadPassword(access.password_file, files));
  }
  return config;
}

}  // namespace ridge
