#pragma once

// FakeDisk's model of what is durable. Not thread-safe.

#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "tests/support/fake_disk.h"

namespace ridge {

// The bytes of a file. Copies share the pages that neither has changed.
class FileImage {
 public:
  uint64_t size() const { return size_; }
  std::string Read(uint64_t offset, uint64_t size) const;
  // A gap before `offset` reads as zeros.
  void Write(uint64_t offset, std::string_view bytes);

 private:
  std::vector<std::shared_ptr<const std::string>> pages_;  // What one lacks is zeros.
  uint64_t size_ = 0;
};

// A file or a directory, both as programs see it and as of its last sync.
struct FakeInode {
  using Names = std::map<std::string, std::shared_ptr<FakeInode>>;

  void Write(uint64_t offset, std::string_view data);
  void Truncate();
  // One atomic change of a directory. Null removes a name.
  void ChangeNames(const Names& change);
  void Sync();
  // With all that lies under it.
  uint64_t UsedBytes() const;

  bool is_directory = false;

  FileImage bytes;
  FileImage synced_bytes;
  std::set<uint64_t> overwritten_sectors;
  bool truncated = false;

  Names names;
  Names synced_names;
  std::vector<Names> unsynced_changes;
};

// A separate tree that holds what a crash leaves of the one under `root`.
std::shared_ptr<FakeInode> TreeAfterCrash(const FakeInode& root, Loss loss, uint64_t seed);

}  // namespace ridge
