#include "tests/chaos/log_tap.h"

#include <spdlog/details/null_mutex.h>
#include <spdlog/sinks/base_sink.h>
#include <spdlog/spdlog.h>

namespace ridge::chaos {
namespace {

using Take = std::function<void(bool, std::string_view)>;

class Sink final : public spdlog::sinks::base_sink<spdlog::details::null_mutex> {
 public:
  explicit Sink(Take take) : take_(std::move(take)) {}

 private:
  void sink_it_(const spdlog::details::log_msg& line) override {
    take_(line.level == spdlog::level::err, {line.payload.data(), line.payload.size()});
  }
  void flush_() override {}

  const Take take_;
};

class Tap final : public Subscription {
 public:
  explicit Tap(Take take) : other_sinks_{std::make_shared<Sink>(std::move(take))} {
    logger_->sinks().swap(other_sinks_);
  }
  ~Tap() override { logger_->sinks().swap(other_sinks_); }

 private:
  const std::shared_ptr<spdlog::logger> logger_ = spdlog::get("ridge");
  std::vector<spdlog::sink_ptr> other_sinks_;
};

}  // namespace

std::unique_ptr<Subscription> TapLog(Take take) {
  SetLogLevel(Severity::kError);  // That makes the logger.
  return std::make_unique<Tap>(std::move(take));
}

}  // namespace ridge::chaos
