#include "node/keyspace/record_table.h"

#include <algorithm>

#include "base/logging.h"

namespace ridge {

Record::Owned Cell::Exchange(Record::Owned fresh) {
  Record::Owned old(record());
  const uint64_t state = fresh->value().exists() ? 0 : kMissing;
  const auto address = reinterpret_cast<uint64_t>(fresh.release());
  RIDGE_CHECK((address & ~kAddressMask) == 0);
  word_ = (word_ & ~(kAddressMask | kFrozen | kMissing)) | address | state;
  return old;
}

RecordTable::RecordTable() : directory_(1), blocks_(1) {}

RecordTable::~RecordTable() {
  for (const Block& block : blocks_) {
    for (const Cell cell : *block.cells) Record::Deleter()(cell.record());
  }
}

Cell* RecordTable::Place(Block& block, Cell cell) {
  Cells& cells = *block.cells;
  size_t at = HomeOf(cell.word_);
  while (!cells[at].vacant()) at = After(at);
  cells[at] = cell;
  ++block.used;
  block.has_uncut |= cell.uncut();
  return &cells[at];
}

Cell* RecordTable::Insert(uint64_t hash, Record::Owned record) {
  while (blocks_[BlockNumber(hash)].used >= kSplitAbove) Split(hash);
  Cell cell;
  cell.word_ = hash >> Cell::kTagShift << Cell::kTagShift;
  cell.Exchange(std::move(record));
  return Place(blocks_[BlockNumber(hash)], cell);
}

void RecordTable::Erase(uint64_t hash, Cell* cell) {
  Block& block = blocks_[BlockNumber(hash)];
  Cells& cells = *block.cells;
  Record::Deleter()(cell->record());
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
}

void RecordTable::Split(uint64_t hash) {
  const uint32_t low = BlockNumber(hash);
  const auto high = static_cast<uint32_t>(blocks_.size());
  const Block old = std::exchange(blocks_[low], Block());
  blocks_.emplace_back();
  blocks_[low].depth = blocks_[high].depth = old.depth + 1;

  const size_t bit = size_t{1} << old.depth;
  if (bit == directory_.size()) {
    directory_.resize(2 * bit);
    std::copy_n(directory_.data(), bit, directory_.data() + bit);
  }
  for (size_t at = (hash & (bit - 1)) | bit; at < directory_.size(); at += 2 * bit) {
    directory_[at] = high;
  }

  for (const Cell cell : *old.cells) {
    if (!cell.vacant()) Prefetch(cell.record());
  }
  for (const Cell cell : *old.cells) {
    if (cell.vacant()) continue;
    Place(blocks_[(HashedKey(cell.record()->key()).hash & bit) != 0 ? high : low], cell);
  }
}

}  // namespace ridge
