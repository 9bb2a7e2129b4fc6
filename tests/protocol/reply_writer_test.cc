#include "protocol/reply_writer.h"

#include <catch2/catch.hpp>
#include <string>

namespace ridge {
namespace {

std::string WriteEveryKind(Resp resp) {
  Buffer out;
  ReplyWriter reply(out, resp);
  reply.Map(1);
  reply.Set(2);
  reply.Null();
  reply.Text("hi");
  reply.Array(3);
  reply.Ok();
  reply.Integer(INT64_MIN);
  reply.Bulk("a\r\n");
  return std::string(out.view());
}

TEST_CASE("replies take the form of the client's protocol version") {
  const std::string common = "*3\r\n+OK\r\n:-9223372036854775808\r\n$3\r\na\r\n\r\n";
  CHECK(WriteEveryKind(Resp::kV2) == "*2\r\n*2\r\n$-1\r\n$2\r\nhi\r\n" + common);
  CHECK(WriteEveryKind(Resp::kV3) == "%1\r\n~2\r\n_\r\n=6\r\ntxt:hi\r\n" + common);
}

TEST_CASE("a line break cannot end a status or an error early") {
  Buffer out;
  ReplyWriter reply(out, Resp::kV2);
  reply.Simple("a\nb");
  reply.Error("ERR a\r\n+OK");
  CHECK(out.view() == "+a b\r\n-ERR a  +OK\r\n");
}

std::string WriteScoredPairs(Resp resp) {
  Buffer out;
  ReplyWriter reply(out, resp);
  reply.Pairs(1);
  reply.Pair();
  reply.NullArray();
  reply.Double(-1.5);
  return std::string(out.view());
}

TEST_CASE("pairs are flat and doubles are strings only in RESP2") {
  CHECK(WriteScoredPairs(Resp::kV2) == "*2\r\n*-1\r\n$4\r\n-1.5\r\n");
  CHECK(WriteScoredPairs(Resp::kV3) == "*1\r\n*2\r\n_\r\n,-1.5\r\n");
}

TEST_CASE("an array can be counted after its elements, or taken back") {
  Buffer out;
  ReplyWriter reply(out, Resp::kV2);
  reply.Ok();
  const size_t start = reply.position();
  reply.Integer(1);
  reply.Bulk("a");
  reply.InsertArray(start, 2);
  reply.InsertArray(reply.position(), 0);
  CHECK(out.view() == "+OK\r\n*2\r\n:1\r\n$1\r\na\r\n*0\r\n");
  reply.Truncate(start);
  CHECK(out.view() == "+OK\r\n");
}

}  // namespace
}  // namespace ridge
