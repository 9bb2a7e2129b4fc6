#pragma once

#include <map>
#include <mutex>
#include <string>

namespace ridge {

// The tables that checkpoints still read, by path. Only these outlast a merge, so a long transfer
// costs the disk no more than the checkpoint's size. Thread-safe. Only node/store/ includes this.
class RocksPins {
 public:
  void Pin(const std::string& path) {
    const std::lock_guard lock(mutex_);
    ++tables_[path].pins;
  }

  // Returns whether the table's deletion is put off.
  bool Spare(const std::string& path) {
    const std::lock_guard lock(mutex_);
    const auto table = tables_.find(path);
    if (table != tables_.end()) table->second.spared = true;
    return table != tables_.end();
  }

  // Returns whether it is now for the caller to delete the table.
  bool Unpin(const std::string& path) {
    const std::lock_guard lock(mutex_);
    return --tables_.at(path).pins == 0 && tables_.extract(path).mapped().spared;
  }

 private:
  struct Table {
    int pins = 0;
    bool spared = false;
  };

  std::mutex mutex_;
  std::map<std::string, Table> tables_;
};

}  // namespace ridge
