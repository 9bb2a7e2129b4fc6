// The part of KeyRef that deals with a string's bytes, however long it is.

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

}  // namespace

bool KeyRef::Fetch(size_t offset, size_t size) const {
  if (!is_long()) return !attempt_->doomed();
  const Slot slot = SlotOf(key_.bytes);
  ForEachPiece(offset, size, [&](const Piece& piece) {
    OpenPage(PageName(slot, long_string().generation, piece.page));
  });
  return !attempt_->doomed();
}

void KeyRef::CopyTo(char* out, size_t offset, size_t size) const {
  if (!is_long()) return void(value_.bytes.copy(out, size, offset));
  const Slot slot = SlotOf(key_.bytes);
  ForEachPiece(offset, size, [&](const Piece& piece) {
    const PageName name(slot, long_string().generation, piece.page);
    // Not opened again, which would count as another use.
    const Cell* cell = database_->table().Find(HashedKey(name.view(), /*page=*/true));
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

// Of a short string or a page, which stays one.
void KeyRef::OverwriteWithin(size_t offset, std::string_view bytes) {
  const size_t size = std::max(value_.bytes.size(), offset + bytes.size());
  if (bytes.size() == size) return Write({ValueType::kString, value_.deadline, bytes});
  if (exists()) return Change({Edit::Kind::kOverwrite, offset, static_cast<int64_t>(size), bytes});
  Write({.type = ValueType::kString, .bytes = std::string(offset, '\0').append(bytes)});
}

void KeyRef::WritePages(LongString& string, size_t offset, std::string_view bytes) {
  const Slot slot = SlotOf(key_.bytes);
  ForEachPiece(offset, bytes.size(), [&](const Piece& piece) {
    const PageName name(slot, string.generation, piece.page);
    OpenPage(name, piece.page < PagesFor(string.size) ? IfAbsent::kLoad : IfAbsent::kMissing)
        .OverwriteWithin(piece.start, bytes.substr(piece.done, piece.size));
  });
  string.size = std::max(string.size, offset + bytes.size());
}

void KeyRef::SetLongString(std::string_view bytes, UnixMs deadline) {
  if (attempt_->doomed()) return;
  LongString string{.generation = attempt_->NewGeneration()};
  WritePages(string, 0, bytes);
  Write({ValueType::kLongString, deadline, BytesOf(string)});
}

void KeyRef::CopyString(const KeyRef& source) {
  if (!source.is_long()) return Write(source.value_);
  if (!source.Fetch(0, source.size())) return;
  const LongString string{attempt_->NewGeneration(), source.size()};
  for (uint64_t page = 0; page < PagesFor(string.size); ++page) {
    const PageName from(source.slot(), source.long_string().generation, page);
    const PageName to(slot(), string.generation, page);
    const Value value = source.OpenPage(from).value_;
    if (value.exists() && attempt_->MayWrite(value.bytes.size()))
      OpenPage(to, IfAbsent::kMissing).Write(value);
  }
  Write({ValueType::kLongString, source.deadline(), BytesOf(string)});
}

void KeyRef::Overwrite(size_t offset, std::string_view bytes) {
  if (attempt_->doomed()) return;
  if (!is_long() && offset + bytes.size() <= kPageBytes) return OverwriteWithin(offset, bytes);
  LongString string = is_long() ? long_string() : LongString{attempt_->NewGeneration()};
  if (!is_long()) WritePages(string, 0, value_.bytes);
  // Or many pages could be written only to be undone.
  const bool covers_many = bytes.size() > kPageBytes && offset < size();
  if (covers_many && !Fetch(offset, std::min(bytes.size(), size() - offset))) return;
  WritePages(string, offset, bytes);
  if (BytesOf(string) != value_.bytes || !is_long())
    Write({ValueType::kLongString, deadline(), BytesOf(string)});
}

}  // namespace ridge
