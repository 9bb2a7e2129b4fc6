#include "protocol/reply_writer.h"

#include <algorithm>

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

void ReplyWriter::Error(std::string_view text) { AppendLine(out_, '-', text); }

void ReplyWriter::Text(std::string_view text) {
  if (resp_ == Resp::kV2) return Bulk(text);
  constexpr std::string_view kFormat = "txt:";
  Header('=', kFormat.size() + text.size());
  out_.Append(kFormat);
  out_.Append(text);
  out_.Append("\r\n");
}

}  // namespace ridge
