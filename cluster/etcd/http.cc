#include "cluster/etcd/http.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/logging.h"

namespace ridge {
namespace {

constexpr long kKeepAliveSeconds = 5;
// One to each endpoint, and a watch.
constexpr long kKeptConnections = 17;

CURLM* NewMulti() {
  static const CURLcode initialised = curl_global_init(CURL_GLOBAL_DEFAULT);
  RIDGE_CHECK(initialised == CURLE_OK);
  return curl_multi_init();
}

}  // namespace

HttpPool::HttpPool() : multi_(NewMulti()) {
  RIDGE_CHECK(curl_multi_setopt(multi_, CURLMOPT_MAXCONNECTS, kKeptConnections) == CURLM_OK);
}

void HttpPool::Advance(Instant deadline) {
  if (interrupted_) return;
  const Duration wait = std::max(deadline - SystemClock().Now(), Duration(0));
  curl_multi_poll(multi_, nullptr, 0, static_cast<int>(wait.count()), nullptr);
  int count = 0;
  curl_multi_perform(multi_, &count);
  while (const CURLMsg* ended = curl_multi_info_read(multi_, &count)) {
    void* post = nullptr;
    curl_easy_getinfo(ended->easy_handle, CURLINFO_PRIVATE, &post);
    static_cast<HttpPost*>(post)->result_ = ended->data.result;
  }
  if (on_advance_) on_advance_();
}

void HttpPool::Interrupt() {
  interrupted_ = true;
  curl_multi_wakeup(multi_);
}

template <typename Value>
void HttpPost::Set(CURLoption option, Value value) {
  RIDGE_CHECK(curl_easy_setopt(easy_, option, value) == CURLE_OK);
}

HttpPost::HttpPost(HttpPool& pool, const EtcdConfig& config, size_t endpoint,
                   std::string_view method, const std::string& body, const std::string& token)
    : pool_(pool), endpoint_(endpoint) {
  const std::string url = fmt::format("{}://{}/v3/{}", config.tls ? "https" : "http",
                                      config.endpoints[endpoint], method);
  Set(CURLOPT_URL, url.c_str());
  Set(CURLOPT_PROXY, "");
  Set(CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
  Set(CURLOPT_NOSIGNAL, 1L);
  // Or abandoning a request would wait for its name lookup.
  Set(CURLOPT_QUICK_EXIT, 1L);
  Set(CURLOPT_TCP_KEEPALIVE, 1L);
  Set(CURLOPT_TCP_KEEPIDLE, kKeepAliveSeconds);
  Set(CURLOPT_TCP_KEEPINTVL, kKeepAliveSeconds);
  if (config.tls) SetTls(config.access);

  // The last has a member without a leader refuse at once, and end its watches.
  for (const char* header :
       {"Content-Type: application/json", "Expect:", "Grpc-Metadata-Hasleader: true"}) {
    headers_ = curl_slist_append(headers_, header);
  }
  if (!token.empty()) headers_ = curl_slist_append(headers_, ("Authorization: " + token).c_str());
  Set(CURLOPT_HTTPHEADER, headers_);
  Set(CURLOPT_COPYPOSTFIELDS, body.c_str());

  Set(CURLOPT_PRIVATE, this);
  Set(CURLOPT_ERRORBUFFER, error_.data());
  Set(CURLOPT_WRITEFUNCTION, OnData);
  Set(CURLOPT_WRITEDATA, this);
  Set(CURLOPT_PREREQFUNCTION, OnSend);
  Set(CURLOPT_PREREQDATA, this);
  RIDGE_CHECK(curl_multi_add_handle(pool_.multi_, easy_) == CURLM_OK);
}

HttpPost::~HttpPost() {
  curl_multi_remove_handle(pool_.multi_, easy_);
  curl_easy_cleanup(easy_);
  curl_slist_free_all(headers_);
}

void HttpPost::SetTls(const MapAccess& access) {
  if (!access.ca_file.empty()) {
    Set(CURLOPT_CAINFO, access.ca_file.c_str());
    Set(CURLOPT_CAPATH, static_cast<const char*>(nullptr));  // The system's are not trusted too.
  }
  if (!access.cert_file.empty()) {
    Set(CURLOPT_SSLCERT, access.cert_file.c_str());
    Set(CURLOPT_SSLKEY, access.key_file.c_str());
    Set(CURLOPT_KEYPASSWD, "");  // Or an encrypted key would prompt on the terminal.
  }
}

void HttpPost::UseTls12() {
  uses_tls12_ = true;
  Set(CURLOPT_SSLVERSION, long{CURL_SSLVERSION_TLSv1_2} | long{CURL_SSLVERSION_MAX_TLSv1_2});
}

bool HttpPost::hung_up() const {
  return result_ == CURLE_GOT_NOTHING || result_ == CURLE_SEND_ERROR ||
         result_ == CURLE_RECV_ERROR || result_ == CURLE_SSL_CONNECT_ERROR;
}

std::string_view HttpPost::error() const {
  return error_[0] != '\0' ? error_.data() : curl_easy_strerror(*result_);
}

long HttpPost::http_status() const {
  long status = 0;
  curl_easy_getinfo(easy_, CURLINFO_RESPONSE_CODE, &status);
  return status;
}

std::optional<std::string> HttpPost::TakeLine() {
  const size_t end = response_.find('\n');
  if (end == std::string::npos) return std::nullopt;
  std::string line = response_.substr(0, end);
  response_.erase(0, end + 1);
  return line;
}

size_t HttpPost::OnData(char* bytes, size_t, size_t size, void* self) {
  std::string& response = static_cast<HttpPost*>(self)->response_;
  if (response.size() + size > kMaxResponseBytes) return 0;
  response.append(bytes, size);
  return size;
}

int HttpPost::OnSend(void* self, char*, char*, int, int) {
  ++static_cast<HttpPost*>(self)->sends_;
  return CURL_PREREQFUNC_OK;
}

}  // namespace ridge
