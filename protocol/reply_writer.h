#pragma once

#include <charconv>
#include <cstdint>
#include <string_view>

#include "base/buffer.h"

namespace ridge {

enum class Resp : uint8_t { kV2 = 2, kV3 = 3 };

// Appends replies to a buffer in the client's protocol version, so that callers need not know it.
class ReplyWriter {
 public:
  ReplyWriter(Buffer& out, Resp resp) : out_(out), resp_(resp) {}

  void Ok() { out_.Append("+OK\r\n"); }
  // Line breaks in `text` become spaces, here and in Error, which drops those at its end.
  void Simple(std::string_view text);
  // `text` starts with its code: "ERR syntax error".
  void Error(std::string_view text);
  void Integer(int64_t value) { out_.Commit(PutLine(out_.Reserve(kLineBytes), ':', value)); }
  void Bulk(std::string_view bytes) { CopyBytes(BlankBulk(bytes.size()), bytes); }
  // Returns where its bytes go. The caller fills them in before it writes anything else.
  char* BlankBulk(size_t size) {
    char* at = PutLine(out_.Reserve(kLineBytes + size + 2), '$', static_cast<int64_t>(size));
    out_.Commit(CopyBytes(at + size, "\r\n"));
    return at;
  }
  void Null() { out_.Append(resp_ == Resp::kV3 ? "_\r\n" : "$-1\r\n"); }
  void NullArray() { out_.Append(resp_ == Resp::kV3 ? "_\r\n" : "*-1\r\n"); }
  // A bulk string in RESP2.
  void Double(double value);
  // The same, with up to 17 decimals and no exponent.
  void LongDouble(long double value);
  // Text for people: a verbatim string in RESP3.
  void Text(std::string_view text);

  // Each is followed by that many elements; a map by that many pairs.
  void Array(size_t size) { Header('*', size); }
  void Set(size_t size) { Header(resp_ == Resp::kV3 ? '~' : '*', size); }
  void Map(size_t pairs) { resp_ == Resp::kV3 ? Header('%', pairs) : Header('*', 2 * pairs); }

  // An array of pairs, which is flat in RESP2. Each pair starts with Pair.
  void Pairs(size_t pairs) { Array(resp_ == Resp::kV3 ? pairs : 2 * pairs); }
  void Pair() {
    if (resp_ == Resp::kV3) Array(2);
  }

  Resp resp() const { return resp_; }
  // For an array whose size is known only after its elements: where it starts, and its header.
  size_t position() const { return out_.size(); }
  void InsertArray(size_t position, size_t size);
  void InsertMap(size_t position, size_t pairs);
  void Truncate(size_t position) { out_.Truncate(position); }

  // Bytes that are RESP already.
  void Raw(std::string_view encoded) { out_.Append(encoded); }

 private:
  static constexpr size_t kLineBytes = 24;

  static char* PutLine(char* at, char kind, int64_t number) {
    *at = kind;
    if (static_cast<uint64_t>(number) < 100) [[likely]] {
      at[1] = static_cast<char>('0' + number / 10);
      at += number < 10 ? 1 : 2;
      *at = static_cast<char>('0' + number % 10);
      return CopyBytes(at + 1, "\r\n");
    }
    return CopyBytes(std::to_chars(at + 1, at + kLineBytes - 2, number).ptr, "\r\n");
  }
  void Header(char kind, size_t size) {
    out_.Commit(PutLine(out_.Reserve(kLineBytes), kind, static_cast<int64_t>(size)));
  }

  Buffer& out_;
  Resp resp_;
};

}  // namespace ridge
