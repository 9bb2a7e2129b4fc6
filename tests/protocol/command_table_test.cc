#include "protocol/command_table.h"

#include <catch2/catch.hpp>
#include <string>
#include <vector>

#include "protocol/reply_writer.h"
#include "protocol/text.h"

namespace ridge {
namespace {

using Words = std::vector<std::string_view>;

// The name of the row, or the error reply.
std::string Resolve(const Words& args) {
  Buffer out;
  ReplyWriter reply(out, Resp::kV2);
  const CommandSpec* spec = ResolveCommand(args, reply);
  CHECK(out.empty() == (spec != nullptr));
  return std::string(spec != nullptr ? spec->name : out.view());
}

Words KeysOf(const Words& args) {
  const KeyPositions positions = FindCommand(args[0])->KeysIn(args);
  Words keys;
  positions.ForEach([&](size_t at) { keys.push_back(args.at(at)); });
  CHECK(keys.size() == positions.count());
  return keys;
}

TEST_CASE("every row is found by its name in any letter case, and by its id") {
  for (const CommandSpec& spec : CommandTable()) {
    CAPTURE(spec.name);
    CHECK(FindCommand(spec.name) == &spec);
    CHECK(FindCommand(Uppercase(spec.name)) == &spec);
    CHECK(&CommandTable()[spec.id()] == &spec);
    CHECK((spec.keys.first != 0) == (spec.route == Route::kKeys));
  }
}

TEST_CASE("a name that is nearly a command's finds nothing") {
  for (const char* name : {"", "ge", "gett", "iXcr", "client\\id"}) {
    CHECK(FindCommand(name) == nullptr);
  }
}

TEST_CASE("a container resolves to its sub-command") {
  CHECK(Resolve({"Client", "SETNAME", "x"}) == "client|setname");
  CHECK(Resolve({"COMMAND"}) == "command");
  CHECK(Resolve({"client", "fOo"}) == "-ERR unknown subcommand 'fOo'. Try CLIENT HELP.\r\n");
}

TEST_CASE("a wrong number of words names the row that wanted others") {
  CHECK(Resolve({"SET", "k", "v", "NX"}) == "set");
  CHECK(Resolve({"SET", "k"}) == "-ERR wrong number of arguments for 'set' command\r\n");
  CHECK(Resolve({"CLIENT"}) == "-ERR wrong number of arguments for 'client' command\r\n");
  CHECK(Resolve({"CLIENT", "ID", "x"}) ==
        "-ERR wrong number of arguments for 'client|id' command\r\n");
}

TEST_CASE("a client cannot name an internal row or a sub-command's row") {
  CHECK(Resolve({"shard.count"}).starts_with("-ERR unknown command 'shard.count'"));
  CHECK(Resolve({"client|id"}).starts_with("-ERR unknown command 'client|id'"));
}

TEST_CASE("an unknown command is repeated on one line of bounded length") {
  const std::string start = "-ERR unknown command 'foo', with args beginning with: ";
  CHECK(Resolve({"foo", "a", "b\r\nc"}) == start + "'a' 'b  c' \r\n");
  const std::string word(1000, 'w');
  CHECK(Resolve({"foo", word, word}) == start + "'" + word.substr(0, 128) + "' \r\n");
}

TEST_CASE("a row says which words are keys") {
  CHECK(KeysOf({"ping"}).empty());
  CHECK(KeysOf({"set", "a", "1", "nx"}) == Words{"a"});
  CHECK(KeysOf({"del", "a", "b"}) == Words{"a", "b"});
  CHECK(KeysOf({"lmove", "a", "b", "left", "left"}) == Words{"a", "b"});
  CHECK(KeysOf({"bitop", "and", "d", "a"}) == Words{"d", "a"});
  CHECK(KeysOf({"mset", "a", "1", "b", "2"}) == Words{"a", "b"});
  CHECK(KeysOf({"msetex", "2", "a", "1", "b", "2", "ex", "5"}) == Words{"a", "b"});
}

TEST_CASE("a malformed command shows no keys") {
  CHECK(KeysOf({"mset", "a", "1", "b"}).empty());
  for (const char* count : {"2", "0", "-1", "x", "9223372036854775807"}) {
    CHECK(KeysOf({"msetex", count, "a", "1", "b"}).empty());
  }
}

TEST_CASE("counted keys follow their number, and a destination precedes it") {
  CHECK(KeysOf({"lmpop", "2", "a", "b", "left"}) == Words{"a", "b"});
  CHECK(KeysOf({"zunionstore", "d", "2", "a", "b", "weights", "1", "2"}) == Words{"d", "a", "b"});
  CHECK(KeysOf({"sintercard", "3", "a", "b"}).empty());
  CHECK(KeysOf({"zunionstore", "d", "0", "a"}).empty());
}

TEST_CASE("the keys of streams are the first half of what follows STREAMS") {
  CHECK(KeysOf({"xread", "COUNT", "1", "STREAMS", "a", "b", "0", "0"}) == Words{"a", "b"});
  CHECK(KeysOf({"xreadgroup", "group", "streams", "streams", "noack", "streams", "streams", ">"}) ==
        Words{"streams"});
  CHECK(KeysOf({"xread", "streams", "a", "b", "0"}).empty());
  CHECK(KeysOf({"xread", "count", "1", "a", "0"}).empty());
}

TEST_CASE("the last STORE of a SORT names a key, unless it is the word of another option") {
  CHECK(KeysOf({"sort", "k", "limit", "0", "1", "STORE", "d", "store", "e"}) == Words{"k", "e"});
  CHECK(KeysOf({"sort", "k", "by", "store", "get", "store", "alpha"}) == Words{"k"});
  CHECK(KeysOf({"sort", "store", "desc", "store"}) == Words{"store"});
  CHECK(KeysOf({"sort_ro", "k", "store", "d"}) == Words{"k"});
}

TEST_CASE("the last STORE or STOREDIST after a radius names a key") {
  CHECK(KeysOf({"georadius", "k", "0", "0", "1", "m", "store", "d", "storedist", "e"}) ==
        Words{"k", "e"});
  CHECK(KeysOf({"georadiusbymember", "k", "m", "1", "km", "store", "d"}) == Words{"k", "d"});
  CHECK(KeysOf({"georadiusbymember", "k", "store", "1", "km", "asc"}) == Words{"k"});
}

}  // namespace
}  // namespace ridge
