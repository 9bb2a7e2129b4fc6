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
// What is left free for cuts and the log, at most.
constexpr uint64_t kSpareBytes = 64 << 20;

}  // namespace

std::optional<Seal> Seal::Named(std::string_view name) {
  if (name.size() <= kSealPrefix.size() || !name.starts_with(kSealPrefix)) return std::nullopt;
  Seal seal;
  const char* rest = std::from_chars(&name[kSealPrefix.size()], name.end(), seal.sequence).ptr;
  if (rest != name.end()) std::from_chars(rest + 1, name.end(), seal.freed_bytes);
  return seal;
}

std::string Seal::Name() const {
  return fmt::format("{}{}-{}", kSealPrefix, sequence, freed_bytes);
}

rocksdb::Status Seal::Check(uint64_t reached) const {
  if (reached >= sequence) return rocksdb::Status::OK();
  return rocksdb::Status::Corruption(
      fmt::format("its MANIFEST ends at change {} of {}", reached, sequence));
}

std::string RocksDirectory::PathOf(std::string_view name) const {
  return fmt::format("{}/{}", path_, name);
}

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
  return absl::DataLossError(fmt::format(
      "store {} is damaged: {}; unless a peer rebuilds it, restore it from a backup", path_, how));
}

absl::Status RocksDirectory::Failure(absl::StatusCode code, const std::string& why) const {
  return {code, fmt::format("store {}: {}", path_, why)};
}

absl::StatusOr<std::vector<std::string>> RocksDirectory::List() const {
  std::vector<std::string> names;
  const rocksdb::Status listed = env_.GetChildren(path_, &names);
  if (!listed.IsNotFound()) RIDGE_RETURN_IF_ERROR(Check(listed));
  return names;
}

absl::StatusOr<bool> RocksDirectory::FindSeal() {
  RIDGE_ASSIGN_OR_RETURN(const std::vector<std::string> names, List());
  bool found = false;
  for (const std::string& name : names) {
    const std::optional<Seal> seal = Seal::Named(name);
    found |= seal.has_value();
    if (seal && seal->sequence >= seal_.sequence) seal_ = *seal;
  }
  const auto is_table = [](const std::string& name) { return name.ends_with(".sst"); };
  if (!found && std::ranges::any_of(names, is_table))
    return Damaged("it has rows but no SEAL file");
  return found;
}

absl::Status RocksDirectory::CreateSeal() {
  RIDGE_RETURN_IF_ERROR(SyncParent());
  RIDGE_RETURN_IF_ERROR(Check(rocksdb::WriteStringToFile(&env_, "", PathOf(seal_.Name()))));
  return Sync();
}

absl::Status RocksDirectory::MoveSeal(const Seal& seal) {
  RIDGE_RETURN_IF_ERROR(Check(env_.RenameFile(PathOf(seal_.Name()), PathOf(seal.Name()))));
  seal_ = seal;
  return Sync();
}

absl::Status RocksDirectory::RemoveSeal() const {
  RIDGE_ASSIGN_OR_RETURN(const std::vector<std::string> names, List());
  for (const std::string& name : names) {
    if (Seal::Named(name)) RIDGE_RETURN_IF_ERROR(Check(env_.DeleteFile(PathOf(name))));
  }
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

absl::Status RocksDirectory::Erase() const {
  if (env_.FileExists(path_).IsNotFound()) return absl::OkStatus();
  RIDGE_RETURN_IF_ERROR(RemoveSeal());
  RIDGE_RETURN_IF_ERROR(RemoveEndingIn(""));
  return Check(env_.DeleteDir(path_));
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

uint64_t RocksDirectory::Room(uint64_t reserved_bytes) const {
  uint64_t free = 0;
  if (!env_.GetFreeSpace(path_, &free).ok()) return 0;
  free -= std::min(free, reserved_bytes);
  return free - std::min(free / 2, kSpareBytes);
}

absl::Status RocksDirectory::SyncDirectory(const std::string& path) const {
  std::unique_ptr<rocksdb::Directory> directory;
  RIDGE_RETURN_IF_ERROR(Check(env_.NewDirectory(path, &directory)));
  return Check(directory->Fsync());
}

}  // namespace ridge
