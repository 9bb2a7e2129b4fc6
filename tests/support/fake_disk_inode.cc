#include "tests/support/fake_disk_inode.h"

#include <algorithm>
#include <random>

namespace ridge {
namespace {

constexpr uint64_t kSectorBytes = 512;
constexpr uint64_t kDiskPageBytes = kBlockBytes;

void Apply(const FakeInode::Names& change, FakeInode::Names& names) {
  for (const auto& [name, inode] : change) {
    if (inode) {
      names[name] = inode;
    } else {
      names.erase(name);
    }
  }
}

class Crash {
 public:
  Crash(Loss loss, uint64_t seed) : loss_(loss), random_(seed) {}

  std::shared_ptr<FakeInode> Survivor(const FakeInode& inode) {
    // Hard links lead to one survivor.
    std::shared_ptr<FakeInode>& survivor = survivors_[&inode];
    if (survivor) return survivor;
    survivor = std::make_shared<FakeInode>(inode);
    if (loss_ != Loss::kNone) {
      survivor->bytes = loss_ == Loss::kTear ? TornBytes(inode) : inode.synced_bytes;
      survivor->names = inode.synced_names;
      const size_t kept = loss_ == Loss::kTear ? UpTo(inode.unsynced_changes.size()) : 0;
      for (size_t i = 0; i < kept; ++i) Apply(inode.unsynced_changes[i], survivor->names);
      survivor->Sync();
    }
    Repoint(survivor->names);
    Repoint(survivor->synced_names);
    for (FakeInode::Names& change : survivor->unsynced_changes) Repoint(change);
    return survivor;
  }

 private:
  uint64_t UpTo(uint64_t most) { return random_() % (most + 1); }

  void Repoint(FakeInode::Names& names) {
    for (auto& [name, inode] : names) {
      if (inode) inode = Survivor(*inode);
    }
  }

  FileImage TornBytes(const FakeInode& file) {
    if (file.truncated && UpTo(1) == 0) return file.synced_bytes;
    FileImage torn = file.truncated ? FileImage() : file.synced_bytes;
    for (const uint64_t sector : file.overwritten_sectors) {
      const uint64_t offset = sector * kSectorBytes;
      enum Fate { kOld, kNew, kGarbage };
      const uint64_t fate = UpTo(kGarbage);
      if (fate == kOld) continue;
      std::string bytes = file.bytes.Read(offset, std::min(kSectorBytes, torn.size() - offset));
      if (fate == kGarbage) std::ranges::generate(bytes, [&] { return random_(); });
      torn.Write(offset, bytes);
    }
    // A whole tail is as telling as a cut one, and a uniform length would hardly ever give it.
    const uint64_t tail = file.bytes.size() - torn.size();
    torn.Write(torn.size(), file.bytes.Read(torn.size(), UpTo(3) == 0 ? tail : UpTo(tail)));
    return torn;
  }

  const Loss loss_;
  std::mt19937_64 random_;
  std::map<const FakeInode*, std::shared_ptr<FakeInode>> survivors_;
};

}  // namespace

std::string FileImage::Read(uint64_t offset, uint64_t size) const {
  std::string bytes(std::min(size, size_ - std::min(offset, size_)), '\0');
  for (uint64_t done = 0; done < bytes.size();) {
    const uint64_t within = (offset + done) % kDiskPageBytes;
    const uint64_t count = std::min(kDiskPageBytes - within, bytes.size() - done);
    const auto& page = pages_[(offset + done) / kDiskPageBytes];
    if (page && within < page->size()) page->copy(&bytes[done], count, within);
    done += count;
  }
  return bytes;
}

void FileImage::Write(uint64_t offset, std::string_view bytes) {
  if (bytes.empty()) return;
  size_ = std::max(size_, offset + bytes.size());
  pages_.resize((size_ + kDiskPageBytes - 1) / kDiskPageBytes);
  while (!bytes.empty()) {
    auto& page = pages_[offset / kDiskPageBytes];
    const uint64_t within = offset % kDiskPageBytes;
    const uint64_t count = std::min(bytes.size(), kDiskPageBytes - within);
    std::string changed = page && count < kDiskPageBytes ? *page : std::string();
    changed.resize(std::max(changed.size(), within));
    changed.replace(within, count, bytes.substr(0, count));
    page = std::make_shared<const std::string>(std::move(changed));
    bytes.remove_prefix(count);
    offset += count;
  }
}

void FakeInode::Write(uint64_t offset, std::string_view data) {
  bytes.Write(offset, data);
  const uint64_t end = std::min(offset + data.size(), truncated ? 0 : synced_bytes.size());
  for (uint64_t at = offset; at < end; at += kSectorBytes - at % kSectorBytes) {
    overwritten_sectors.insert(at / kSectorBytes);
  }
}

void FakeInode::Truncate() {
  bytes = {};
  overwritten_sectors.clear();
  truncated = true;
}

void FakeInode::ChangeNames(const Names& change) {
  Apply(change, names);
  unsynced_changes.push_back(change);
}

void FakeInode::Sync() {
  synced_bytes = bytes;
  overwritten_sectors.clear();
  truncated = false;
  synced_names = names;
  unsynced_changes.clear();
}

uint64_t FakeInode::UsedBytes() const {
  uint64_t used = WholeBlocks(bytes.size());
  for (const auto& [name, inode] : names) used += inode->UsedBytes();
  return used;
}

std::shared_ptr<FakeInode> TreeAfterCrash(const FakeInode& root, Loss loss, uint64_t seed) {
  return Crash(loss, seed).Survivor(root);
}

}  // namespace ridge
