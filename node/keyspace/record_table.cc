#include "node/keyspace/record_table.h"

#include <algorithm>

#include "base/logging.h"

namespace ridge {

void Cell::PointTo(Record* record) {
  const uint64_t address = reinterpret_cast<uint64_t>(record) << 1;
  RIDGE_CHECK((address & ~kAddressMask) == 0);
  const uint64_t state = record->value().exists() ? 0 : kMissing;
  word_ = (word_ & ~(kAddressMask | kFrozen | kMissing)) | address | state;
}

RecordTable::RecordTable() : directory_(1), blocks_(1) {}

Cell* RecordTable::Place(Block& block, Cell cell) {
  Cells& cells = *block.cells;
  size_t at = HomeOf(cell.word_);
  while (!cells[at].vacant()) at = After(at);
  cells[at] = cell;
  ++block.used;
  block.has_uncut |= cell.uncut();
  return &cells[at];
}

Cell* RecordTable::Insert(uint64_t hash, Record* record) {
  while (blocks_[BlockNumber(hash)].used >= kSplitAbove) Split(hash);
  Cell cell;
  cell.word_ = hash >> Cell::kTagShift << Cell::kTagShift;
  cell.PointTo(record);
  return Place(blocks_[BlockNumber(hash)], cell);
}

void RecordTable::Erase(uint64_t hash, Cell* cell) {
  Block& block = blocks_[BlockNumber(hash)];
  Cells& cells = *block.cells;
  --block.used;
  // Later cells of the run move back into the hole, unless that would put them before their home.
  size_t hole = cell - cells.data();
  for (size_t at = After(hole); !cells[at].vacant(); at = After(at)) {
    if ((at - HomeOf(cells[at].word_)) % kBlockCells >= (at - hole) % kBlockCells) {
      cells[hole] = cells[at];
      hole = at;
    }
  }
  cells[hole] = Cell();
  MergeIfSparse(hash);
}

void RecordTable::Direct(uint64_t hash, int depth, uint32_t block) {
  const size_t step = size_t{1} << depth;
  for (size_t at = hash & (step - 1); at < directory_.size(); at += step) directory_[at] = block;
}

void RecordTable::MergeIfSparse(uint64_t hash) {
  Block& block = blocks_[BlockNumber(hash)];
  if (block.used >= kMergeBelow || block.depth == 0) return;
  const uint32_t sibling = BlockNumber(hash ^ (uint64_t{1} << (block.depth - 1)));
  if (blocks_[sibling].depth != block.depth || block.used + blocks_[sibling].used >= kMergeBelow) {
    return;
  }
  const Block old = std::exchange(blocks_[sibling], Block{.cells = nullptr});
  free_blocks_.push_back(sibling);
  for (const Cell cell : *old.cells) {
    if (!cell.vacant()) Place(block, cell);
  }
  Direct(hash, --block.depth, BlockNumber(hash));
  MergeIfSparse(hash);
}

void RecordTable::Split(uint64_t hash) {
  const uint32_t low = BlockNumber(hash);
  if (free_blocks_.empty()) {
    free_blocks_.push_back(blocks_.size());
    blocks_.push_back({.cells = nullptr});
  }
  const uint32_t high = free_blocks_.back();
  free_blocks_.pop_back();
  const Block old = std::exchange(blocks_[low], Block());
  blocks_[high] = Block();
  blocks_[low].depth = blocks_[high].depth = old.depth + 1;

  const size_t bit = size_t{1} << old.depth;
  if (bit == directory_.size()) {
    directory_.resize(2 * bit);
    std::copy_n(directory_.data(), bit, directory_.data() + bit);
  }
  Direct(hash | bit, old.depth + 1, high);

  for (const Cell cell : *old.cells) {
    if (!cell.vacant()) Prefetch(cell.record());
  }
  for (const Cell cell : *old.cells) {
    if (cell.vacant()) continue;
    Place(blocks_[(HashedKey(*cell.record()).hash & bit) != 0 ? high : low], cell);
  }
}

}  // namespace ridge
