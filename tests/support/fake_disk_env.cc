#include "tests/support/fake_disk_env.h"

#include <rocksdb/env.h>
#include <rocksdb/file_system.h>

namespace ridge {
namespace {

using rocksdb::FileOptions;
using rocksdb::IOStatus;
using rocksdb::Slice;
using Debug = rocksdb::IODebugContext*;
using Io = const rocksdb::IOOptions&;
using Path = const std::string&;

IOStatus ToRocks(const absl::Status& status) {
  if (status.ok()) return IOStatus::OK();
  if (absl::IsResourceExhausted(status)) return IOStatus::NoSpace(MessageOf(status));
  return absl::IsNotFound(status) ? IOStatus::PathNotFound(MessageOf(status))
                                  : IOStatus::IOError(MessageOf(status));
}

class RandomReader final : public rocksdb::FSRandomAccessFile {
 public:
  explicit RandomReader(std::unique_ptr<FakeDisk::Handle> file) : file_(std::move(file)) {}

  IOStatus Read(uint64_t offset, size_t size, Io, Slice* result, char* scratch,
                Debug) const override {
    *result = Slice(scratch, file_->ReadAt(offset, size).copy(scratch, size));
    return IOStatus::OK();
  }

 private:
  const std::unique_ptr<FakeDisk::Handle> file_;
};

class SequentialReader final : public rocksdb::FSSequentialFile {
 public:
  explicit SequentialReader(std::unique_ptr<FakeDisk::Handle> file) : reader_(std::move(file)) {}

  IOStatus Read(size_t size, Io io, Slice* result, char* scratch, Debug debug) override {
    IOStatus status = reader_.Read(offset_, size, io, result, scratch, debug);
    offset_ += result->size();
    return status;
  }

  IOStatus Skip(uint64_t size) override {
    offset_ += size;
    return IOStatus::OK();
  }

 private:
  const RandomReader reader_;
  uint64_t offset_ = 0;
};

class Appender final : public rocksdb::FSWritableFile {
 public:
  explicit Appender(std::unique_ptr<FakeDisk::Handle> file) : file_(std::move(file)) {}

  using FSWritableFile::Append;
  IOStatus Append(const Slice& bytes, Io, Debug) override {
    return ToRocks(file_->Write(file_->size(), bytes.ToStringView()));
  }
  IOStatus Sync(Io, Debug) override { return ToRocks(file_->Sync()); }
  IOStatus Flush(Io, Debug) override { return IOStatus::OK(); }
  IOStatus Close(Io, Debug) override { return IOStatus::OK(); }
  uint64_t GetFileSize(Io, Debug) override { return file_->size(); }

 private:
  const std::unique_ptr<FakeDisk::Handle> file_;
};

class Directory final : public rocksdb::FSDirectory {
 public:
  Directory(FakeDisk& disk, std::string path) : disk_(disk), path_(std::move(path)) {}

  IOStatus Fsync(Io, Debug) override { return ToRocks(disk_.SyncDirectory(path_)); }
  IOStatus Close(Io, Debug) override { return IOStatus::OK(); }

 private:
  FakeDisk& disk_;
  const std::string path_;
};

class RocksFiles final : public rocksdb::FileSystem {
 public:
  explicit RocksFiles(FakeDisk& disk) : disk_(disk) {}

  const char* Name() const override { return "FakeDisk"; }

  IOStatus NewSequentialFile(Path path, const FileOptions&,
                             std::unique_ptr<rocksdb::FSSequentialFile>* result, Debug) override {
    return OpenAs<SequentialReader>(path, /*create=*/false, *result);
  }

  IOStatus NewRandomAccessFile(Path path, const FileOptions&,
                               std::unique_ptr<rocksdb::FSRandomAccessFile>* result,
                               Debug) override {
    return OpenAs<RandomReader>(path, /*create=*/false, *result);
  }

  IOStatus NewWritableFile(Path path, const FileOptions&,
                           std::unique_ptr<rocksdb::FSWritableFile>* result, Debug) override {
    if (const auto old = disk_.OpenHandle(path, /*create=*/false); old.ok())
      (*old)->Truncate().IgnoreError();
    return OpenAs<Appender>(path, /*create=*/true, *result);
  }

  IOStatus ReopenWritableFile(Path path, const FileOptions&,
                              std::unique_ptr<rocksdb::FSWritableFile>* result, Debug) override {
    return OpenAs<Appender>(path, /*create=*/true, *result);
  }

  IOStatus NewDirectory(Path path, Io, std::unique_ptr<rocksdb::FSDirectory>* result,
                        Debug) override {
    *result = std::make_unique<Directory>(disk_, path);
    return ToRocks(disk_.List(path).status());
  }

  IOStatus FileExists(Path path, Io, Debug) override {
    const bool missing = absl::IsNotFound(disk_.OpenHandle(path, /*create=*/false).status());
    return missing ? IOStatus::NotFound() : IOStatus::OK();
  }

  IOStatus IsDirectory(Path path, Io io, bool* result, Debug debug) override {
    *result = disk_.List(path).ok();
    return FileExists(path, io, debug);
  }

  IOStatus GetChildren(Path path, Io, std::vector<std::string>* result, Debug) override {
    const auto names = disk_.List(path);
    if (!names.ok()) return IOStatus::NotFound();
    *result = *names;
    return IOStatus::OK();
  }

  IOStatus GetFileSize(Path path, Io, uint64_t* result, Debug) override {
    const auto file = disk_.OpenHandle(path, /*create=*/false);
    *result = file.ok() ? (*file)->size() : 0;
    return ToRocks(file.status());
  }

  IOStatus GetFreeSpace(Path path, Io, uint64_t* result, Debug) override {
    const absl::StatusOr<DiskSpace> space = disk_.Space(path);
    if (space.ok()) *result = space->free_bytes;
    return ToRocks(space.status());
  }

  IOStatus CreateDirIfMissing(Path path, Io io, Debug debug) override {
    return disk_.List(path).ok() ? IOStatus::OK() : CreateDir(path, io, debug);
  }

  IOStatus CreateDir(Path path, Io, Debug) override { return ToRocks(disk_.MakeDirectory(path)); }
  IOStatus DeleteDir(Path path, Io, Debug) override { return ToRocks(disk_.Remove(path)); }
  IOStatus DeleteFile(Path path, Io, Debug) override { return ToRocks(disk_.Remove(path)); }
  IOStatus LinkFile(Path from, Path to, Io, Debug) override {
    return ToRocks(disk_.Link(from, to));
  }
  IOStatus RenameFile(Path from, Path to, Io, Debug) override {
    return ToRocks(disk_.Rename(from, to));
  }

  // Locks keep other processes out, and none can reach this disk.
  IOStatus LockFile(Path, Io, rocksdb::FileLock** lock, Debug) override {
    *lock = nullptr;
    return IOStatus::OK();
  }
  IOStatus UnlockFile(rocksdb::FileLock*, Io, Debug) override { return IOStatus::OK(); }

  IOStatus GetAbsolutePath(Path path, Io, std::string* result, Debug) override {
    *result = path.starts_with('/') ? path : "/" + path;
    return IOStatus::OK();
  }

  IOStatus GetFileModificationTime(Path, Io, uint64_t*, Debug) override {
    return IOStatus::NotSupported();
  }
  IOStatus GetTestDirectory(Io, std::string*, Debug) override { return IOStatus::NotSupported(); }

 private:
  template <typename Adapter, typename Interface>
  IOStatus OpenAs(Path path, bool create, std::unique_ptr<Interface>& result) {
    auto file = disk_.OpenHandle(path, create);
    if (!file.ok()) return ToRocks(file.status());
    result = std::make_unique<Adapter>(*std::move(file));
    return IOStatus::OK();
  }

  FakeDisk& disk_;
};

}  // namespace

std::unique_ptr<rocksdb::Env> MakeFakeDiskEnv(FakeDisk& disk) {
  return rocksdb::NewCompositeEnv(std::make_shared<RocksFiles>(disk));
}

}  // namespace ridge
