#include "tests/difference/contents.h"

#include <string>
#include <utility>
#include <vector>

#include "tests/difference/taming.h"
#include "tests/difference/value.h"

namespace ridge::difference {
namespace {

Words AskForWords(Connection& connection, const Words& words) {
  const std::string reply = connection.Run(words);
  const std::vector<std::string_view> leaves = Value::Parse(reply).Leaves();
  return {leaves.begin(), leaves.end()};
}

// Gives each server the other's bytes, which must count the same there.
void Transplant(Comparison& comparison, const std::string& key, std::vector<Words>& reads) {
  const std::string copy = key + "-transplanted";
  const Words from_subject = AskForWords(comparison.subject(), {"GET", key});
  const Words from_peer = AskForWords(comparison.peer(), {"GET", key});
  comparison.peer().Run({"SET", copy, from_subject.empty() ? "" : from_subject.front()});
  comparison.subject().Run({"SET", copy, from_peer.front()});
  // With two keys the count comes from the registers, and with one it may be a cached one.
  reads.insert(reads.end(), {{"PFCOUNT", copy, copy}, {"PFCOUNT", copy}, {"PFCOUNT", key}});
}

void ReadKey(Comparison& comparison, const std::string& key, std::vector<Words>& reads) {
  const std::string type = AskForWords(comparison.peer(), {"TYPE", key}).front();
  reads.insert(reads.end(), {{"TYPE", key}, {"PEXPIRETIME", key}});
  if (type == "string" && IsHyperLogLogKey(key)) {
    Transplant(comparison, key, reads);
  } else if (type == "string") {
    reads.push_back({"GET", key});
  } else if (type == "list") {
    reads.insert(reads.end(), {{"LLEN", key}, {"LRANGE", key, "0", "-1"}});
  } else if (type == "set") {
    reads.insert(reads.end(), {{"SCARD", key}, {"SMEMBERS", key}});
  } else if (type == "zset") {
    // The scan reads by member, and the range by score.
    reads.insert(reads.end(), {{"ZCARD", key},
                               {"ZRANGE", key, "0", "-1", "WITHSCORES"},
                               {"ZSCAN", key, "0", "COUNT", "500"}});
  } else if (type == "stream") {
    reads.push_back({"XINFO", "STREAM", key, "FULL", "COUNT", "0"});
  } else if (type == "hash") {
    reads.insert(reads.end(), {{"HLEN", key}, {"HGETALL", key}});
    if (comparison.old_redis()) return;
    Words fields = AskForWords(comparison.peer(), {"HKEYS", key});
    fields.insert(fields.begin(), {"HPEXPIRETIME", key, "FIELDS", std::to_string(fields.size())});
    reads.push_back(std::move(fields));
  }
}

}  // namespace

std::optional<Difference> CompareContents(Comparison& comparison) {
  for (int database = 0; database < kEpisodeDatabases; ++database) {
    const Command listing[] = {Command({"SELECT", std::to_string(database)}),
                               Command({"KEYS", "*"}), Command(Words{"DBSIZE"})};
    if (std::optional<Difference> difference = comparison.Run(listing)) return difference;
    std::vector<Words> reads;
    for (const std::string& key : AskForWords(comparison.peer(), {"KEYS", "*"})) {
      ReadKey(comparison, key, reads);
    }
    const std::vector<Command> commands(reads.begin(), reads.end());
    if (std::optional<Difference> difference = comparison.Run(commands)) return difference;
  }
  return std::nullopt;
}

}  // namespace ridge::difference
