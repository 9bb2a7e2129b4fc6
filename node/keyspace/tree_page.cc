#include "node/keyspace/tree_page.h"

#include <cstring>

namespace ridge {
namespace {

constexpr size_t kEndBytes = sizeof(uint16_t);

char* PutBlob(char* out, Blob blob) { return PutFixed(PutU48(out, blob.first_page), blob.size); }

uint64_t TotalIn(std::string_view child) {
  return child.empty() ? 0 : LoadU48(child.data() + child.size() - kU48Bytes);
}

bool IsSoundEntry(std::string_view encoded, bool in_leaf) {
  Decoder in(encoded);
  const uint64_t header = in.Varint();
  if (encoded.size() - in.rest().size() > 2) return false;
  in.Bytes((header >> 2) + ((header & TreeEntry::kLongKey) != 0 ? Blob::kBytes : 0));
  if ((header & TreeEntry::kLongValue) != 0)
    return in.ok() && in_leaf && in.rest().size() == Blob::kBytes;
  return in.ok() && (in_leaf || in.rest().size() == TreePage::kChildBytes);
}

}  // namespace

char* TreeEntry::Put(char* out) const {
  const size_t header =
      key.bytes.size() << 2 | (key.is_long() ? kLongKey : 0) | (value.is_long() ? kLongValue : 0);
  out = CopyBytes(PutVarint(out, header), key.bytes);
  if (key.is_long()) out = PutBlob(out, key.blob);
  return value.is_long() ? PutBlob(out, value.blob) : CopyBytes(out, value.bytes);
}

std::string TreeHead::Encode() const {
  std::string head(1, '\0');
  const bool paged = paging.generation != 0;
  if (!paged && meta.empty()) return head;
  head += static_cast<char>(paged);
  if (paged) head.append(BytesOf(paging));
  head += meta;
  head[0] = static_cast<char>(head.size() - 1);
  return head;
}

bool TreePage::HasSoundHeader(std::string_view bytes) {
  Decoder in(bytes);
  const std::string_view head = in.Bytes(in.Fixed<uint8_t>());
  if (!head.empty() && head[0] != 0 && head.size() <= sizeof(Paging)) return false;
  const bool inner = in.Fixed<uint8_t>() != 0;
  const size_t count = in.Fixed<uint16_t>();
  if (inner) in.Fixed<uint64_t>();
  if (count == 0) return in.ok() && in.empty() && !inner;
  in.Bytes((count - 1) * kEndBytes);
  const size_t end = in.Fixed<uint16_t>();
  return in.ok() && end == in.rest().size();
}

bool TreePage::IsSound(std::string_view bytes) {
  if (!HasSoundHeader(bytes)) return false;
  const TreePage page(bytes);
  for (size_t at = 1; at < page.count(); ++at) {
    if (page.EndOf(at) < page.EndOf(at - 1)) return false;
  }
  uint64_t total = 0;
  for (size_t at = 0; at < page.count(); ++at) {
    if (!IsSoundEntry(page.Encoded(at), page.is_leaf())) return false;
    total += page.is_leaf() ? 1 : page.TotalAt(at);
  }
  return total == page.total();
}

std::string TreePage::Build(int level, std::span<const std::string_view> entries) {
  std::string page{'\0', static_cast<char>(level)};
  page.append(BytesOf(static_cast<uint16_t>(entries.size())));
  if (level > 0) {
    uint64_t total = 0;
    for (const std::string_view entry : entries) total += TotalIn(entry);
    page.append(BytesOf(total));
  }
  uint16_t end = 0;
  for (const std::string_view entry : entries) page.append(BytesOf(end += entry.size()));
  for (const std::string_view entry : entries) page.append(entry);
  return page;
}

uint64_t TreePage::TotalBefore(size_t at) const {
  if (is_leaf()) return at;
  const bool from_front = at <= count_ / 2;
  uint64_t sum = 0;
  for (size_t each = from_front ? 0 : at, end = from_front ? at : count_; each < end; ++each) {
    sum += TotalAt(each);
  }
  return from_front ? sum : total() - sum;
}

TreePage::Child TreePage::ChildWith(uint64_t rank) const {
  if (rank < total() / 2) {
    Child child{0, 0};
    while (child.first_rank + TotalAt(child.at) <= rank) child.first_rank += TotalAt(child.at++);
    return child;
  }
  Child child{count_, total()};
  do {
    child.first_rank -= TotalAt(--child.at);
  } while (child.first_rank > rank);
  return child;
}

void TreePage::Splice(char* page, size_t at, size_t erased, std::string_view entry) const {
  const auto writable = [&](const char* place) { return page + (place - bytes_.data()); };
  const size_t added = entry.empty() ? 0 : 1;
  if (!is_leaf()) {
    uint64_t sum = total() + TotalIn(entry);
    for (size_t each = at; each < at + erased; ++each) sum -= TotalAt(each);
    PutFixed(writable(body_ + 3), sum);
  }
  // What stays is the head of the ends, their tail with the entries before, and the entries after.
  char* const middle = writable(ends_ + (at + erased) * kEndBytes);
  char* const gap = writable(StartOf(at));
  char* const last = writable(StartOf(at + erased));
  const size_t last_size = page + bytes_.size() - last;
  const auto middle_shift = static_cast<ptrdiff_t>((added - erased) * kEndBytes);
  const ptrdiff_t growth = std::ssize(entry) - (last - gap);
  const auto move_last = [&] { std::memmove(last + middle_shift + growth, last, last_size); };
  if (middle_shift > 0) move_last();
  std::memmove(middle + middle_shift, middle, gap - middle);
  if (middle_shift <= 0) move_last();
  CopyBytes(gap + middle_shift, entry);

  char* end = writable(ends_ + at * kEndBytes);
  if (added > 0)
    end = PutFixed(end, static_cast<uint16_t>(gap - writable(entries_) + entry.size()));
  for (size_t left = count_ - at - erased; left > 0; --left) {
    end = PutFixed(end, static_cast<uint16_t>(LoadFixed<uint16_t>(end) + growth));
  }
  PutFixed(writable(body_ + 1), static_cast<uint16_t>(count_ + added - erased));
}

void TreePage::Recount(char* page, size_t at, int64_t change) const {
  PutU48(page + (StartOf(at + 1) - kU48Bytes - bytes_.data()), TotalAt(at) + change);
  PutFixed(page + (body_ + 3 - bytes_.data()), total() + change);
}

}  // namespace ridge
