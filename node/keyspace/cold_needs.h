#pragma once

// What passes between an attempt that finds something cold and whoever loads it.

#include <optional>
#include <string>
#include <vector>

#include "node/keyspace/key_page.h"

namespace ridge {

struct ColdKey {
  int database = 0;
  bool is_page = false;
  std::string name;
};

struct ColdNeeds {
  std::vector<ColdKey> keys;
  std::optional<PageRequest> page;
  // Of a retry: the hashes of all that it opened, and the size of what it found.
  std::vector<uint64_t> opened;
  size_t found_bytes = 0;

  bool empty() const { return keys.empty() && !page; }
};

// Counts the events after which what was read from a store may be out of date: each drops records,
// or lets them be evicted, and they were what hid the store's older rows.
struct StoreView {
  uint64_t thaws = 0;
  uint64_t flushes = 0;

  bool operator==(const StoreView&) const = default;
};

// A key or page as the store holds it.
struct StoredKey {
  ColdKey key;
  ValueType type = ValueType::kNone;
  UnixMs deadline = kNoDeadline;
  std::string bytes;
};

// A page of a scan that the store gave for an earlier attempt at the same command.
struct LoadedPage {
  PageRequest request;
  StoreView view;  // From before the store was read.
  KeyPage page;
};

}  // namespace ridge
