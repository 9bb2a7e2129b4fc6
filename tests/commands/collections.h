#pragma once

// What the tests of hashes, lists, sets and sorted sets share.

#include <fmt/core.h>

#include <catch2/catch.hpp>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "protocol/reply_reader.h"
#include "tests/support/test_store.h"

namespace ridge::test_store::collection_test {

using Strings = std::vector<std::string>;
using Names = std::set<std::string>;

// They sort as their numbers do, and are long enough that a few dozen need several pages.
inline std::string Member(int number) { return fmt::format("{:06}{:.<94}", number, ""); }

inline Names MembersBelow(int end) {
  Names members;
  for (int number = 0; number < end; ++number) members.insert(Member(number));
  return members;
}

// `add` is HSET, RPUSH, SADD or ZADD. A member's value or score is its number.
inline void AddMembers(TestStore& store, const std::string& add, const std::string& key, int end,
                       int first = 0) {
  Strings words = {add, key};
  for (int number = first; number < end; ++number) {
    if (add == "ZADD") words.push_back(std::to_string(number));
    words.push_back(Member(number));
    if (add == "HSET") words.push_back(std::to_string(number));
  }
  REQUIRE_THAT(store.RunWords(words).resp, Catch::StartsWith(":"));
}

// The bulk strings of a reply, with its arrays flattened.
inline Strings StringsIn(const Answer& answer) {
  Strings strings;
  for (ReplyReader reader(answer.resp); !reader.rest().empty();) {
    if (reader.rest().starts_with('*')) {
      reader.Number();
    } else if (reader.rest().starts_with('$')) {
      strings.emplace_back(reader.Bulk());
    } else {
      FAIL(answer);
    }
  }
  return strings;
}

inline Names NamesIn(const Answer& answer) {
  const Strings strings = StringsIn(answer);
  return {strings.begin(), strings.end()};
}

// All that a key of any type holds.
inline Strings Whole(TestStore& store, const std::string& key) {
  const Answer type = store.RunWords({"TYPE", key});
  if (type == Simple("string")) return StringsIn(store.RunWords({"GET", key}));
  if (type == Simple("hash")) return StringsIn(store.RunWords({"HGETALL", key}));
  if (type == Simple("list")) return StringsIn(store.RunWords({"LRANGE", key, "0", "-1"}));
  if (type == Simple("set")) return StringsIn(store.RunWords({"SMEMBERS", key}));
  return StringsIn(store.RunWords({"ZRANGE", key, "0", "-1", "WITHSCORES"}));
}

inline void EvictAll(TestStore& store) {
  const size_t cache_bytes = std::exchange(store.keys().cache_bytes, 0);
  store.keys().Settle();
  store.keys().cache_bytes = cache_bytes;
  REQUIRE(store.keys().keyspace().usage().clean == 0);
}

}  // namespace ridge::test_store::collection_test
