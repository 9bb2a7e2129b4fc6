#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "base/hash.h"
#include "base/prefetch.h"
#include "base/random.h"
#include "node/keyspace/record.h"

namespace ridge {

// Differs between processes, so that clients cannot choose keys that collide. A simulation
// sets it while there is no table.
inline uint64_t key_hash_seed = RandomId();

struct HashedKey {
  HashedKey() = default;
  explicit HashedKey(std::string_view name, bool page = false)
      : bytes(name), hash(Hash(name, key_hash_seed)), is_page(page) {}
  explicit HashedKey(const Record& record) : HashedKey(record.key(), record.is_page()) {}

  std::string_view bytes;
  uint64_t hash = 0;
  bool is_page = false;  // Pages share the table with keys, but not their names.
};

// One word of a RecordTable: 15 bits of the key's hash, the record's address, and its state. The
// state is here so that a cut can freeze and thaw records without touching them, and a read can be
// counted while the cut reads them.
class Cell {
 public:
  Record* record() const { return reinterpret_cast<Record*>((word_ & kAddressMask) >> 1); }
  // Written since the last freeze.
  bool dirty() const { return (word_ & kDirty) != 0; }
  // A cut is reading the record on another thread.
  bool frozen() const { return (word_ & kFrozen) != 0; }
  // The store does not hold it yet.
  bool uncut() const { return (word_ & (kDirty | kFrozen)) != 0; }
  bool missing() const { return (word_ & kMissing) != 0; }

  void Freeze() { word_ = (word_ & ~kDirty) | kFrozen; }
  void Thaw() { word_ &= ~kFrozen; }

  // Uses after the first are counted, up to three.
  void NoteUse() {
    if ((word_ & kUses) != kUses) ++word_;
  }
  bool reused() const { return (word_ & kUses) != 0; }
  void Age() { word_ -= reused() ? 1 : 0; }

  // Takes another, thawed record of the same key.
  void PointTo(Record* record);

 private:
  friend class RecordTable;
  static constexpr uint64_t kUses = 3, kDirty = 4, kFrozen = 8, kMissing = 16;
  static constexpr int kTagShift = 49;
  static constexpr uint64_t kAddressMask = (uint64_t{1} << kTagShift) - 2 * Record::kAlignment;

  bool vacant() const { return word_ == 0; }
  bool MayHold(uint64_t hash) const { return (word_ ^ hash) >> kTagShift == 0; }

  uint64_t word_ = 0;
};

// The hot tier's hash table. It is extendible hashing over small linear-probing
// blocks: it grows and shrinks by splitting or merging one block, so it never pauses, and a lookup
// can be prefetched in two steps. Insert and Erase move cells, but not records.
class RecordTable {
 public:
  RecordTable();

  size_t held_bytes() const { return (blocks_.size() - free_blocks_.size()) * sizeof(Cells); }

  void PrefetchCell(uint64_t hash) const { Prefetch(&CellsFor(hash)[HomeOf(hash)]); }
  // Returns the record that it takes for the hash's, or null.
  const Record* PrefetchRecord(uint64_t hash) const {
    const Cell* cell = Probe(hash, [](const Record*) { return true; });
    if (cell == nullptr) return nullptr;
    Prefetch(cell->record());
    Prefetch(reinterpret_cast<const char*>(cell->record()) + 64);
    return cell->record();
  }

  Cell* Find(const HashedKey& key) const {
    return Probe(key.hash, [&](const Record* record) {
      return record->key() == key.bytes && record->is_page() == key.is_page;
    });
  }

  // The first cell that may have this hash and whose record `matches`, or null.
  template <typename Matches>
  Cell* Probe(uint64_t hash, Matches matches) const {
    Cells& cells = CellsFor(hash);
    for (size_t at = HomeOf(hash); !cells[at].vacant(); at = After(at)) {
      if (cells[at].MayHold(hash) && matches(cells[at].record())) return &cells[at];
    }
    return nullptr;
  }

  // The key is not in the table.
  Cell* Insert(uint64_t hash, Record* record);
  void Erase(uint64_t hash, Cell* cell);

  void MarkDirty(uint64_t hash, Cell* cell) {
    cell->word_ |= Cell::kDirty;
    blocks_[BlockNumber(hash)].has_uncut = true;
  }

  // Visits the uncut cells, skipping blocks that have none. `visit` may freeze and thaw.
  template <typename Visit>
  void ForEachUncut(Visit visit) {
    for (Block& block : blocks_) {
      if (!std::exchange(block.has_uncut, false)) continue;
      for (Cell& cell : *block.cells) {
        if (!cell.uncut()) continue;
        visit(cell);
        block.has_uncut |= cell.uncut();
      }
    }
  }

 private:
  static constexpr int kBlockBits = 10;
  static constexpr size_t kBlockCells = size_t{1} << kBlockBits;
  static constexpr size_t kSplitAbove = kBlockCells * 7 / 8;
  static constexpr size_t kMergeBelow = kSplitAbove / 2;  // For two blocks together.
  using Cells = std::array<Cell, kBlockCells>;

  struct Block {
    std::unique_ptr<Cells> cells = std::make_unique<Cells>();
    uint16_t used = 0;
    uint8_t depth = 0;  // Its keys agree on this many low bits of their hashes.
    bool has_uncut = false;
  };

  // Takes a hash or a cell's word: the home comes from the bits they share.
  static size_t HomeOf(uint64_t bits) { return bits >> (64 - kBlockBits); }
  static size_t After(size_t position) { return (position + 1) % kBlockCells; }
  static Cell* Place(Block& block, Cell cell);

  uint32_t BlockNumber(uint64_t hash) const { return directory_[hash & (directory_.size() - 1)]; }
  Cells& CellsFor(uint64_t hash) const { return *blocks_[BlockNumber(hash)].cells; }
  // Has the directory send all hashes that agree with `hash` on `depth` bits to a block.
  void Direct(uint64_t hash, int depth, uint32_t block);
  void Split(uint64_t hash);
  void MergeIfSparse(uint64_t hash);

  std::vector<uint32_t> directory_;  // Low bits of a hash to a block. Its size is a power of two.
  std::vector<Block> blocks_;
  std::vector<uint32_t> free_blocks_;  // They have no cells.
};

inline constexpr size_t kPrefetchWindow = 32;

// Runs a sequence of items that each look up one key, overlapping their cache misses with the work:
// an item's cell is prefetched a window ahead of its run, and its record half a window ahead.
// `next` fills an Item, which has members `table` (or null) and `key`, and returns false at the
// end. The tables outlive the call. `look_ahead` sees each window before it runs.
template <typename Item, typename Next, typename Run, typename Look = void (*)(std::span<Item>)>
void RunPrefetched(Next next, Run run, Look look_ahead = [](std::span<Item>) {}) {
  std::array<Item, 2 * kPrefetchWindow> ring;
  size_t filled = 0;
  size_t fetched = 0;
  bool more = true;
  for (size_t at = 0;; ++at) {
    while (more && filled < at + kPrefetchWindow) {
      Item& item = ring[filled % ring.size()];
      more = next(item);
      if (more && item.table) item.table->PrefetchCell(item.key.hash);
      filled += more ? 1 : 0;
    }
    if (at == filled) return;
    for (; fetched < std::min(filled, at + kPrefetchWindow / 2); ++fetched) {
      const Item& item = ring[fetched % ring.size()];
      if (item.table) item.table->PrefetchRecord(item.key.hash);
    }
    Item& item = ring[at % ring.size()];
    if (at % kPrefetchWindow == 0) look_ahead(std::span<Item>(&item, filled - at));
    run(item);
  }
}

}  // namespace ridge
