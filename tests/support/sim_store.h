#pragma once

#include <memory>
#include <string>

#include "base/file_system.h"
#include "node/store/store.h"

namespace ridge {

class SimStoreEvents {
 public:
  virtual ~SimStoreEvents() = default;
  virtual void Committed() = 0;
  virtual void Adopted(CopyId copy) = 0;
  // One process has opened the same store again.
  virtual void Reopened() = 0;
};

// Stores that are sorted maps in memory. Each change rewrites one file in `directory`, so they go
// through crashes and old backups with their disk. For one thread and little data. `events` may be
// null.
std::unique_ptr<StoreFactory> MakeSimStores(FileSystem& files, std::string directory,
                                            SimStoreEvents* events);

enum class StoreDamage {
  kNone,
  kInRecords,  // Reads of keys fail, and so do changes, Verify and the import of its checkpoints.
  kFatal,      // The same, and it does not open.
};

// Durably, whether the store is open or not. It lasts until the store is replaced.
void DamageSimStore(FileSystem& files, const std::string& directory, CopyId copy,
                    StoreDamage damage);
StoreDamage DamageOfSimStore(FileSystem& files, const std::string& directory, CopyId copy);

}  // namespace ridge
