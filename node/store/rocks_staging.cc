#include "node/store/rocks_staging.h"

#include <fmt/core.h>

#include <map>
#include <sstream>

#include "base/envelope.h"

namespace ridge {
namespace {

constexpr char kListName[] = "IMPORT";
constexpr std::string_view kKind = "ridge-import";
constexpr int kVersion = 1;

std::string LineOf(const CheckpointFile& file) {
  return fmt::format("{} {} {:016x}", file.name, file.bytes, file.fingerprint);
}

}  // namespace

absl::Status RocksStaging::CheckWritable() const {
  if (!shared_.settings.read_only) return absl::OkStatus();
  return store_.Failure(absl::StatusCode::kFailedPrecondition, "it is open only to be read");
}

// A list that is missing or damaged vouches for no file.
absl::StatusOr<std::set<std::string>> RocksStaging::ReadList() const {
  const std::string path = folder_.PathOf(kListName);
  std::string text;
  const rocksdb::Status read = rocksdb::ReadFileToString(&shared_.env, path, &text);
  if (!read.IsPathNotFound()) RIDGE_RETURN_IF_ERROR(folder_.Check(read));
  std::istringstream body{std::string(OpenEnvelope(kKind, kVersion, text, path).value_or(""))};
  std::set<std::string> lines;
  for (std::string line; std::getline(body, line);) lines.insert(line);
  return lines;
}

absl::Status RocksStaging::WriteList(std::span<const CheckpointFile> files) const {
  std::string body;
  for (const CheckpointFile& file : files) body += LineOf(file) + "\n";
  const std::string path = folder_.PathOf(kListName);
  RIDGE_RETURN_IF_ERROR(folder_.Check(rocksdb::WriteStringToFile(
      &shared_.env, WrapInEnvelope(kKind, kVersion, body), path + ".tmp", /*should_sync=*/true)));
  RIDGE_RETURN_IF_ERROR(folder_.Check(shared_.env.RenameFile(path + ".tmp", path)));
  return folder_.Sync();
}

absl::StatusOr<std::vector<uint64_t>> RocksStaging::Prepare(
    std::span<const CheckpointFile> files) const {
  RIDGE_RETURN_IF_ERROR(CheckWritable());
  RIDGE_RETURN_IF_ERROR(folder_.Check(shared_.env.CreateDirIfMissing(folder_.path())));
  RIDGE_RETURN_IF_ERROR(folder_.SyncParent());
  RIDGE_RETURN_IF_ERROR(folder_.RemoveSeal());
  RIDGE_ASSIGN_OR_RETURN(const std::set<std::string> listed, ReadList());
  std::map<std::string, size_t> unchanged;
  for (size_t at = 0; at < files.size(); ++at) {
    if (listed.contains(LineOf(files[at]))) unchanged[files[at].name] = at;
  }

  std::vector<uint64_t> staged(files.size());
  RIDGE_ASSIGN_OR_RETURN(const std::vector<std::string> names, folder_.List());
  for (const std::string& name : names) {
    if (name == kListName) continue;
    const std::string path = folder_.PathOf(name);
    uint64_t bytes = 0;
    RIDGE_RETURN_IF_ERROR(folder_.Check(shared_.env.GetFileSize(path, &bytes)));
    const auto kept = unchanged.find(name);
    if (kept != unchanged.end() && bytes <= files[kept->second].bytes) {
      staged[kept->second] = bytes;
    } else {
      RIDGE_RETURN_IF_ERROR(folder_.Check(shared_.env.DeleteFile(path)));
    }
  }
  // Or the new list could come to vouch for an old file of the same name.
  RIDGE_RETURN_IF_ERROR(folder_.Sync());
  RIDGE_RETURN_IF_ERROR(WriteList(files));
  return staged;
}

absl::Status RocksStaging::Adopt() const {
  RIDGE_RETURN_IF_ERROR(CheckWritable());
  RIDGE_ASSIGN_OR_RETURN(const std::vector<std::string> names, folder_.List());
  if (std::ranges::any_of(names, [](const auto& name) { return Seal::Named(name).has_value(); })) {
    // A process that was killed may have left a seal that a power cut would still take back.
    RIDGE_RETURN_IF_ERROR(folder_.Sync());
    RIDGE_RETURN_IF_ERROR(store_.Erase());
    RIDGE_RETURN_IF_ERROR(store_.Check(shared_.env.RenameFile(folder_.path(), store_.path())));
    return Settle();
  }
  RIDGE_ASSIGN_OR_RETURN(const bool renamed, IsUnsettled());
  if (renamed && names.empty()) return Settle();
  return store_.Failure(absl::StatusCode::kFailedPrecondition, "it has no finished import");
}

// The list stays in the renamed folder until the rename is durable.
absl::StatusOr<bool> RocksStaging::IsUnsettled() const {
  const rocksdb::Status found = shared_.env.FileExists(store_.PathOf(kListName));
  if (!found.IsNotFound()) RIDGE_RETURN_IF_ERROR(store_.Check(found));
  return found.ok();
}

absl::Status RocksStaging::Settle() const {
  RIDGE_ASSIGN_OR_RETURN(const bool unsettled, IsUnsettled());
  if (!unsettled || shared_.settings.read_only) return absl::OkStatus();
  RIDGE_RETURN_IF_ERROR(store_.SyncParent());
  RIDGE_RETURN_IF_ERROR(store_.Check(shared_.env.DeleteFile(store_.PathOf(kListName))));
  return store_.Sync();
}

absl::Status RocksStaging::Remove() const {
  RIDGE_RETURN_IF_ERROR(CheckWritable());
  RIDGE_RETURN_IF_ERROR(folder_.Erase());
  RIDGE_RETURN_IF_ERROR(store_.Erase());
  return store_.SyncParent();
}

}  // namespace ridge
