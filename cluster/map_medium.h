#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "cluster/map_store.h"

namespace ridge {

// What differs between map stores: a place for a text whose versions count from 1. Version 0 is
// its absence. Threads and failures are as for MapStore.
class MapMedium {
 public:
  // Picks out one text, even among those that have had the same version in a place that was wiped
  // or restored: the first line of a map has its checksum.
  struct Mark {
    uint64_t version = 0;
    std::string first_line;  // With its newline. If empty, any will do.
  };

  struct Stored {
    uint64_t version = 0;
    std::string text;
    std::string name;  // For errors.
  };

  virtual ~MapMedium() = default;

  // The newest text, which is durable, unless that is `known`.
  virtual absl::StatusOr<std::optional<Stored>> FetchUnless(const Mark& known) = 0;
  // Durably makes `text` the next version if the newest is `last`. Returns whether it was.
  virtual absl::StatusOr<bool> Replace(const Mark& last, std::string_view text) = 0;
  virtual std::unique_ptr<Subscription> Watch(Task on_change) = 0;
  virtual std::string url() const = 0;
};

// With its newline. Empty if `text` has none.
inline std::string_view FirstLineOf(std::string_view text) {
  return text.substr(0, text.find('\n') + 1);
}

std::unique_ptr<MapStore> MakeMapStore(std::unique_ptr<MapMedium> medium);

}  // namespace ridge
