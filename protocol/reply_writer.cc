#include "protocol/reply_writer.h"

#include <algorithm>

#include "protocol/numbers.h"

namespace ridge {
namespace {

void AppendLine(Buffer& out, char kind, std::string_view text) {
  char* at = out.Reserve(1 + text.size() + 2);
  *at++ = kind;
  at = std::replace_copy_if(
      text.begin(), text.end(), at, [](char c) { return c == '\r' || c == '\n'; }, ' ');
  out.Commit(CopyBytes(at, "\r\n"));
}

}  // namespace

void ReplyWriter::Simple(std::string_view text) { AppendLine(out_, '+', text); }

void ReplyWriter::Error(std::string_view text) {
  AppendLine(out_, '-', text.substr(0, text.find_last_not_of("\r\n") + 1));
}

[[gnu::flatten]] void ReplyWriter::Double(double value) {
  const DoubleText text(value);
  if (resp_ == Resp::kV2) return Bulk(text.view());
  char* at = out_.Reserve(1 + text.view().size() + 2);
  *at = ',';
  out_.Commit(CopyBytes(CopyBytes(at + 1, text.view()), "\r\n"));
}

void ReplyWriter::LongDouble(long double value) {
  const std::string text = FormatLongDouble(value);
  resp_ == Resp::kV3 ? AppendLine(out_, ',', text) : Bulk(text);
}

void ReplyWriter::InsertArray(size_t position, size_t size) {
  const size_t end = out_.size();
  Array(size);
  std::rotate(out_.data() + position, out_.data() + end, out_.data() + out_.size());
}

void ReplyWriter::InsertMap(size_t position, size_t pairs) {
  const size_t end = out_.size();
  Map(pairs);
  std::rotate(out_.data() + position, out_.data() + end, out_.data() + out_.size());
}

void ReplyWriter::Text(std::string_view text) {
  if (resp_ == Resp::kV2) return Bulk(text);
  constexpr std::string_view kFormat = "txt:";
  Header('=', kFormat.size() + text.size());
  out_.Append(kFormat);
  out_.Append(text);
  out_.Append("\r\n");
}

}  // namespace ridge
