#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <deque>

#include "node/keyspace/key_page.h"
#include "protocol/scan_cursor.h"

namespace ridge {

// Remembers where scans stopped inside large slots. Only the newest places are kept: a cursor whose
// handle is gone restarts its slot, which repeats keys but skips none.
class ScanHandles {
 public:
  static constexpr size_t kMaxHandles = 1024;

  ScanCursor Save(int database, KeyPosition position);
  KeyPosition Find(int database, ScanCursor cursor) const;

 private:
  struct Place {
    int database;
    KeyPosition position;
  };

  absl::flat_hash_map<uint64_t, Place> places_;
  std::deque<uint64_t> by_age_;
  uint64_t last_handle_ = 0;
};

}  // namespace ridge
