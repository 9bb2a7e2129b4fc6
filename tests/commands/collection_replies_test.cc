// The shapes that replies about collections take in RESP3.

#include <catch2/catch.hpp>
#include <string>

#include "tests/commands/collections.h"

namespace ridge::test_store::collection_test {
namespace {

TEST_CASE("in RESP3 a hash is a map, and its random fields are pairs") {
  TestStore store(Resp::kV3);
  store.Run("HSET h f v");
  CHECK(store.Run("HGETALL h") == Wire("%1\r\n$1\r\nf\r\n$1\r\nv\r\n"));
  CHECK(store.Run("HGETALL none") == Wire("%0\r\n"));
  CHECK(store.Run("HKEYS h") == Array({"f"}));
  CHECK(store.Run("HRANDFIELD h -2 WITHVALUES") == Array({Array({"f", "v"}), Array({"f", "v"})}));
  CHECK(store.Run("HSCAN h 0") == Array({"0", Array({"f", "v"})}));
  CHECK(store.Run("HINCRBYFLOAT h n 1.5") == "1.5");
}

TEST_CASE("in RESP3 members that cannot repeat are a set") {
  TestStore store(Resp::kV3);
  store.Run("SADD s m");
  CHECK(store.Run("SRANDMEMBER s 1") == Array({"m"}));
  CHECK(store.Run(GENERATE("SMEMBERS s", "SUNION s none", "SINTER s s", "SDIFF s none",
                           "SPOP s 1")) == Wire("~1\r\n$1\r\nm\r\n"));
}

TEST_CASE("in RESP3 a score is a double, paired with its member") {
  TestStore store(Resp::kV3);
  const Answer score = Wire(",1.5\r\n");
  const Answer pair = Array({"m", score});
  CHECK(store.Run("ZINCRBY z 1.5 m") == score);
  CHECK(store.Run("ZMSCORE z m none") == Array({score, Wire("_\r\n")}));
  CHECK(store.Run("ZRANK z m WITHSCORE") == Array({0, score}));
  CHECK(store.Run("ZSCAN z 0") == Array({"0", Array({"m", "1.5"})}));
  for (const char* line : {"ZRANGE z 0 -1 WITHSCORES", "ZUNION 1 z WITHSCORES",
                           "ZRANDMEMBER z 1 WITHSCORES", "ZPOPMIN z 1"}) {
    CAPTURE(line);
    CHECK(store.Run(line) == Array({pair}));
  }
  store.Run("ZADD z 1.5 m 1.5 l");
  CHECK(store.Run("ZPOPMAX z") == pair);
  CHECK(store.Run("ZMPOP 1 z MIN") == Array({"z", Array({Array({"l", score})})}));
}

TEST_CASE("the two nulls of RESP2 are one in RESP3") {
  TestStore old;
  TestStore modern(Resp::kV3);
  for (const char* line : {"HGET k f", "HRANDFIELD k", "LPOP k", "LPOS k e", "SPOP k", "ZRANK k m",
                           "ZADD k XX INCR 1 m"}) {
    CAPTURE(line);
    CHECK(old.Run(line) == kNil);
    CHECK(modern.Run(line) == Wire("_\r\n"));
  }
  for (const char* line : {"LPOP k 1", "LMPOP 1 k LEFT", "ZMPOP 1 k MIN", "ZRANK k m WITHSCORE"}) {
    CAPTURE(line);
    CHECK(old.Run(line) == Wire("*-1\r\n"));
    CHECK(modern.Run(line) == Wire("_\r\n"));
  }
}

}  // namespace
}  // namespace ridge::test_store::collection_test
