#include "node/store/rocks_directory.h"

#include <fmt/core.h>
#include <rocksdb/env.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <system_error>

namespace ridge {
namespace {

constexpr std::string_view kSealPrefix = "SEAL-";
constexpr std::string_view kDraftSuffix = ".tmp";

Seal ParseSeal(std::string_view name) {
  Seal seal;
  const char* rest = std::from_chars(&name[kSealPrefix.size()], name.end(), seal.sequence).ptr;
  if (rest != name.end()) std::from_chars(rest + 1, name.end(), seal.freed_bytes);
  return seal;
}

}  // namespace

absl::Status RocksDirectory::Check(const rocksdb::Status& status) const {
  if (status.ok()) return absl::OkStatus();
  const std::string text = status.ToString();
  if (status.IsCorruption() || status.IsPathNotFound()) return Damaged(text);
  if (status.IsNoSpace() || text.ends_with(std::generic_category().message(EDQUOT))) {
    return Failure(absl::StatusCode::kResourceExhausted, text + "; make room on its disk");
  }
  if (status.IsShutdownInProgress()) return Failure(absl::StatusCode::kCancelled, "it is closing");
  return Failure(absl::StatusCode::kInternal, text);
}

absl::Status RocksDirectory::Damaged(const std::string& how) const {
  return absl::DataLossError(
      fmt::format("store {} is damaged: {}; restore the data directory from a backup", path_, how));
}

absl::Status RocksDirectory::Failure(absl::StatusCode code, const std::string& why) const {
  return {code, fmt::format("store {}: {}", path_, why)};
}

absl::StatusOr<bool> RocksDirectory::FindSeal() {
  std::vector<std::string> names;
  const rocksdb::Status listed = env_.GetChildren(path_, &names);
  if (!listed.IsNotFound()) RIDGE_RETURN_IF_ERROR(Check(listed));
  bool found = false;
  for (const std::string& name : names) {
    if (name.size() <= kSealPrefix.size() || !name.starts_with(kSealPrefix)) continue;
    found = true;
    if (const Seal seal = ParseSeal(name); seal.sequence >= seal_.sequence) seal_ = seal;
  }
  const auto is_table = [](const std::string& name) { return name.ends_with(".sst"); };
  if (!found && std::ranges::any_of(names, is_table))
    return Damaged("it has rows but no SEAL file");
  return found;
}

absl::Status RocksDirectory::CreateSeal() {
  RIDGE_RETURN_IF_ERROR(SyncDirectory(parent_));
  RIDGE_RETURN_IF_ERROR(Check(rocksdb::WriteStringToFile(&env_, "", PathOf(seal_))));
  return Sync();
}

absl::Status RocksDirectory::MoveSeal(const Seal& seal) {
  RIDGE_RETURN_IF_ERROR(Check(env_.RenameFile(PathOf(seal_), PathOf(seal))));
  seal_ = seal;
  return Sync();
}

std::string RocksDirectory::NewDraftPath() {
  return fmt::format("{}/draft-{}{}", path_, ++drafts_, kDraftSuffix);
}

absl::Status RocksDirectory::RemoveDrafts() const { return RemoveEndingIn(kDraftSuffix); }

absl::Status RocksDirectory::Clear() const {
  RIDGE_RETURN_IF_ERROR(Check(env_.CreateDirIfMissing(path_)));
  return RemoveEndingIn("");
}

absl::Status RocksDirectory::RemoveEndingIn(std::string_view suffix) const {
  std::vector<std::string> names;
  RIDGE_RETURN_IF_ERROR(Check(env_.GetChildren(path_, &names)));
  for (const std::string& name : names) {
    if (name.ends_with(suffix)) RIDGE_RETURN_IF_ERROR(Check(env_.DeleteFile(path_ + "/" + name)));
  }
  return absl::OkStatus();
}

absl::Status RocksDirectory::SyncManifest() const {
  std::string name;
  RIDGE_RETURN_IF_ERROR(Check(rocksdb::ReadFileToString(&env_, path_ + "/CURRENT", &name)));
  std::unique_ptr<rocksdb::WritableFile> manifest;
  RIDGE_RETURN_IF_ERROR(
      Check(env_.ReopenWritableFile(path_ + "/" + name.substr(0, name.find('\n')), &manifest, {})));
  RIDGE_RETURN_IF_ERROR(Check(manifest->Sync()));
  return Sync();
}

uint64_t RocksDirectory::FreeBytes() const {
  uint64_t bytes = 0;
  return env_.GetFreeSpace(path_, &bytes).ok() ? bytes : 0;
}

absl::Status RocksDirectory::SyncDirectory(const std::string& path) const {
  std::unique_ptr<rocksdb::Directory> directory;
  RIDGE_RETURN_IF_ERROR(Check(env_.NewDirectory(path, &directory)));
  return Check(directory->Fsync());
}

std::string RocksDirectory::PathOf(const Seal& seal) const {
  return fmt::format("{}/{}{}-{}", path_, kSealPrefix, seal.sequence, seal.freed_bytes);
}

}  // namespace ridge
