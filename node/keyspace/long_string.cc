// The part of KeyRef that deals with a string's bytes, however long it is.

#include "node/keyspace/long_string.h"

#include <algorithm>
#include <string>

#include "node/keyspace/attempt.h"

namespace ridge {
namespace {

// The part of one page that a stretch of a string covers.
struct Piece {
  uint32_t page;
  size_t start;  // In the page.
  size_t size;
  size_t done;  // Bytes of the stretch before it.
};

template <typename Visit>
void ForEachPiece(size_t offset, size_t size, Visit visit) {
  for (size_t done = 0; done < size;) {
    const size_t at = offset + done;
    const Piece piece{static_cast<uint32_t>(at / kPageBytes), at % kPageBytes,
                      std::min(size - done, kPageBytes - at % kPageBytes), done};
    visit(piece);
    done += piece.size;
  }
}

// `old` with `bytes` at `offset`, and zeros up to there. The result may point into `scratch`.
std::string_view Patched(std::string_view old, size_t offset, std::string_view bytes,
                         std::string& scratch) {
  if (offset == 0 && bytes.size() >= old.size()) return bytes;
  scratch = old;
  scratch.resize(std::max(old.size(), offset + bytes.size()));
  std::ranges::copy(bytes, scratch.data() + offset);
  return scratch;
}

}  // namespace

bool KeyRef::Fetch(size_t offset, size_t size) const {
  if (!is_long()) return !attempt_.doomed();
  const Slot slot = SlotOf(key_.bytes);
  ForEachPiece(offset, size, [&](const Piece& piece) {
    attempt_.OpenPage(PageName(slot, long_string().generation, piece.page), /*is_new=*/false);
  });
  return !attempt_.doomed();
}

void KeyRef::CopyTo(char* out, size_t offset, size_t size) const {
  if (!is_long()) return void(value_.bytes.copy(out, size, offset));
  const Slot slot = SlotOf(key_.bytes);
  ForEachPiece(offset, size, [&](const Piece& piece) {
    const PageName name(slot, long_string().generation, piece.page);
    // Not opened again, which would count as another use.
    const Cell* cell = attempt_.database_->table().Find(HashedKey(name.view(), /*page=*/true));
    const std::string_view page = cell != nullptr ? cell->record()->value().bytes : "";
    char* const start = out + piece.done;
    const size_t copied = page.copy(start, piece.size, std::min(piece.start, page.size()));
    std::fill(start + copied, start + piece.size, '\0');
  });
}

bool KeyRef::Equals(std::string_view bytes) const {
  if (!is_long()) return value_.bytes == bytes;
  if (size() != bytes.size() || !Fetch(0, size())) return false;
  bool equal = true;
  std::string page(kPageBytes, '\0');
  ForEachPiece(0, size(), [&](const Piece& piece) {
    CopyTo(page.data(), piece.done, piece.size);
    equal &= bytes.substr(piece.done, piece.size) == std::string_view(page.data(), piece.size);
  });
  return equal;
}

void KeyRef::WritePages(LongString& string, size_t offset, std::string_view bytes) {
  const Slot slot = SlotOf(key_.bytes);
  std::string scratch;
  ForEachPiece(offset, bytes.size(), [&](const Piece& piece) {
    const PageName name(slot, string.generation, piece.page);
    KeyRef page = attempt_.OpenPage(name, /*is_new=*/piece.page >= string.pages());
    const std::string_view patch = bytes.substr(piece.done, piece.size);
    page.Write({.type = ValueType::kString,
                .bytes = Patched(page.value_.bytes, piece.start, patch, scratch)});
  });
  string.size = std::max(string.size, offset + bytes.size());
}

void KeyRef::SetLongString(std::string_view bytes, UnixMs deadline) {
  if (attempt_.doomed()) return;
  LongString string{.generation = attempt_.NewGeneration()};
  WritePages(string, 0, bytes);
  Write({ValueType::kLongString, deadline, string.bytes()});
}

void KeyRef::Overwrite(size_t offset, std::string_view bytes) {
  if (attempt_.doomed()) return;
  if (!is_long() && offset + bytes.size() <= kPageBytes) {
    std::string scratch;
    return SetString(Patched(value_.bytes, offset, bytes, scratch), deadline());
  }
  LongString string = is_long() ? long_string() : LongString{attempt_.NewGeneration()};
  if (!is_long()) WritePages(string, 0, value_.bytes);
  // Or many pages could be written only to be undone.
  const bool covers_many = bytes.size() > kPageBytes && offset < size();
  if (covers_many && !Fetch(offset, std::min(bytes.size(), size() - offset))) return;
  WritePages(string, offset, bytes);
  Write({ValueType::kLongString, deadline(), string.bytes()});
}

}  // namespace ridge
