#include "base/file_system.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <system_error>

#include "base/descriptor.h"

namespace ridge {
namespace {

absl::Status Failure(std::string_view action, std::string_view path, int error = errno) {
  return {absl::ErrnoToStatusCode(error),
          fmt::format("cannot {} {}: {}", action, path, std::generic_category().message(error))};
}

template <typename Call>
auto Uninterrupted(Call call) {
  auto result = call();
  while (result < 0 && errno == EINTR) result = call();
  return result;
}

std::string ParentOf(const std::filesystem::path& path) {
  return path.has_parent_path() ? path.parent_path().string() : ".";
}

class PosixFile final : public File {
 public:
  static absl::StatusOr<std::unique_ptr<PosixFile>> Open(const std::string& path, int flags) {
    const int fd = Uninterrupted([&] { return open(path.c_str(), flags | O_CLOEXEC, 0600); });
    if (fd < 0) return Failure("open", path);
    return std::make_unique<PosixFile>(Descriptor(fd), path);
  }

  PosixFile(Descriptor descriptor, std::string path)
      : descriptor_(std::move(descriptor)), path_(std::move(path)) {}

  int fd() const { return descriptor_.get(); }

  absl::Status Write(uint64_t offset, std::string_view bytes) override {
    while (!bytes.empty()) {
      const ssize_t written =
          Uninterrupted([&] { return pwrite(fd(), bytes.data(), bytes.size(), offset); });
      if (written < 0) return Failure("write", path_);
      bytes.remove_prefix(written);
      offset += written;
    }
    return absl::OkStatus();
  }

  absl::Status Sync() override {
    if (Uninterrupted([&] { return fdatasync(fd()); }) < 0) return Failure("sync", path_);
    return absl::OkStatus();
  }

  absl::Status Truncate() override {
    if (Uninterrupted([&] { return ftruncate(fd(), 0); }) < 0) return Failure("truncate", path_);
    return absl::OkStatus();
  }

  absl::StatusOr<uint64_t> Size() override {
    struct stat facts = {};
    if (fstat(fd(), &facts) < 0) return Failure("read", path_);
    if (S_ISDIR(facts.st_mode)) return Failure("read", path_, EISDIR);
    return facts.st_size;
  }

  absl::Status Read(uint64_t offset, std::span<char> out) override {
    while (!out.empty()) {
      const ssize_t got =
          Uninterrupted([&] { return pread(fd(), out.data(), out.size(), offset); });
      if (got <= 0) return Failure("read", path_, got == 0 ? ENODATA : errno);
      out = out.subspan(got);
      offset += got;
    }
    return absl::OkStatus();
  }

 private:
  const Descriptor descriptor_;
  const std::string path_;
};

class PosixFileSystem final : public FileSystem {
 public:
  absl::StatusOr<std::unique_ptr<File>> Open(const std::string& path, Access access) override {
    const int flags = access == Access::kReadOnly ? O_RDONLY : O_RDWR | O_CREAT;
    RIDGE_ASSIGN_OR_RETURN(auto file, PosixFile::Open(path, flags));
    // A disk that refuses stays buffered, which is slower but as safe.
    if (access == Access::kDirect) fcntl(file->fd(), F_SETFL, O_DIRECT);
    return file;
  }

  absl::StatusOr<std::vector<std::string>> List(const std::string& directory) override {
    std::vector<std::string> names;
    std::error_code error;
    for (std::filesystem::directory_iterator entry(directory, error), end; !error && entry != end;
         entry.increment(error)) {
      names.push_back(entry->path().filename());
    }
    if (error) return Failure("list", directory, error.value());
    return names;
  }

  absl::Status Rename(const std::string& from, const std::string& to) override {
    const std::string action = fmt::format("rename {} to", from);
    return rename(from.c_str(), to.c_str()) < 0 ? Failure(action, to) : absl::OkStatus();
  }

  absl::Status Link(const std::string& from, const std::string& to) override {
    const std::string action = fmt::format("link {} to", from);
    return link(from.c_str(), to.c_str()) < 0 ? Failure(action, to) : absl::OkStatus();
  }

  absl::Status Remove(const std::string& path) override {
    return std::remove(path.c_str()) < 0 ? Failure("remove", path) : absl::OkStatus();
  }

  absl::Status CreateDirectories(const std::string& path) override {
    std::filesystem::path prefix;
    for (const std::filesystem::path& part : std::filesystem::path(path)) {
      prefix /= part;
      const bool created = mkdir(prefix.c_str(), 0700) == 0;
      if (!created && errno != EEXIST) return Failure("create directory", prefix.native());
      // One that exists may come from a process that died before this sync. It may as well lie in
      // a parent that is unreadable or cannot be synced, and then it is not of our making.
      const absl::Status synced = SyncDirectory(ParentOf(prefix));
      const bool foreign = absl::IsPermissionDenied(synced) || absl::IsInvalidArgument(synced);
      if (created || !foreign) RIDGE_RETURN_IF_ERROR(synced);
    }
    return PosixFile::Open(path, O_RDONLY | O_DIRECTORY).status();
  }

  absl::Status SyncDirectory(const std::string& path) override {
    RIDGE_ASSIGN_OR_RETURN(const auto directory, PosixFile::Open(path, O_RDONLY | O_DIRECTORY));
    if (Uninterrupted([&] { return fsync(directory->fd()); }) < 0) return Failure("sync", path);
    return absl::OkStatus();
  }

  absl::StatusOr<DiskSpace> Space(const std::string& path) override {
    struct statvfs facts = {};
    if (Uninterrupted([&] { return statvfs(path.c_str(), &facts); }) < 0) {
      return Failure("measure the disk of", path);
    }
    return DiskSpace{facts.f_bavail * facts.f_frsize, facts.f_blocks * facts.f_frsize};
  }
};

}  // namespace

absl::StatusOr<std::string> FileSystem::Read(const std::string& path) {
  RIDGE_ASSIGN_OR_RETURN(const auto file, Open(path, Access::kReadOnly));
  RIDGE_ASSIGN_OR_RETURN(const uint64_t size, file->Size());
  std::string contents(size, '\0');
  RIDGE_RETURN_IF_ERROR(file->Read(0, contents));
  return contents;
}

FileSystem& SystemFiles() {
  static PosixFileSystem files;
  return files;
}

absl::Status ReplaceFile(FileSystem& files, const std::string& path, std::string_view contents) {
  const std::string temporary = path + ".tmp";
  // Open keeps what a crash left there, which may be longer than `contents`.
  const absl::Status removed = files.Remove(temporary);
  if (!absl::IsNotFound(removed)) RIDGE_RETURN_IF_ERROR(removed);
  RIDGE_ASSIGN_OR_RETURN(const auto file, files.Open(temporary, FileSystem::Access::kBuffered));
  absl::Status status = file->Write(0, contents);
  if (status.ok()) status = file->Sync();
  if (status.ok()) status = files.Rename(temporary, path);
  if (status.ok()) return files.SyncDirectory(ParentOf(path));
  files.Remove(temporary).IgnoreError();  // It may hold the disk's last room.
  return status;
}

}  // namespace ridge
