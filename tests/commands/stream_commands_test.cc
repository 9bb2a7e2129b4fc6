#include <fmt/format.h>

#include <catch2/catch.hpp>
#include <string>
#include <utility>
#include <vector>

#include "protocol/errors.h"
#include "tests/support/test_store.h"

namespace ridge::test_store {
namespace {

using namespace std::chrono_literals;

const Answer kXNone = Wire("*-1\r\n");
const Answer kXEmpty = Wire("*0\r\n");
const Answer kXBadId = Error("ERR Invalid stream ID specified as stream command argument");

// Entry N of stream "s" has the ID N-0, and the field "n" with the value N.
void XFill(TestStore& store, int first, int last) {
  // A cut after each of thousands of commands would take minutes.
  const size_t cache_bytes = std::exchange(store.keys().cache_bytes, SIZE_MAX);
  for (int n = first; n <= last; ++n) store.Run(fmt::format("XADD s {0} n {0}", n));
  store.keys().cache_bytes = cache_bytes;
  if (cache_bytes == 0) store.keys().Settle();
}

Answer XEntry(int n) { return Array({fmt::format("{}-0", n), Array({"n", std::to_string(n)})}); }

Answer XEntries(int first, int last) {
  const int step = last < first ? -1 : 1;
  Answer entries = Wire(fmt::format("*{}\r\n", (last - first) * step + 1));
  for (int n = first; n != last + step; n += step) entries.resp += XEntry(n).resp;
  return entries;
}

Answer XServed(const Answer& entries) { return Array({Array({"s", entries})}); }

Answer XGroupRow(const std::string& name, int consumers, int pending, const char* last,
                 const Answer& read, const Answer& lag) {
  return Array({"name", name, "consumers", consumers, "pending", pending, "last-delivered-id", last,
                "entries-read", read, "lag", lag});
}

TEST_CASE("a stream's IDs only rise") {
  TestStore store;
  CHECK(store.Run("XADD s 0-* a b") == "0-1");
  CHECK(store.Run("XADD s 5 a b") == "5-0");
  CHECK(store.Run("XADD s 5-* a b") == "5-1");
  CHECK(store.Run("XADD s 5-1 a b") ==
        Error("ERR The ID specified in XADD is equal or smaller than the target stream top item"));
  CHECK(store.Run("XADD s * a b") == "1700000000000-0");
  CHECK(store.Run("XADD s * a b") == "1700000000000-1");
  store.Run("XSETID s 1800000000000-18446744073709551615");
  CHECK(store.Run("XADD s * a b") == "1800000000001-0");
  store.Run("XADD s 18446744073709551615-18446744073709551615 a b");
  CHECK(store.Run("XADD s * a b") ==
        Error("ERR The stream has exhausted the last possible ID, unable to add more items"));
  CHECK(store.Run("XLEN s") == 7);
  CHECK(store.Run("TYPE s") == Simple("stream"));
}

TEST_CASE("a stream command that fails or finds nothing to do writes nothing") {
  TestStore store;
  XFill(store, 1, 3);
  store.Run("XGROUP CREATE s g 0");
  store.Run("SET text x");
  const std::vector<std::pair<const char*, Answer>> cases = {
      {"XADD new 0-0 a b", Error("ERR The ID specified in XADD must be greater than 0-0")},
      {"XADD new * a b c", Error("ERR wrong number of arguments for 'xadd' command")},
      {"XADD new NOMKSTREAM * a b", kNil},
      {"XADD new 1--1 a b", kXBadId},
      {"XADD s MAXLEN -1 * a b", Error("ERR The MAXLEN argument must be >= 0.")},
      {"XADD text * a b", Error(kWrongType)},
      {"XTRIM s MAXLEN 1 LIMIT 5",
       Error("ERR syntax error, LIMIT cannot be used without the special ~ option")},
      {"XTRIM s MAXLEN 3", 0},
      {"XTRIM new MAXLEN 0", 0},
      {"XDEL s 1 x", kXBadId},
      {"XDEL s 9", 0},
      {"XSETID s 3", kOk},
      {"XSETID s 2",
       Error("ERR The ID specified in XSETID is smaller than the target stream top item")},
      {"XGROUP CREATE new g x MKSTREAM", kXBadId},
      {"XGROUP CREATE s g 0", Error("BUSYGROUP Consumer Group name already exists")},
      {"XGROUP SETID s g 0", kOk},
      {"XGROUP SETID s h 0", Error("NOGROUP No such consumer group 'h' for key name 's'")},
      {"XGROUP SETID s g 0 MKSTREAM",
       Error("ERR unknown subcommand or wrong number of arguments for 'SETID'. Try XGROUP HELP.")},
      {"XGROUP DELCONSUMER s g c", 0},
      {"XREADGROUP GROUP g c STREAMS s new > >",
       Error("NOGROUP No such key 'new' or consumer group 'g' in XREADGROUP with GROUP option")},
      {"XREADGROUP GROUP g c BLOCK 0 STREAMS s >",
       Error("ERR blocking is not supported; leave out BLOCK and poll")},
      {"XREAD BLOCK -1 STREAMS s 0", Error("ERR timeout is negative")},
      {"XACK s g 1", 0},
      {"XCLAIM s g c 0 1 SOON", Error("ERR Unrecognized XCLAIM option 'SOON'")},
      {"XAUTOCLAIM s g c 0 0 COUNT 0", Error("ERR COUNT must be > 0")},
      {"XINFO STREAM new", Error(kNoSuchKey)},
  };
  for (const auto& [line, answer] : cases) {
    CAPTURE(line);
    CHECK(store.Run(line) == answer);
    CHECK(!store.wrote());
  }
}

TEST_CASE("a stream's ranges have open and closed ends, and hold no group") {
  TestStore store;
  XFill(store, 1, 5);
  store.Run("XGROUP CREATE s g 0");
  store.Run("XREADGROUP GROUP g c STREAMS s >");
  CHECK(store.Run("XRANGE s - +") == XEntries(1, 5));
  CHECK(store.Run("XRANGE s (1 (4-0") == XEntries(2, 3));
  CHECK(store.Run("XREVRANGE s + -") == XEntries(5, 1));
  CHECK(store.Run("XREVRANGE s 4-0 2 COUNT 2") == XEntries(4, 3));
  CHECK(store.Run("XRANGE s 4 2") == kXEmpty);
  CHECK(store.Run("XRANGE s - + COUNT 0") == kXNone);
  CHECK(store.Run("XRANGE s - (0-0") == Error("ERR invalid end ID for the interval"));
  CHECK(store.Run("XREAD COUNT 2 STREAMS none s 0 1") == XServed(XEntries(2, 3)));
  CHECK(store.Run("XREAD STREAMS s +") == XServed(XEntries(5, 5)));
  CHECK(store.Run("XREAD STREAMS s $") == kXNone);
}

TEST_CASE("streams are a map in RESP3") {
  TestStore store(Resp::kV3);
  XFill(store, 1, 1);
  CHECK(store.Run("XREAD STREAMS s 0") == Wire("%1\r\n$1\r\ns\r\n" + XEntries(1, 1).resp));
  CHECK(store.Run("XREAD STREAMS s 1") == Wire("_\r\n"));
}

TEST_CASE("a stream is trimmed exactly or by hundreds, and outlives its entries") {
  TestStore store;
  XFill(store, 1, 750);
  CHECK(store.Run("XTRIM s MAXLEN ~ 651") == 0);
  CHECK(store.Run("XTRIM s MAXLEN ~ 0 LIMIT 250") == 200);
  CHECK(store.Run("XTRIM s MINID ~ 350") == 100);
  CHECK(store.Run("XTRIM s MINID 350") == 49);
  CHECK(store.Run("XADD s MAXLEN = 30 751 n 751") == "751-0");
  CHECK(store.Run("XRANGE s - +") == XEntries(722, 751));
  CHECK(store.Run("XTRIM s MAXLEN ~ 0") == 30);
  CHECK(store.Run("EXISTS s") == 1);
  CHECK(store.Run("XADD s 751-* a b") == "751-1");
}

TEST_CASE("a group hands each entry out once, and keeps it until it is acknowledged") {
  TestStore store;
  XFill(store, 1, 5);
  store.Run("XGROUP CREATE s g 0");
  CHECK(store.Run("XREADGROUP GROUP g bob COUNT 2 STREAMS s >") == XServed(XEntries(1, 2)));
  CHECK(store.Run("XREADGROUP GROUP g ann COUNT 1 STREAMS s s > >") ==
        Array({Array({"s", XEntries(3, 3)}), Array({"s", XEntries(4, 4)})}));
  CHECK(store.Run("XREADGROUP GROUP g cy NOACK STREAMS s >") == XServed(XEntries(5, 5)));
  CHECK(store.Run("XREADGROUP GROUP g cy STREAMS s >") == kXNone);
  CHECK(store.Run("XPENDING s g") ==
        Array({4, "1-0", "4-0", Array({Array({"ann", "2"}), Array({"bob", "2"})})}));
  store.Advance(10ms);
  store.Run("XDEL s 1");
  CHECK(store.Run("XREADGROUP GROUP g bob STREAMS s 0") ==
        XServed(Array({Array({"1-0", kXNone}), XEntry(2)})));
  CHECK(store.Run("XACK s g 3 3 5") == 1);
  CHECK(store.Run("XPENDING s g - + 9 bob") ==
        Array({Array({"1-0", "bob", 10, 1}), Array({"2-0", "bob", 0, 2})}));
  CHECK(store.Run("XPENDING s g IDLE 10 (1 + 9") == Array({Array({"4-0", "ann", 10, 1})}));
  CHECK(store.Run("XGROUP DELCONSUMER s g ann") == 1);
  CHECK(store.Run("XINFO CONSUMERS s g") ==
        Array({Array({"name", "bob", "pending", 2, "idle", 0, "inactive", 10}),
               Array({"name", "cy", "pending", 0, "idle", 10, "inactive", -1})}));
}

TEST_CASE("idle entries of a stream are claimed, and deleted ones dropped") {
  TestStore store;
  XFill(store, 1, 5);
  store.Run("XGROUP CREATE s g 0");
  store.Run("XREADGROUP GROUP g a COUNT 4 STREAMS s >");
  store.Advance(100ms);
  store.Run("XDEL s 2");
  CHECK(store.Run("XCLAIM s g b 101 1 5") == kXEmpty);
  CHECK(store.Run("XCLAIM s g b 100 1") == XEntries(1, 1));
  CHECK(store.Run("XCLAIM s g b 100 5 FORCE JUSTID IDLE 7 RETRYCOUNT 9") == Array({"5-0"}));
  CHECK(store.Run("XAUTOCLAIM s g c 50 - COUNT 2") ==
        Array({"4-0", XEntries(3, 3), Array({"2-0"})}));
  CHECK(store.Run("XAUTOCLAIM s g c 50 4 JUSTID") == Array({"0-0", Array({"4-0"}), kXEmpty}));
  CHECK(store.Run("XPENDING s g - + 9") ==
        Array({Array({"1-0", "b", 0, 2}), Array({"3-0", "c", 0, 2}), Array({"4-0", "c", 0, 1}),
               Array({"5-0", "b", 7, 9})}));
  CHECK(store.Run("XREADGROUP GROUP g a STREAMS s 0") == XServed(kXEmpty));
}

TEST_CASE("a group's lag is unknown while a deleted entry is ahead of it") {
  TestStore store;
  store.Run("XGROUP CREATE s g $ MKSTREAM");
  CHECK(store.Run("XREAD STREAMS s +") == kXNone);
  XFill(store, 1, 5);
  CHECK(store.Run("XINFO GROUPS s") == Array({XGroupRow("g", 0, 0, "0-0", kNil, 5)}));
  store.Run("XREADGROUP GROUP g c COUNT 2 STREAMS s >");
  CHECK(store.Run("XINFO GROUPS s") == Array({XGroupRow("g", 1, 2, "2-0", 2, 3)}));
  store.Run("XDEL s 4");
  CHECK(store.Run("XINFO GROUPS s") == Array({XGroupRow("g", 1, 2, "2-0", 2, kNil)}));
  store.Run("XREADGROUP GROUP g c STREAMS s >");
  CHECK(store.Run("XINFO GROUPS s") == Array({XGroupRow("g", 1, 4, "5-0", 5, 0)}));
}

TEST_CASE("a stream describes itself in brief and in full") {
  TestStore store;
  XFill(store, 1, 3);
  store.Run("XDEL s 1");
  store.Run("XGROUP CREATE s g 0");
  store.Run("XREADGROUP GROUP g c STREAMS s >");
  const std::string head =
      Array({"length", 2, "radix-tree-keys", 0, "radix-tree-nodes", 0, "last-generated-id", "3-0",
             "max-deleted-entry-id", "1-0", "entries-added", 3, "recorded-first-entry-id", "2-0"})
          .resp.substr(sizeof "*14\r");
  const auto with_head = [&](const char* header, const Answer& rest) {
    return Wire(header + head + rest.resp.substr(sizeof "*6\r"));
  };
  CHECK(store.Run("XINFO STREAM s") ==
        with_head("*20\r\n",
                  Array({"groups", 1, "first-entry", XEntry(2), "last-entry", XEntry(3)})));
  const UnixMs now = TestStore::kStartTime;
  const Answer consumer = Array({"name", "c", "seen-time", now, "active-time", now, "pel-count", 2,
                                 "pending", Array({Array({"2-0", now, 1})})});
  const Answer group =
      Array({"name", "g", "last-delivered-id", "3-0", "entries-read", 3, "lag", 0, "pel-count", 2,
             "pending", Array({Array({"2-0", "c", now, 1})}), "consumers", Array({consumer})});
  CHECK(store.Run("XINFO STREAM s FULL COUNT 1") ==
        with_head("*18\r\n", Array({"entries", XEntries(2, 2), "groups", Array({group})})));
}

TEST_CASE("a stream's groups keep thousands of pending entries apart") {
  TestStore store;
  XFill(store, 1, 2000);
  store.Run("XGROUP CREATE s g 0");
  store.Run("XGROUP CREATE s f 0");
  CHECK(store.Run("XREADGROUP GROUP g a COUNT 1500 STREAMS s >") == XServed(XEntries(1, 1500)));
  CHECK(store.Run("XREADGROUP GROUP f a STREAMS s >") == XServed(XEntries(1, 2000)));
  CHECK(store.Run("XREADGROUP GROUP g b STREAMS s >") == XServed(XEntries(1501, 2000)));
  CHECK(store.Run("XAUTOCLAIM s g b 0 501 COUNT 700") ==
        Array({"1201-0", XEntries(501, 1200), kXEmpty}));
  CHECK(store.Run("XPENDING s g") ==
        Array({2000, "1-0", "2000-0", Array({Array({"a", "800"}), Array({"b", "1200"})})}));
  CHECK(store.Run("XGROUP DELCONSUMER s g b") == 1200);
  CHECK(store.Run("XREADGROUP GROUP g a STREAMS s 500") == XServed(XEntries(1201, 1500)));
  CHECK(store.Run("XTRIM s MINID 1001") == 1000);
  CHECK(store.Run("XGROUP DESTROY s g") == 1);
  CHECK(store.Run("XINFO GROUPS s") == Array({XGroupRow("f", 1, 2000, "2000-0", 2000, 0)}));
  CHECK(store.Run("XGROUP DELCONSUMER s f a") == 2000);
  CHECK(store.Run("XPENDING s f") == Array({0, kNil, kNil, kXNone}));
  CHECK(store.Run("XREVRANGE s + -") == XEntries(2000, 1001));

  store.keys().cache_bytes = 0;
  store.keys().Settle();
  const size_t loaded = store.keys().loaded();
  CHECK(store.Run("XADD s MAXLEN ~ 1000 2001 n 2001") == "2001-0");
  CHECK(store.keys().loaded() - loaded <= 3);
}

TEST_CASE("a large stream answers the same whether its pages are cached or not") {
  TestStore warm, cold;
  warm.keys().cache_bytes = SIZE_MAX;
  for (TestStore* store : {&warm, &cold}) {
    XFill(*store, 1, 1000);
    store->RunWords({"XADD", "s", "1001", "long", std::string(50'000, 'v')});
    for (int n = 0; n < 3; ++n) store->Run(fmt::format("XGROUP CREATE s g{} 0", n));
  }
  cold.keys().cache_bytes = 0;
  for (const char* line : {
           "XREADGROUP GROUP g1 a COUNT 600 STREAMS s >",
           "XREADGROUP GROUP g1 b STREAMS s >",
           "XREADGROUP GROUP g0 a STREAMS s >",
           "XDEL s 1 300 601 999",
           "XACK s g1 2 400 800 1000",
           "XCLAIM s g1 c 0 1 2 250 601 700 1001 FORCE",
           "XGROUP SETID s g1 550",
           "XREADGROUP GROUP g1 c COUNT 200 STREAMS s >",
           "XPENDING s g1 290 + 500",
           "XPENDING s g1 - + 500 c",
           "XTRIM s MINID ~ 350",
           "XAUTOCLAIM s g1 d 0 200 COUNT 300",
           "XREADGROUP GROUP g0 a STREAMS s 250",
           "XINFO CONSUMERS s g1",
           "XGROUP DELCONSUMER s g1 c",
           "XSETID s 1000",
           "XINFO STREAM s",
           "XINFO STREAM s FULL COUNT 0",
       }) {
    CAPTURE(line);
    CHECK(cold.Run(line) == warm.Run(line));
  }
}

TEST_CASE("a stream holds long values, and groups and consumers with long names") {
  TestStore store;
  const std::string value(100'000, 'v'), group(3000, 'g'), consumer(3000, 'c');
  const auto entry = [&](const char* id) { return Array({id, Array({"f", value + id})}); };
  for (const char* id : {"1-0", "2-0"}) store.RunWords({"XADD", "s", id, "f", value + id});
  for (const char* end : {"2", "1"}) store.RunWords({"XGROUP", "CREATE", "s", group + end, "0"});
  CHECK(store.RunWords({"XREADGROUP", "GROUP", group + "2", consumer, "STREAMS", "s", ">"}) ==
        XServed(Array({entry("1-0"), entry("2-0")})));
  CHECK(store.RunWords({"XCLAIM", "s", group + "2", consumer + "2", "0", "2"}) ==
        Array({entry("2-0")}));
  CHECK(store.RunWords({"XPENDING", "s", group + "2", "-", "+", "9"}) ==
        Array({Array({"1-0", consumer, 0, 1}), Array({"2-0", consumer + "2", 0, 2})}));
  CHECK(store.Run("XINFO GROUPS s") == Array({XGroupRow(group + "1", 0, 0, "0-0", kNil, 2),
                                              XGroupRow(group + "2", 2, 2, "2-0", 2, 0)}));
}

TEST_CASE("a group's read that is too large is refused and delivers nothing") {
  TestStore store;
  for (int n = 0; n < 8; ++n) store.RunWords({"XADD", "s", "*", "f", std::string(400'000, 'v')});
  store.Run("XGROUP CREATE s g 0");
  store.LimitMessages(1'000'000);
  CHECK(store.Run("XREADGROUP GROUP g c STREAMS s >") ==
        Error(TooLargeForMemory("reply", 1'000'000)));
  CHECK(store.Run("XINFO GROUPS s") == Array({XGroupRow("g", 0, 0, "0-0", kNil, 8)}));
}

}  // namespace
}  // namespace ridge::test_store
