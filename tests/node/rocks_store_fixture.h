#pragma once

#include <fmt/core.h>

#include <catch2/catch.hpp>
#include <chrono>
#include <random>
#include <thread>

#include "node/store/rocks_merge_policy.h"
#include "node/store/rocks_store.h"
#include "tests/node/store_rows.h"
#include "tests/support/fake_disk.h"
#include "tests/support/status_checks.h"

namespace ridge {

// Waits for what the stores' own threads do. Fails the test after a minute.
template <typename Done>
void Eventually(Done done) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  while (!done()) {
    if (std::chrono::steady_clock::now() > deadline) FAIL("the store never got there");
    std::this_thread::sleep_for(Duration(1));
  }
}

// Rows whose values do not compress.
inline Rows NoisyRows(std::string_view prefix, int count, size_t value_bytes) {
  std::mt19937 random(count);
  Rows rows;
  for (int i = 0; i < count; ++i) {
    std::string& value = rows[fmt::format("{}{:06}", prefix, i)];
    value.resize(value_bytes);
    for (char& byte : value) byte = static_cast<char>(random());
  }
  return rows;
}

inline FakeDisk::PathFilter PathsWith(std::string part) {
  return [part = std::move(part)](const std::string& path) { return path.find(part) != path.npos; };
}

// One store on a fake disk, which is not tidied unless a test asks for that.
struct StoreOnFakeDisk {
  static constexpr CopyId kCopy{7};

  static std::unique_ptr<StoreFactory> StoresOn(FakeDisk& disk, RocksSettings settings = {
                                                                    .tidy_after = std::nullopt}) {
    settings.env = disk.env();
    return MakeRocksStores("/stores", settings);
  }

  static absl::StatusOr<Rows> RowsOn(FakeDisk& disk, bool create = false) {
    const auto factory = StoresOn(disk);
    RIDGE_ASSIGN_OR_RETURN(const auto opened, factory->Open(kCopy, create));
    return AllRows(*opened);
  }

  StoreOnFakeDisk() { Must(disk.CreateDirectories("/stores")); }

  void Open() {
    store.reset();
    store = Must(stores->Open(kCopy, /*create=*/true));
  }

  void Restart(const RocksSettings& settings) {
    store.reset();
    stores = StoresOn(disk, settings);
    Open();
  }

  std::vector<std::string> Files(std::string_view part = "") {
    std::vector<std::string> paths;
    for (const std::string& name : Must(disk.List("/stores/7"))) {
      if (name.find(part) != name.npos) paths.push_back("/stores/7/" + name);
    }
    return paths;
  }

  uint64_t TableBytes() {
    uint64_t bytes = 0;
    for (const std::string& path : Files(".sst")) {
      if (const auto file = disk.OpenHandle(path, /*create=*/false); file.ok())
        bytes += (*file)->size();
    }
    return bytes;
  }

  // Cuts and merges both sync .sst files, but only merges start one under that name.
  FakeDisk::PathFilter MergeOutputs() {
    return [this](const std::string& path) {
      return path.ends_with(".sst") && disk.Read(path).value_or("").empty();
    };
  }

  // Commits more small changes than may go unmerged, or up to the first that fails.
  absl::Status CommitMany() {
    for (size_t i = 0; i <= kMaxRuns; ++i)
      RIDGE_RETURN_IF_ERROR(CommitRows(*store, {{"a", "many"}, {"z", "many"}}));
    return absl::OkStatus();
  }

  FakeDisk disk;
  std::unique_ptr<StoreFactory> stores = StoresOn(disk);
  std::unique_ptr<Store> store;
};

}  // namespace ridge
