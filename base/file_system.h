#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"

namespace ridge {

// The alignment of direct writes, and the most that a power cut can tear at once.
inline constexpr size_t kBlockBytes = 4096;

inline constexpr uint64_t WholeBlocks(uint64_t bytes) {
  return (bytes + kBlockBytes - 1) / kBlockBytes * kBlockBytes;
}

// An open file, used by one thread at a time. Nothing written is durable before Sync.
class File {
 public:
  virtual ~File() = default;
  virtual absl::Status Write(uint64_t offset, std::string_view bytes) = 0;
  virtual absl::Status Sync() = 0;
  // Makes the file empty.
  virtual absl::Status Truncate() = 0;
  virtual absl::StatusOr<uint64_t> Size() = 0;
  // Fills all of `out`, or fails.
  virtual absl::Status Read(uint64_t offset, std::span<char> out) = 0;
};

struct DiskSpace {
  uint64_t free_bytes = 0;
  uint64_t total_bytes = 0;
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
    kReadOnly,
  };

  virtual ~FileSystem() = default;

  // Keeps the contents of an existing file. Creates a missing one, unless it is only to be read.
  virtual absl::StatusOr<std::unique_ptr<File>> Open(const std::string& path, Access access) = 0;
  absl::StatusOr<std::string> Read(const std::string& path);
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
  // Of the disk that holds `path`. A write that finds no room is ResourceExhausted.
  virtual absl::StatusOr<DiskSpace> Space(const std::string& path) = 0;
};

FileSystem& SystemFiles();

// Durably gives `path` these contents. A crash leaves the old or the new ones, and perhaps a file
// named `path` + ".tmp".
absl::Status ReplaceFile(FileSystem& files, const std::string& path, std::string_view contents);

}  // namespace ridge
