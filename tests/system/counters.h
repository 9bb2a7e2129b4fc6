#pragma once

#include <atomic>
#include <thread>

#include "tests/system/deployment.h"

namespace ridge {

// One client that increments counters in every shard, in pipelines, until it is destroyed. It
// expects each reply to be one more than the last: so no error, no loss and no double count.
class Counters {
 public:
  static constexpr int kKeys = 48;

  explicit Counters(int port) : client_(port), thread_([this] { Count(); }) { AwaitProgress(); }
  ~Counters() {
    stopping_ = true;
    thread_.join();
    CHECK(wrong_.empty());
  }

  // Until a whole pipeline that was sent after this call has been answered.
  void AwaitProgress() {
    const int before = rounds_;
    Eventually([&] { return rounds_ >= before + 2 || failed_; });
    if (failed_) FAIL(wrong_);
    REQUIRE(rounds_ >= before + 2);
  }

 private:
  void Count() {
    for (; !stopping_; ++rounds_) {
      for (int key = 0; key < kKeys; ++key) client_.Send({"INCR", fmt::format("count:{}", key)});
      for (int key = 0; key < kKeys; ++key) {
        const std::string reply = client_.Receive();
        if (reply == fmt::format(":{}", rounds_ + 1)) continue;
        wrong_ = fmt::format("increment {} of count:{} gave {}", rounds_ + 1, key, reply);
        failed_ = true;
        return;
      }
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
  }

  Client client_;
  std::atomic<int> rounds_ = 0;
  std::atomic<bool> stopping_ = false;
  std::atomic<bool> failed_ = false;
  std::string wrong_;
  std::thread thread_;
};

}  // namespace ridge
