#include "node/store/rocks_files.h"

#include <utility>

#include "node/store/rocks_pins.h"
#include "node/store/rocks_tables.h"

namespace ridge {

class RocksFiles::Manifest final : public rocksdb::FSWritableFileOwnerWrapper {
 public:
  Manifest(std::unique_ptr<FSWritableFile> file, RocksFiles& files)
      : FSWritableFileOwnerWrapper(std::move(file)), files_(files) {}

  using FSWritableFileOwnerWrapper::Append;
  IOStatus Append(const rocksdb::Slice& bytes, Io io, Debug debug) override {
    return files_.StopDeletingUnless(target()->Append(bytes, io, debug));
  }
  IOStatus Sync(Io io, Debug debug) override {
    return files_.StopDeletingUnless(target()->Sync(io, debug));
  }

 private:
  RocksFiles& files_;
};

// A new MANIFEST takes over by a rename and a sync of the directory.
class RocksFiles::Directory final : public rocksdb::FSDirectoryWrapper {
 public:
  Directory(std::unique_ptr<FSDirectory> directory, RocksFiles& files)
      : FSDirectoryWrapper(std::move(directory)), files_(files) {}

  IOStatus FsyncWithDirOptions(Io io, Debug debug, const rocksdb::DirFsyncOptions& why) override {
    return files_.StopDeletingUnless(FSDirectoryWrapper::FsyncWithDirOptions(io, debug, why));
  }

 private:
  RocksFiles& files_;
};

void RocksFiles::HoldDeletions() {
  const std::lock_guard lock(mutex_);
  ++holds_;
}

void RocksFiles::ReleaseDeletions() {
  std::unique_lock lock(mutex_);
  if (--holds_ > 0) return;
  const std::set<std::string> held = std::exchange(held_, {});
  lock.unlock();
  for (const std::string& path : held) DeleteFile(path, {}, nullptr).PermitUncheckedError();
}

rocksdb::IOStatus RocksFiles::NewRandomAccessFile(
    Path path, const rocksdb::FileOptions& options,
    std::unique_ptr<rocksdb::FSRandomAccessFile>* file, Debug debug) {
  IOStatus status = target()->NewRandomAccessFile(path, options, file, debug);
  if (!status.ok() || !path.ends_with(".sst")) return status;
  uint64_t file_bytes = 0;
  TableMetadata metadata;
  status = target()->GetFileSize(path, {}, &file_bytes, debug);
  if (status.ok()) status = CheckTableTail(path, **file, file_bytes, metadata);
  if (status.ok()) *file = AdmitTable(std::move(*file), metadata, cache_, misfits_);
  return status;
}

rocksdb::IOStatus RocksFiles::NewWritableFile(Path path, const rocksdb::FileOptions& options,
                                              std::unique_ptr<rocksdb::FSWritableFile>* file,
                                              Debug debug) {
  IOStatus status = target()->NewWritableFile(path, options, file, debug);
  if (status.ok() && path.find("/MANIFEST-", path.rfind('/')) != std::string::npos) {
    *file = std::make_unique<Manifest>(std::move(*file), *this);
  }
  return status;
}

rocksdb::IOStatus RocksFiles::NewDirectory(Path path, Io io,
                                           std::unique_ptr<rocksdb::FSDirectory>* directory,
                                           Debug debug) {
  IOStatus status = target()->NewDirectory(path, io, directory, debug);
  if (status.ok()) *directory = std::make_unique<Directory>(std::move(*directory), *this);
  return status;
}

rocksdb::IOStatus RocksFiles::RenameFile(Path from, Path to, Io io, Debug debug) {
  IOStatus status = target()->RenameFile(from, to, io, debug);
  return to.ends_with("/CURRENT") ? StopDeletingUnless(status) : status;
}

rocksdb::IOStatus RocksFiles::DeleteFile(Path path, Io io, Debug debug) {
  if (stopped_) return IOStatus::OK();
  if (const std::lock_guard lock(mutex_); holds_ > 0) {
    held_.insert(path);
    return IOStatus::OK();
  }
  return pins_.Spare(path) ? IOStatus::OK() : target()->DeleteFile(path, io, debug);
}

rocksdb::IOStatus RocksFiles::StopDeletingUnless(IOStatus status) {
  if (!status.ok()) StopDeleting();
  return status;
}

}  // namespace ridge
