#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

namespace ridge {

// What a check has come to so far, and whom it tells.
class CheckReport {
 public:
  struct Totals {
    uint64_t stores = 0;
    uint64_t keys = 0;
    uint64_t segments = 0;
    uint64_t entries = 0;
    uint64_t findings = 0;  // Those that were not shown too.
  };

  virtual ~CheckReport() = default;
  // One line of text that names something damaged.
  virtual void Show(std::string_view finding) = 0;
  // What is being checked now. Called often.
  virtual void Progress(std::string_view step) = 0;

  Totals totals;
};

// The findings about one store, segment or directory, of which only the first few are shown.
class Findings {
 public:
  static constexpr uint64_t kMostShown = 20;

  Findings(CheckReport& report, std::string subject)
      : report_(report), subject_(std::move(subject)) {}
  Findings(const Findings&) = delete;
  Findings& operator=(const Findings&) = delete;
  ~Findings();

  template <typename... Values>
  void Add(fmt::format_string<Values...> format, Values&&... values) {
    ++report_.totals.findings;
    if (++count_ <= kMostShown) Show(fmt::format(format, std::forward<Values>(values)...));
  }

 private:
  void Show(std::string_view text);

  CheckReport& report_;
  const std::string subject_;
  uint64_t count_ = 0;
};

// The start of `bytes`, in quotes, as printable ASCII.
std::string Quoted(std::string_view bytes);

}  // namespace ridge
