#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "base/buffer.h"

namespace ridge {

// Puts one client's replies, which arrive in any order, back in the order of its commands.
class ReplyQueue {
 public:
  // The tag for the next command's reply. Tags start over whenever none is awaited.
  uint32_t Expect() { return expected_++; }

  void Put(uint32_t tag, std::string_view reply) {
    if (tag != next_) return PutEarly(tag, reply);
    ready_.Append(reply);
    ++next_;
    if (!early_.empty()) TakeEarly();
    if (next_ == expected_) next_ = expected_ = 0;
  }

  // Commands whose replies are not in ready() yet.
  size_t awaited() const { return expected_ - next_; }
  bool IsNext(uint32_t tag) const { return tag == next_; }
  // For a tag that has just been put: its reply is in ready().
  bool HasPassed(uint32_t tag) const { return tag < next_ || expected_ == 0; }
  // Replies that are next in order. The caller takes them out.
  Buffer& ready() { return ready_; }
  const Buffer& ready() const { return ready_; }
  // Bytes kept for replies that came before their turn.
  size_t early_bytes() const { return early_bytes_.size() - taken_bytes_; }
  size_t bytes() const { return ready_.size() + early_bytes(); }

  // Gives back the memory past `keep_bytes` of each part that is empty.
  void Trim(size_t keep_bytes) {
    ready_.Trim(keep_bytes);
    if (!early_.empty()) return;
    early_bytes_.Clear(keep_bytes);
    if (early_.capacity() * sizeof(Span) > keep_bytes) early_ = std::vector<Span>();
  }

 private:
  static constexpr size_t kKeepBytes = size_t{16} << 10;

  struct Span {
    size_t start = 0;
    size_t size = 0;  // No reply is empty.
  };

  void PutEarly(uint32_t tag, std::string_view reply) {
    if (early_.size() <= tag) early_.resize(expected_);
    early_[tag] = {early_bytes_.size(), reply.size()};
    early_bytes_.Append(reply);
  }

  void TakeEarly() {
    for (; next_ < early_.size() && early_[next_].size > 0; ++next_) {
      ready_.Append(early_bytes_.view().substr(early_[next_].start, early_[next_].size));
      taken_bytes_ += early_[next_].size;
    }
    if (next_ >= early_.size()) {
      early_.clear();
      early_bytes_.Clear(kKeepBytes);
      taken_bytes_ = 0;
    } else if (taken_bytes_ > kKeepBytes + early_bytes()) {
      DropTaken();
    }
  }

  void DropTaken() {
    const Buffer old = std::move(early_bytes_);
    for (Span& span : std::span(early_).subspan(next_)) {
      const size_t start = std::exchange(span.start, early_bytes_.size());
      early_bytes_.Append(old.view().substr(span.size > 0 ? start : 0, span.size));
    }
    taken_bytes_ = 0;
  }

  Buffer ready_;
  Buffer early_bytes_;
  size_t taken_bytes_ = 0;   // Of those.
  std::vector<Span> early_;  // By tag.
  uint32_t expected_ = 0;
  uint32_t next_ = 0;
};

}  // namespace ridge
