#pragma once

#include <fmt/core.h>

#include <string>
#include <vector>

#include "tests/support/sim_client.h"

namespace ridge {

// Random commands on keys of every type, in databases 0 and 1. Their replies depend only on the
// commands before them and on the wall clock.
class CollectionWorkload {
 public:
  explicit CollectionWorkload(SimCluster& cluster) : dice_(cluster.options().seed, Duration(0)) {
    for (int shard = 0; shard < cluster.options().plan.shards; ++shard) {
      tags_.push_back({cluster.KeyIn(shard, 0), cluster.KeyIn(shard, 1)});
    }
  }

  std::string Next() {
    if (dice_.OneIn(60)) return "SWAPDB 0 1";
    const Family& family = Pick(families_);
    const auto& tags = Pick(tags_);
    // Most go to one key, so that it grows.
    key_ = KeyOf(family, tags, dice_.OneIn(4) ? dice_.Below(kKeys) : 0);
    other_ = KeyOf(family, tags, dice_.Below(kKeys));
    if (dice_.OneIn(3)) return Expand(family.grow);
    return Expand(dice_.OneIn(4) ? Pick(for_any_type_) : Pick(family.changes));
  }

  // Commands that show all that there is.
  std::vector<std::string> Survey() {
    std::vector<std::string> commands;
    for (int database = 0; database < 2; ++database) {
      for (const Family& family : families_) {
        for (size_t at = 0; at < tags_.size() * kKeys; ++at) {
          key_ = KeyOf(family, tags_[at / kKeys], at % kKeys);
          commands.insert(commands.end(), {Expand(family.show), Expand("PEXPIRETIME $key")});
        }
      }
      commands.emplace_back("SWAPDB 0 1");
    }
    return commands;
  }

 private:
  // The first two share a slot, and the third only their shard.
  static constexpr size_t kKeys = 3;

  // In a pattern, the words after "..." are repeated.
  struct Family {
    std::string name, show, grow;
    std::vector<std::string> changes;
  };

  static std::string KeyOf(const Family& family, const std::vector<std::string>& tags, size_t at) {
    return fmt::format("{{{}}}{}{}", tags[at / 2], family.name, at);
  }

  template <typename T>
  const T& Pick(const std::vector<T>& choices) {
    return choices[dice_.Below(choices.size())];
  }

  std::string Expand(const std::string& pattern) {
    const size_t dots = pattern.find(" ... ");
    std::string command;
    for (const std::string& word : WordsOf(pattern.substr(0, dots))) command += " " + Fill(word);
    for (uint64_t left = dots == std::string::npos ? 0 : 1 + dice_.Below(50); left > 0; --left) {
      command += " " + Expand(pattern.substr(dots + 5));
    }
    return command.substr(1);
  }

  std::string Fill(const std::string& word) {
    if (word == "$key") return key_;
    if (word == "$other") return other_;
    if (word == "$small") return std::to_string(dice_.Below(40));
    if (word == "$large") return std::to_string(1 + dice_.Below(60'000));
    if (word != "$member" && word != "$value") return word;
    const uint64_t number = dice_.Below(200);
    const size_t padding = word == "$member" ? (number % 25 == 0 ? 600 : 60)
                           : number == 0     ? 2 * kPageBytes
                           : number < 30     ? 1100
                                             : number;
    return std::string(padding, 'x') + std::to_string(number);
  }

  const std::vector<std::string> for_any_type_ = {
      "DEL $key",           "RENAME $key $other", "COPY $key $other REPLACE",
      "MOVE $key 1",        "PERSIST $key",       "COPY $key $other DB 1 REPLACE",
      "PEXPIRE $key $large"};
  // A hash keeps one field, since its key may outlast its last field's deadline for a moment.
  const std::vector<Family> families_ = {
      {"hash",
       "HGETALL $key",
       "HSET $key kept 1 ... $member $value",
       {"HDEL $key ... $member", "HINCRBY $key count $small", "HMGET $key ... $member",
        "HPEXPIRE $key $large FIELDS 4 $member $member $member $member",
        "HPEXPIRE $key 900 FIELDS 4 $member $member $member $member", "HLEN $key"}},
      {"list",
       "LRANGE $key 0 -1",
       "RPUSH $key ... $value",
       {"LPUSH $key ... $value", "LPOP $key $small", "LTRIM $key $small -9", "LREM $key 0 $value",
        "LSET $key $small $value", "LMOVE $key $other LEFT RIGHT"}},
      {"set",
       "SMEMBERS $key",
       "SADD $key ... $member",
       {"SREM $key ... $member", "SMOVE $key $other $member", "SUNIONSTORE $other $key $other"}},
      {"sorted",
       "ZRANGE $key 0 -1 WITHSCORES",
       "ZADD $key ... $large $member",
       {"ZINCRBY $key $large $member", "ZREMRANGEBYSCORE $key $large $large", "ZPOPMIN $key $small",
        "ZRANK $key $member", "GEOADD $key ... $small $small $member",
        "ZUNIONSTORE $other 2 $key $other"}},
      {"stream",
       "XINFO STREAM $key FULL COUNT 0",
       "XADD $key * ... $member $member",
       {"XADD $key MAXLEN $small * $member $value", "XGROUP CREATE $key group 0 MKSTREAM",
        "XREADGROUP GROUP group $member COUNT 3 STREAMS $key >",
        "XAUTOCLAIM $key group $member 0 0", "XTRIM $key MAXLEN 2"}},
      {"string",
       "GET $key",
       "APPEND $key $value",
       {"SETRANGE $key $large $value", "SET $key $value", "SETBIT $key $large 1",
        "BITOP XOR $other $key $other"}},
      {"estimate", "GET $key", "PFADD $key ... $large", {"PFMERGE $other $key", "PFCOUNT $key"}},
  };

  SimScheduler dice_;
  std::vector<std::vector<std::string>> tags_;  // Two for each shard.
  std::string key_, other_;
};

}  // namespace ridge
