// Many shards look like one keyspace.

#include <algorithm>
#include <random>
#include <set>

#include "protocol/limits.h"
#include "tests/system/deployment.h"

namespace ridge {
namespace {

using Keys = std::multiset<std::string>;

Keys AsKeys(const Words& words) { return {words.begin(), words.end()}; }

Keys ScanAll(Client& client, std::string_view options) {
  Keys keys;
  std::string cursor = "0";
  do {
    const Words page = client.List(fmt::format("SCAN {} {}", cursor, options));
    cursor = page.front();
    REQUIRE(std::stoull(cursor) < uint64_t{1} << 53);
    keys.insert(page.begin() + 1, page.end());
  } while (cursor != "0");
  return keys;
}

TEST_CASE("a command may name keys of several shards") {
  Deployment store(EachLayout());
  Client client(store.port());
  // The slots of a, b and c are 15495, 3300 and 7365.
  CHECK(client.Run("MSET a 0 b 2 a 1") == "+OK");
  CHECK(client.Run("MGET b c a b") == "[2 nil 1 2]");
  CHECK(client.Run("EXISTS a b c a") == ":3");
  CHECK(client.Run("TOUCH a b c a") == ":3");
  CHECK(client.Run("MSET a 9 b") == "-ERR wrong number of arguments for 'mset' command");
  CHECK(client.Run("MSETNX c 9 a 9") == ":0");
  CHECK(client.Run("MSETEX 2 c 9 a 9 XX") == ":0");
  CHECK(client.Run("MSETEX 2 a 9 b 9 EX 0") == "-ERR invalid expire time in 'msetex' command");
  CHECK(client.Run("MGET a b c") == "[1 2 nil]");

  CHECK(client.Run("MSETEX 2 a 3 b 4 XX EXAT 9000000000") == ":1");
  CHECK(client.Run("MSETEX 2 b 5 c 6 KEEPTTL") == ":1");
  CHECK(client.Run("MGET a b c") == "[3 5 6]");
  CHECK(client.Run("EXPIRETIME b") == ":9000000000");
  CHECK(client.Run("EXPIRETIME c") == ":-1");
  CHECK(client.Run("DEL a b a none") == ":2");
  CHECK(client.Run("MSETNX a 7 b 8") == ":1");
  CHECK(client.Run("UNLINK a b c none") == ":3");

  INFO("in a pipeline, it follows the commands before it and precedes those after");
  CHECK(RawClient(store.port()).Run("INCR a\nMSET a 5 b 5\nINCR b\nMGET a b\nDEL a b\nINCR a") ==
        ":1\r\n+OK\r\n:6\r\n*2\r\n$1\r\n5\r\n$1\r\n6\r\n:2\r\n:1\r\n");
}

TEST_CASE("a command that must see its keys together is refused across shards") {
  Deployment store(EachLayout());
  Client client(store.port());
  CHECK(client.Run("SADD a 1") == ":1");
  for (const std::string line : {"rename a b", "sunion a b", "smove a b 1", "zunionstore b 1 a",
                                 "lmpop 2 b a LEFT", "sort a STORE b"}) {
    CHECK(client.Run(line) == "-ERR the keys of '" + line.substr(0, line.find(' ')) +
                                  "' lie in different shards; give them the same {tag}");
  }
  CHECK(client.Run("KEYS *") == "[a]");
  CHECK(client.Run("ZUNIONSTORE {a}b 1 a") == ":1");
  CHECK(client.Run("ZUNIONSTORE b 2 a") == "-ERR syntax error");
}

TEST_CASE("COMMAND finds keys that have no fixed places") {
  Deployment store(Layout::kLoneNode);
  Client client(store.port());
  CHECK(client.Run("COMMAND GETKEYS ZUNIONSTORE d 2 a b WEIGHTS 1 2") == "[d a b]");
  CHECK(client.Run("COMMAND GETKEYS XREAD COUNT 1 STREAMS a b 0 0") == "[a b]");
  CHECK(client.Run("COMMAND GETKEYS SORT k BY store STORE d") == "[k d]");
  CHECK(client.Run("COMMAND GETKEYS GEORADIUS k 0 0 1 m STOREDIST d") == "[k d]");
  CHECK(client.Run("COMMAND GETKEYS OBJECT ENCODING k") == "[k]");
  CHECK(client.Run("COMMAND GETKEYS LMPOP 3 a LEFT") ==
        "-ERR Invalid arguments specified for command");
  CHECK_THAT(client.Run("COMMAND INFO zunionstore"),
             StartsWith("[[zunionstore :-4 [+write +denyoom +movablekeys] :1 :1 :1 ") &&
                 Contains("[index :2]] find_keys [type keynum spec [keynumidx :0 firstkey :1 "));
  CHECK_THAT(client.Run("COMMAND INFO xread"), Contains("+movablekeys] :0 :0 :0 ") &&
                                                   Contains("[keyword STREAMS startfrom :1]") &&
                                                   Contains("[lastkey :-1 keystep :1 limit :2]"));
  CHECK_THAT(client.Run("COMMAND INFO sort"),
             Contains("+movablekeys] :1 :1 :1 ") && Contains("find_keys [type unknown"));
}

TEST_CASE("RANDOMKEY reaches the keys of every shard") {
  Deployment store(EachLayout());
  Client client(store.port());
  CHECK(client.Run("RANDOMKEY") == "nil");
  CHECK(client.Run("MSET a 1 b 2 c 3 {c}2 4") == "+OK");
  // The chance that one of four keys is missed is below 1e-24.
  std::set<std::string> picked;
  for (int round = 0; round < 200; ++round) picked.insert(client.Run("RANDOMKEY"));
  CHECK(picked == std::set<std::string>{"a", "b", "c", "{c}2"});
}

TEST_CASE("SWAPDB exchanges two databases on every shard, for every client") {
  Deployment store(EachLayout());
  Client first(store.port());
  Client last(store.port());
  CHECK(last.Run("SELECT 15") == "+OK");
  const Keys keys = AsKeys(Fill(first, 50));
  CHECK(last.Run("RPUSH list a b") == ":2");
  CHECK(first.Run("SWAPDB 0 15") == "+OK");
  CHECK(first.Run("KEYS *") == "[list]");
  CHECK(AsKeys(last.List("KEYS *")) == keys);
  CHECK(first.Run("MOVE list 15") == ":1");
  CHECK(last.Run("LRANGE list 0 -1") == "[a b]");
  AwaitReply(store.port(), "INFO keyspace", "# Keyspace\r\ndb15:keys=51,");

  CHECK(first.Run("SWAPDB 15 15") == "+OK");
  CHECK(first.Run("SWAPDB 15 16") == "-ERR DB index is out of range");
  CHECK(first.Run("SWAPDB x 0") == "-ERR invalid first DB index");
  CHECK(first.Run("SWAPDB 0 x") == "-ERR invalid second DB index");
  CHECK(last.Run("DBSIZE") == ":51");
}

TEST_CASE("SCAN, KEYS and DBSIZE cover every shard") {
  Deployment store(EachLayout());
  Client client(store.port());
  CHECK(client.Run("SCAN 0") == "[0 []]");
  Keys all = AsKeys(Fill(client, 300));
  Keys tagged;
  for (int number = 0; number < 40; ++number) {
    REQUIRE(client.RunWords({"SET", *tagged.insert(fmt::format("{{t}}{}", number)), ""}) == "+OK");
  }
  all.insert(tagged.begin(), tagged.end());

  CHECK(client.Run("DBSIZE") == ":340");
  CHECK(AsKeys(client.List("KEYS *")) == all);
  CHECK(AsKeys(client.List("KEYS key:2[0-1]")) == Keys{"key:20", "key:21"});
  for (const char* options : {"", "COUNT 1", "COUNT 100000", "TYPE STRING"}) {
    CAPTURE(options);
    CHECK(ScanAll(client, options) == all);
  }
  CHECK(ScanAll(client, "MATCH {t}* COUNT 7") == tagged);
  CHECK(ScanAll(client, "TYPE hash").empty());
  CHECK(client.Run("SCAN x") == "-ERR invalid cursor");
  CHECK(client.Run("SCAN 0 COUNT 0") == "-ERR syntax error");
  CHECK(client.Run("SCAN 0 MATCH") == "-ERR syntax error");
  CHECK(client.Run("SCAN 0 TYPE blob") == "-ERR unknown type name 'blob'");
}

TEST_CASE("databases are separate until FLUSHALL") {
  Deployment store(EachLayout());
  Client first(store.port());
  Client last(store.port());
  CHECK(last.Run("SELECT 15") == "+OK");
  CHECK(last.Run("SELECT 16") == "-ERR DB index is out of range");
  Fill(first, 50);
  CHECK(last.Run("GET key:1") == "nil");
  Fill(last, 20);
  CHECK(last.Run("EXPIRE key:1 100000") == ":1");
  AwaitReply(
      store.port(), "INFO keyspace",
      "# Keyspace\r\ndb0:keys=50,expires=0,avg_ttl=0\r\ndb15:keys=20,expires=1,avg_ttl=0\r\n");

  CHECK(last.Run("FLUSHDB NOW") == "-ERR syntax error");
  CHECK(last.Run("FLUSHDB ASYNC") == "+OK");
  CHECK(last.Run("DBSIZE") == ":0");
  CHECK(first.Run("DBSIZE") == ":50");
  Fill(last, 20);
  CHECK(last.Run("FLUSHALL") == "+OK");
  CHECK(last.Run("KEYS *") == "[]");
  CHECK(first.Run("KEYS *") == "[]");
}

TEST_CASE("keys may be as long as the limit, and values far longer") {
  Deployment store(EachLayout());
  Client client(store.port());
  const std::string longest(kMaxKeyBytes, 'k');
  CHECK(client.RunWords({"SET", longest, "v"}) == "+OK");
  CHECK(client.RunWords({"GET", longest}) == "v");
  CHECK(client.RunWords({"MSET", "a", "1", longest + "k", "v"}) ==
        "-ERR key exceeds the limit of 65535 bytes");
  CHECK(client.Run("DBSIZE") == ":1");

  std::string block(100'003, '\0');  // Longer than LZ4's window, so that repeats do not shrink.
  std::ranges::generate(block, std::mt19937(1));
  std::string value;
  while (value.size() < size_t{24} << 20) value += block;
  CHECK(client.RunWords({"SET", "large", value}) == "+OK");
  const bool intact = client.Run("GET large") == value;
  CHECK(intact);
}

TEST_CASE("expired keys go without being read") {
  Deployment store(EachLayout());
  Client client(store.port());
  const Words keys = Fill(client, 200);
  for (const std::string& key : keys) client.Send({"PEXPIRE", key, "50"});
  for (size_t left = keys.size(); left > 0; --left) REQUIRE(client.Receive() == ":1");
  CHECK(client.Run("SET lasting 1 EX 100000") == "+OK");
  AwaitReply(store.port(), "INFO ridge keyspace",
             "uncounted:0\r\n\r\n# Keyspace\r\ndb0:keys=1,expires=1");
  CHECK(client.Run("KEYS *") == "[lasting]");
}

}  // namespace
}  // namespace ridge
