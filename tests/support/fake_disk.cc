#include "tests/support/fake_disk.h"

#include <rocksdb/env.h>

#include <cerrno>
#include <filesystem>

#include "base/logging.h"
#include "tests/support/fake_disk_env.h"
#include "tests/support/fake_disk_inode.h"

namespace ridge {
namespace {

constexpr uint64_t kVastBytes = uint64_t{1} << 40;

absl::Status Failure(int error, const std::string& path) {
  return {absl::ErrnoToStatusCode(error),
          "cannot use " + path + ": " + std::generic_category().message(error)};
}

std::vector<std::string> PartsOf(std::string_view path) {
  std::vector<std::string> parts;
  parts.reserve(4);
  while (!path.empty()) {
    const std::string_view part = path.substr(0, path.find('/'));
    path.remove_prefix(std::min(part.size() + 1, path.size()));
    if (part == ".." && !parts.empty()) parts.pop_back();
    if (!part.empty() && part != "." && part != "..") parts.emplace_back(part);
  }
  return parts;
}

std::shared_ptr<FakeInode> NewDirectory() {
  return std::make_shared<FakeInode>(FakeInode{.is_directory = true});
}

}  // namespace

// A name in a directory that exists.
struct FakeDisk::Place {
  std::shared_ptr<FakeInode> parent;  // Null for the root.
  std::string name;
  std::shared_ptr<FakeInode> inode;  // Null if the name is free.
};

class FakeDisk::OpenFile final : public Handle {
 public:
  OpenFile(FakeDisk& disk, std::shared_ptr<FakeInode> inode, std::string path, Access access)
      : disk_(disk), inode_(std::move(inode)), path_(std::move(path)), access_(access) {}

  absl::Status Write(uint64_t offset, std::string_view bytes) override {
    const std::lock_guard lock(disk_.mutex_);
    const uint64_t bits = offset | bytes.size() | reinterpret_cast<uintptr_t>(bytes.data());
    if (access_ == Access::kDirect && bits % kBlockBytes != 0) {
      return absl::InvalidArgumentError("misaligned direct write to " + path_);
    }
    RIDGE_RETURN_IF_ERROR(disk_.CheckWritable(path_));
    if (access_ == Access::kReadOnly) return Failure(EBADF, path_);
    const uint64_t limit = WholeBlocks(size()) + disk_.FreeBytes();
    const std::string_view fitting = bytes.substr(0, limit - std::min(limit, offset));
    inode_->Write(offset, fitting);
    return fitting.size() < bytes.size() ? Failure(ENOSPC, path_) : disk_.Step();
  }

  absl::Status Sync() override {
    const std::lock_guard lock(disk_.mutex_);
    return disk_.SyncInode(*inode_, path_);
  }

  std::string ReadAt(uint64_t offset, size_t size) const override {
    const std::lock_guard lock(disk_.mutex_);
    return inode_->bytes.Read(offset, size);
  }

  uint64_t size() const override {
    const std::lock_guard lock(disk_.mutex_);
    return inode_->bytes.size();
  }

  absl::StatusOr<uint64_t> Size() override { return size(); }

  absl::Status Read(uint64_t offset, std::span<char> out) override {
    const size_t got = ReadAt(offset, out.size()).copy(out.data(), out.size());
    return got == out.size() ? absl::OkStatus() : Failure(ENODATA, path_);
  }

  absl::Status Truncate() override {
    const std::lock_guard lock(disk_.mutex_);
    if (size() == 0) return absl::OkStatus();
    inode_->Truncate();
    return disk_.Step();
  }

 private:
  FakeDisk& disk_;
  const std::shared_ptr<FakeInode> inode_;
  const std::string path_;
  const Access access_;
};

FakeDisk::FakeDisk() : root_(NewDirectory()), env_(MakeFakeDiskEnv(*this)) {}

FakeDisk::~FakeDisk() = default;

uint64_t FakeDisk::steps() const {
  const std::lock_guard lock(mutex_);
  return steps_;
}

void FakeDisk::OnStep(std::function<void()> hook) {
  const std::lock_guard lock(mutex_);
  hook_ = std::move(hook);
}

std::unique_ptr<FakeDisk> FakeDisk::AfterPowerCut(Loss loss, uint64_t seed) const {
  const std::lock_guard lock(mutex_);
  auto disk = std::make_unique<FakeDisk>();
  disk->root_ = TreeAfterCrash(*root_, loss, seed);
  disk->capacity_ = capacity_;
  return disk;
}

void FakeDisk::IgnoreSyncs(PathFilter filter) {
  const std::lock_guard lock(mutex_);
  ignores_sync_ = std::move(filter);
}

void FakeDisk::FailWrites(PathFilter filter) {
  const std::lock_guard lock(mutex_);
  fails_ = std::move(filter);
}

void FakeDisk::FailSyncs(PathFilter filter) {
  const std::lock_guard lock(mutex_);
  fails_sync_ = std::move(filter);
}

void FakeDisk::LeaveFree(uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  capacity_ = root_->UsedBytes() + bytes / kBlockBytes * kBlockBytes;
}

uint64_t FakeDisk::FreeBytes() const {
  return capacity_ ? *capacity_ - std::min(*capacity_, root_->UsedBytes()) : kVastBytes;
}

absl::StatusOr<DiskSpace> FakeDisk::Space(const std::string& path) {
  const std::lock_guard lock(mutex_);
  RIDGE_RETURN_IF_ERROR(LocateExisting(path).status());
  return DiskSpace{FreeBytes(), capacity_.value_or(kVastBytes)};
}

void FakeDisk::FlipByte(const std::string& path, uint64_t offset) {
  const std::lock_guard lock(mutex_);
  const absl::StatusOr<Place> place = LocateExisting(path);
  RIDGE_CHECK(place.ok() && offset < place->inode->bytes.size());
  for (FileImage* image : {&place->inode->bytes, &place->inode->synced_bytes}) {
    std::string byte = image->Read(offset, 1);
    for (char& bits : byte) bits = ~bits;
    image->Write(offset, byte);
  }
}

absl::StatusOr<std::unique_ptr<File>> FakeDisk::Open(const std::string& path, Access access) {
  return OpenHandle(path, /*create=*/access != Access::kReadOnly, access);
}

absl::StatusOr<std::unique_ptr<FakeDisk::Handle>> FakeDisk::OpenHandle(const std::string& path,
                                                                       bool create, Access access) {
  const std::lock_guard lock(mutex_);
  if (create) AddName(path, std::make_shared<FakeInode>()).IgnoreError();
  RIDGE_ASSIGN_OR_RETURN(const Place place, LocateExisting(path));
  if (place.inode->is_directory) return Failure(EISDIR, path);
  return std::make_unique<OpenFile>(*this, place.inode, path, access);
}

absl::StatusOr<std::vector<std::string>> FakeDisk::List(const std::string& directory) {
  const std::lock_guard lock(mutex_);
  RIDGE_ASSIGN_OR_RETURN(const Place place, LocateExisting(directory));
  if (!place.inode->is_directory) return Failure(ENOTDIR, directory);
  std::vector<std::string> names;
  // Backwards, to trip a caller that counts on sorted names.
  for (const auto& [name, inode] : place.inode->names) names.insert(names.begin(), name);
  return names;
}

absl::Status FakeDisk::Rename(const std::string& from, const std::string& to) {
  const std::lock_guard lock(mutex_);
  RIDGE_ASSIGN_OR_RETURN(const Place source, LocateExisting(from));
  RIDGE_ASSIGN_OR_RETURN(const Place target, Locate(to));
  if (source.inode == target.inode) return Step();
  if (target.inode && !target.inode->names.empty()) return Failure(ENOTEMPTY, to);
  if (source.parent == target.parent) {
    source.parent->ChangeNames({{source.name, nullptr}, {target.name, source.inode}});
  } else {
    source.parent->ChangeNames({{source.name, nullptr}});
    target.parent->ChangeNames({{target.name, source.inode}});
  }
  return Step();
}

absl::Status FakeDisk::Link(const std::string& from, const std::string& to) {
  const std::lock_guard lock(mutex_);
  RIDGE_ASSIGN_OR_RETURN(const Place source, LocateExisting(from));
  return source.inode->is_directory ? Failure(EPERM, from) : AddName(to, source.inode);
}

absl::Status FakeDisk::Remove(const std::string& path) {
  const std::lock_guard lock(mutex_);
  RIDGE_ASSIGN_OR_RETURN(const Place place, LocateExisting(path));
  if (!place.parent || !place.inode->names.empty()) return Failure(ENOTEMPTY, path);
  place.parent->ChangeNames({{place.name, nullptr}});
  return Step();
}

absl::Status FakeDisk::MakeDirectory(const std::string& path) {
  const std::lock_guard lock(mutex_);
  return AddName(path, NewDirectory());
}

absl::Status FakeDisk::CreateDirectories(const std::string& path) {
  std::filesystem::path prefix = path.starts_with('/') ? "/" : "";
  for (const std::string& part : PartsOf(path)) {
    const std::string parent = prefix.empty() ? "." : prefix.string();
    prefix /= part;
    const absl::Status made = MakeDirectory(prefix);
    if (!absl::IsAlreadyExists(made)) RIDGE_RETURN_IF_ERROR(made);
    RIDGE_RETURN_IF_ERROR(SyncDirectory(parent));
  }
  return List(path).status();
}

absl::Status FakeDisk::SyncDirectory(const std::string& path) {
  const std::lock_guard lock(mutex_);
  RIDGE_ASSIGN_OR_RETURN(const Place place, LocateExisting(path));
  return place.inode->is_directory ? SyncInode(*place.inode, path) : Failure(ENOTDIR, path);
}

absl::StatusOr<FakeDisk::Place> FakeDisk::Locate(const std::string& path) const {
  Place place{.inode = root_};
  for (const std::string& part : PartsOf(path)) {
    if (!place.inode) return Failure(ENOENT, path);
    if (!place.inode->is_directory) return Failure(ENOTDIR, path);
    const auto found = place.inode->names.find(part);
    place = {place.inode, part, found == place.inode->names.end() ? nullptr : found->second};
  }
  return place;
}

absl::StatusOr<FakeDisk::Place> FakeDisk::LocateExisting(const std::string& path) const {
  RIDGE_ASSIGN_OR_RETURN(Place place, Locate(path));
  if (!place.inode) return Failure(ENOENT, path);
  return place;
}

absl::Status FakeDisk::AddName(const std::string& path, std::shared_ptr<FakeInode> inode) {
  RIDGE_ASSIGN_OR_RETURN(const Place place, Locate(path));
  if (place.inode) return Failure(EEXIST, path);
  place.parent->ChangeNames({{place.name, std::move(inode)}});
  return Step();
}

absl::Status FakeDisk::CheckWritable(const std::string& path) const {
  return fails_ && fails_(path) ? Failure(EIO, path) : absl::OkStatus();
}

absl::Status FakeDisk::SyncInode(FakeInode& inode, const std::string& path) {
  RIDGE_RETURN_IF_ERROR(CheckWritable(path));
  if (fails_sync_ && fails_sync_(path)) return Failure(EIO, path);
  if (!ignores_sync_ || !ignores_sync_(path)) inode.Sync();
  return Step();
}

// Ends every mutating operation that succeeds.
absl::Status FakeDisk::Step() {
  ++steps_;
  if (hook_) hook_();
  return absl::OkStatus();
}

}  // namespace ridge
