#pragma once

#include <curl/curl.h>

#include <array>
#include <atomic>
#include <optional>
#include <string>

#include "base/clock.h"
#include "base/executor.h"
#include "cluster/etcd/etcd_config.h"

namespace ridge {

// Connections that are kept alive, and the requests in flight on them. For one thread.
class HttpPool {
 public:
  HttpPool();
  HttpPool(const HttpPool&) = delete;
  HttpPool& operator=(const HttpPool&) = delete;
  ~HttpPool() { curl_multi_cleanup(multi_); }

  // Waits until something happens, but not past `deadline`, and advances every request.
  void Advance(Instant deadline);
  // Runs at the end of each Advance, so a stream is read while another request is awaited.
  void OnAdvance(Task task) { on_advance_ = std::move(task); }
  // Thread-safe. Advance never waits again.
  void Interrupt();
  bool interrupted() const { return interrupted_; }

 private:
  friend class HttpPost;

  CURLM* multi_;
  Task on_advance_;
  std::atomic<bool> interrupted_ = false;
};

// One request to one etcd endpoint, by no proxy and with no redirect. Destroying it abandons it.
class HttpPost {
 public:
  // Of a response that is not consumed. A longer one ends in CURLE_WRITE_ERROR.
  static constexpr size_t kMaxResponseBytes = size_t{16} << 20;

  // `method` is a path under /v3/. `token` may be empty. `pool` outlives it.
  HttpPost(HttpPool& pool, const EtcdConfig& config, size_t endpoint, std::string_view method,
           const std::string& body, const std::string& token);
  HttpPost(const HttpPost&) = delete;
  HttpPost& operator=(const HttpPost&) = delete;
  ~HttpPost();

  // Before the pool next advances.
  void UseTls12();

  size_t endpoint() const { return endpoint_; }
  // How often it has gone out. libcurl sends it again if a kept connection turns out to be dead.
  int sends() const { return sends_; }
  // Set once it has ended.
  std::optional<CURLcode> result() const { return result_; }
  // It ended because the other side closed the connection.
  bool hung_up() const;
  bool uses_tls12() const { return uses_tls12_; }
  std::string_view error() const;
  long http_status() const;
  const std::string& response() const { return response_; }
  // Removes the first line of the response, if that is complete.
  std::optional<std::string> TakeLine();

 private:
  friend class HttpPool;

  template <typename Value>
  void Set(CURLoption option, Value value);
  void SetTls(const MapAccess& access);
  static size_t OnData(char* bytes, size_t, size_t size, void* self);
  static int OnSend(void* self, char*, char*, int, int);

  HttpPool& pool_;
  const size_t endpoint_;
  CURL* const easy_ = curl_easy_init();
  curl_slist* headers_ = nullptr;
  int sends_ = 0;
  bool uses_tls12_ = false;
  std::optional<CURLcode> result_;
  std::array<char, CURL_ERROR_SIZE> error_{};
  std::string response_;
};

}  // namespace ridge
