#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

namespace ridge {

// The hashes of the keys and pages that must stay in one shard's hot tier, and how often each is
// pinned. One may be pinned before it is there.
using PinCounts = absl::flat_hash_map<uint64_t, uint32_t>;

// Keeps what a command has used in the hot tier while the rest of what it needs is loaded, so that
// it finishes however small the cache is.
class Pins {
 public:
  Pins() = default;
  Pins(Pins&& other) noexcept {
    held_.swap(other.held_);
    owners_.swap(other.owners_);
  }
  ~Pins() {
    for (const auto& [counts, hash] : held_) {
      const auto pinned = counts->find(hash);
      if (--pinned->second > 0) continue;
      counts->erase(pinned);
      if (counts->empty()) counts->clear();  // Frees a table that one long string has grown.
    }
  }

  // `counts` outlives this, or lives as long as `owner`.
  void Add(PinCounts& counts, const std::vector<uint64_t>& hashes,
           std::shared_ptr<const void> owner = nullptr) {
    if (owners_.empty() || owners_.back() != owner) owners_.push_back(std::move(owner));
    for (const uint64_t hash : hashes) {
      ++counts[hash];
      held_.emplace_back(&counts, hash);
    }
  }

 private:
  std::vector<std::pair<PinCounts*, uint64_t>> held_;
  std::vector<std::shared_ptr<const void>> owners_;
};

}  // namespace ridge
