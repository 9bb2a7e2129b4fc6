#include "node/check/check_scores.h"

#include "base/hash.h"
#include "node/types/sorted_set.h"

namespace ridge {

void ScoreCheck::Add(const TreeEntry& entry, HashRest hash) {
  // What comes before the member in each index's keys.
  static const std::string by_member(SortedSet::NameKey(""));
  static const size_t by_score_bytes = std::string_view(SortedSet::ScoreKey(0, "")).size();

  if (entry.key.bytes.starts_with(by_member) && entry.value.size() == sizeof(double)) {
    const auto score = Decoder(entry.value.bytes).Fixed<double>();
    balance_ += Hash(SortedSet::ScoreKey(score, ""),
                     Hash(SortedSet::ScoreValue(score), hash(entry.key, by_member.size())));
  } else {
    balance_ -= Hash(entry.key.bytes.substr(0, by_score_bytes),
                     Hash(entry.value.bytes, hash(entry.key, by_score_bytes)));
  }
}

}  // namespace ridge
