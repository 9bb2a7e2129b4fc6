#pragma once

#include <charconv>
#include <cstdint>
#include <string_view>

namespace ridge {

// Takes apart a reply that a ReplyWriter made, for a router that joins the replies of several
// shards. The caller knows its shape; past the end, everything reads as zero or empty.
class ReplyReader {
 public:
  explicit ReplyReader(std::string_view reply) : rest_(reply) {}

  static bool IsError(std::string_view reply) { return reply.starts_with('-'); }

  // An integer, or the size of an array.
  int64_t Number() {
    const std::string_view line = Take(rest_.find('\n') + 1);
    int64_t number = -1;  // RESP3's null has no digits.
    if (line.empty()) return 0;
    std::from_chars(line.data() + 1, line.data() + line.size(), number);
    return number;
  }

  // A null reads as empty.
  std::string_view Bulk() {
    const int64_t size = Number();
    return size < 0 ? std::string_view() : Take(size + 2).substr(0, size);
  }

  // The next bulk string or null, still encoded.
  std::string_view EncodedBulk() {
    const std::string_view before = rest_;
    Bulk();
    return before.substr(0, before.size() - rest_.size());
  }

  std::string_view rest() const { return rest_; }

 private:
  std::string_view Take(size_t size) {
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::string_view rest_;
};

}  // namespace ridge
