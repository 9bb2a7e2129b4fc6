#include "tests/support/sim_store_files.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/coding.h"
#include "base/envelope.h"
#include "base/hash.h"
#include "base/logging.h"

namespace ridge {
namespace {

constexpr std::string_view kKind = "sim-rows";
// Several, so that a transfer can be interrupted between them.
constexpr size_t kCheckpointFiles = 3;

std::string SuffixOf(const CheckpointFile& file) {
  return fmt::format("staged.{:x}.{}", file.fingerprint, file.name);
}

class SimCheckpoint final : public Store::Checkpoint {
 public:
  explicit SimCheckpoint(std::string image) : image_(std::move(image)) {
    for (size_t at = 0; at < kCheckpointFiles; ++at) {
      files_.push_back({fmt::format("part{}", at), Part(at).size(), Hash(Part(at))});
    }
  }

  const std::vector<CheckpointFile>& files() const override { return files_; }
  absl::Status Read(size_t file, uint64_t offset, std::span<char> out) override {
    RIDGE_CHECK(Part(file).copy(out.data(), out.size(), offset) == out.size());
    return absl::OkStatus();
  }

 private:
  std::string_view Part(size_t at) const {
    const size_t bytes = image_.size() / kCheckpointFiles + 1;
    return std::string_view(image_).substr(at * bytes, bytes);
  }

  const std::string image_;
  std::vector<CheckpointFile> files_;
};

class SimImport final : public StoreImport {
 public:
  SimImport(SimStoreFiles store, std::vector<CheckpointFile> files)
      : store_(std::move(store)), files_(std::move(files)) {
    for (const CheckpointFile& file : files_) {
      staged_.push_back(store_.files.Read(store_.Path(SuffixOf(file))).value_or("").size());
    }
  }

  const std::vector<uint64_t>& staged() const override { return staged_; }

  absl::Status Append(size_t file, std::string_view bytes) override {
    RIDGE_CHECK(staged_[file] + bytes.size() <= files_[file].bytes);
    RIDGE_ASSIGN_OR_RETURN(const auto out, store_.files.Open(store_.Path(SuffixOf(files_[file])),
                                                             FileSystem::Access::kBuffered));
    return out->Write(std::exchange(staged_[file], staged_[file] + bytes.size()), bytes);
  }

  absl::Status Finish() override {
    std::string image;
    for (const CheckpointFile& file : files_) {
      RIDGE_ASSIGN_OR_RETURN(const auto part, store_.files.Read(store_.Path(SuffixOf(file))));
      RIDGE_CHECK(part.size() == file.bytes);
      image += part;
    }
    if (DecodeSimRows(image).ok())
      return ReplaceFile(store_.files, store_.Path("staged.whole"), image);
    RIDGE_RETURN_IF_ERROR(store_.RemoveAll("staged."));
    return store_.Damaged();
  }

 private:
  const SimStoreFiles store_;
  const std::vector<CheckpointFile> files_;
  std::vector<uint64_t> staged_;
};

}  // namespace

std::string SimStoreFiles::Path(std::string_view suffix) const {
  return fmt::format("{}/{}.{}", directory, static_cast<uint32_t>(copy), suffix);
}

absl::Status SimStoreFiles::Damaged() const {
  return absl::DataLossError(Path("rows") + " has simulated damage");
}

absl::Status SimStoreFiles::RemoveAll(std::string_view prefix,
                                      const std::vector<std::string>& kept) const {
  RIDGE_ASSIGN_OR_RETURN(const std::vector<std::string> names, files.List(directory));
  const std::string doomed = Path(prefix);
  for (const std::string& name : names) {
    const std::string path = directory + "/" + name;
    if (!path.starts_with(doomed) || std::ranges::count(kept, name.substr(name.find('.') + 1)) > 0)
      continue;
    RIDGE_RETURN_IF_ERROR(files.Remove(path));
  }
  return files.SyncDirectory(directory);
}

std::string EncodeSimRows(const SimRows& rows) {
  Buffer out;
  for (const auto& [key, value] : rows) {
    AppendString(out, key);
    AppendString(out, value);
  }
  return WrapInEnvelope(kKind, 1, out.view());
}

absl::StatusOr<SimRows> DecodeSimRows(std::string_view bytes) {
  RIDGE_ASSIGN_OR_RETURN(const std::string_view body, OpenEnvelope(kKind, 1, bytes, "a store"));
  SimRows rows;
  for (Decoder in(body); !in.empty();) {
    const std::string_view key = in.String();
    rows.emplace_hint(rows.end(), key, in.String());
  }
  return rows;
}

std::unique_ptr<Store::Checkpoint> MakeSimCheckpoint(std::string image) {
  return std::make_unique<SimCheckpoint>(std::move(image));
}

absl::StatusOr<std::unique_ptr<StoreImport>> BeginSimImport(SimStoreFiles store,
                                                            std::vector<CheckpointFile> files) {
  std::vector<std::string> kept(files.size());
  std::ranges::transform(files, kept.begin(), SuffixOf);
  RIDGE_RETURN_IF_ERROR(store.RemoveAll("staged.", kept));
  return std::make_unique<SimImport>(std::move(store), std::move(files));
}

}  // namespace ridge
