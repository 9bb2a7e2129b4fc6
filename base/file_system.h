#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"

namespace ridge {

// The alignment of direct writes, and the most that a power cut can tear at once.
inline constexpr size_t kBlockBytes = 4096;

// An open file, used by one thread at a time. Nothing written is durable before Sync.
class File {
 public:
  virtual ~File() = default;
  virtual absl::Status Write(uint64_t offset, std::string_view bytes) = 0;
  virtual absl::Status Sync() = 0;
};

// The disk. Thread-safe. A name that was created, changed or removed is durable only after
// SyncDirectory on its parent. Errors name the path, and a missing one is NotFound. What it
// creates is private to the owner.
class FileSystem {
 public:
  enum class Access {
    kBuffered,
    // Bypasses the page cache where the disk allows. The offset, size and address of each write
    // are multiples of kBlockBytes.
    kDirect,
  };

  virtual ~FileSystem() = default;

  // Opens for writing. Creates a missing file, and keeps the contents of an existing one.
  virtual absl::StatusOr<std::unique_ptr<File>> Open(const std::string& path, Access access) = 0;
  virtual absl::StatusOr<std::string> Read(const std::string& path) = 0;
  // The names in a directory, in no order.
  virtual absl::StatusOr<std::vector<std::string>> List(const std::string& directory) = 0;
  // Replaces `to` if it exists.
  virtual absl::Status Rename(const std::string& from, const std::string& to) = 0;
  // Gives `from` a second name, or fails with AlreadyExists.
  virtual absl::Status Link(const std::string& from, const std::string& to) = 0;
  virtual absl::Status Remove(const std::string& path) = 0;
  // Durably creates a directory and its missing parents.
  virtual absl::Status CreateDirectories(const std::string& path) = 0;
  virtual absl::Status SyncDirectory(const std::string& path) = 0;
};

FileSystem& SystemFiles();

// Durably gives `path` these contents. A crash leaves the old or the new ones, and perhaps a file
// named `path` + ".tmp".
absl::Status ReplaceFile(FileSystem& files, const std::string& path, std::string_view contents);

}  // namespace ridge
