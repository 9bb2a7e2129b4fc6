// The part of a Tree that gives out, writes and frees its pages and blobs.

#include <array>
#include <vector>

#include "base/logging.h"
#include "node/types/tree_cursor.h"

namespace ridge {
namespace {

// Of a long key. Keys that differ within it are compared without their blobs.
constexpr size_t kKeyStartBytes = 128;

}  // namespace

PageName Tree::NameOf(uint64_t page) {
  if (!slot_) slot_ = key_.slot();
  return {*slot_, generation(), page};
}

TreePage Tree::Read(uint64_t page) {
  const PageName name = NameOf(page);
  const KeyRef ref = key_.OpenPage(name);
  RIDGE_CHECK(ref.exists() || doomed());
  return PageOf(ref);
}

void Tree::WritePage(uint64_t page, ValueType type, std::string_view bytes) {
  const PageName name = NameOf(page);
  key_.OpenPage(name, KeyRef::IfAbsent::kMissing).Write({.type = type, .bytes = bytes});
}

void Tree::SetRoot(const TreeHead& head, const TreePage& body) {
  key_.Write({type_, key_.value().deadline, body.WithHead(head)});
}

void Tree::ChangeRoot(const Edit& edit) {
  if (exists()) return key_.Change(edit);
  std::array<char, kLeafBytes> page;
  CopyBytes(page.data(), TreePage::kEmpty);
  edit.Apply(page.data(), TreePage::kEmpty.size());
  key_.Write({.type = type_, .bytes = {page.data(), edit.SizeAfter(TreePage::kEmpty)}});
}

void Tree::SetMeta(std::string_view meta) {
  const TreeHead head = root().head();
  if (head.meta.size() != meta.size() || !exists()) return SetRoot({head.paging, meta}, root());
  // Only what differs.
  const size_t first = std::ranges::mismatch(meta, head.meta).in1 - meta.begin();
  size_t end = meta.size();
  while (end > first && meta[end - 1] == head.meta[end - 1]) --end;
  if (first == end) return;
  const std::string_view page = key_.value().bytes;
  key_.Change({Edit::Kind::kOverwrite, head.meta.data() - page.data() + first, std::ssize(page),
               meta.substr(first, end - first)});
}

void Tree::SetMeta(std::string_view meta, UnixMs deadline) {
  if (deadline == key_.value().deadline) return SetMeta(meta);
  key_.Write({type_, deadline, root().WithHead({root().head().paging, meta})});
}

uint64_t Tree::NewPages(uint64_t count, int64_t blob_bytes) {
  TreeHead head = root().head();
  head.paging.next_page += count;
  head.paging.blob_bytes += blob_bytes;
  if (head.paging.generation == 0) {
    head.paging.generation = key_.attempt().NewGeneration();
    SetRoot(head, root());
  } else {
    key_.Change({Edit::Kind::kOverwrite, TreeHead::kPagingAt, std::ssize(key_.value().bytes),
                 BytesOf(head.paging)});
  }
  return head.paging.next_page - count;
}

Blob Tree::WriteBlob(std::string_view bytes) {
  const uint64_t pages = PagesFor(bytes.size());
  const Blob blob{NewPages(pages, std::ssize(bytes)), static_cast<uint32_t>(bytes.size())};
  for (uint64_t at = 0; at < pages; ++at) {
    WritePage(blob.first_page + at, ValueType::kString, bytes.substr(at * kPageBytes, kPageBytes));
  }
  return blob;
}

EntryPart Tree::StoreKey(std::string_view key) {
  if (key.size() <= kShortKeyBytes) return {key};
  return {key.substr(0, kKeyStartBytes), WriteBlob(key)};
}

EntryPart Tree::StoreValue(std::string_view value) {
  return value.size() <= kShortValueBytes ? EntryPart{value} : EntryPart{.blob = WriteBlob(value)};
}

bool Tree::CopyBlob(Blob blob, std::string& out) {
  out.clear();
  for (uint64_t at = 0; at < PagesFor(blob.size); ++at) {
    const PageName name = NameOf(blob.first_page + at);
    out += key_.OpenPage(name).value().bytes;
  }
  return out.size() == blob.size;
}

std::string_view Tree::ReadBlob(const EntryPart& part, std::string& scratch) {
  if (CopyBlob(part.blob, scratch)) return scratch;
  RIDGE_CHECK(doomed());
  return part.bytes;
}

void Tree::DropBlob(Blob blob) {
  if (blob.first_page == 0) return;
  key_.DeletePages({generation(), blob.first_page, blob.first_page + PagesFor(blob.size)});
  NewPages(0, -int64_t{blob.size});
}

// Leaves are read only if they may have blobs.
void Tree::DropEntries(const TreePage& page, size_t first, size_t count) {
  const Paging paging = root().head().paging;
  if (page.is_leaf() && paging.blob_bytes == 0) return;
  int64_t blob_bytes = 0;
  const auto drop = [&](const auto& self, const TreePage& from, size_t at, size_t end) -> void {
    for (; at < end; ++at) {
      const TreeEntry entry = from.EntryAt(at);
      for (const Blob blob : {entry.key.blob, entry.value.blob}) {
        if (blob.first_page == 0) continue;
        key_.DeletePages(
            {paging.generation, blob.first_page, blob.first_page + PagesFor(blob.size)});
        blob_bytes += blob.size;
      }
      if (from.is_leaf()) continue;
      DropPage(from.ChildAt(at));
      if (from.level() == 1 && paging.blob_bytes == 0) continue;
      const TreePage child = Read(from.ChildAt(at));
      self(self, child, 0, child.count());
    }
  };
  drop(drop, page, first, first + count);
  if (blob_bytes > 0) NewPages(0, -blob_bytes);
}

void Tree::CopyTo(KeyRef& target) {
  TreeHead head = root().head();
  const PageRun pages = PageRun::Of(key_.value());
  const bool has_pages = pages.end > pages.first;
  // Other copies learn of a generation only from its pages.
  has_pages ? void(head.paging.generation = key_.attempt().NewGeneration())
            : void(head.paging = {});
  const Slot slot = target.slot();
  const auto copy_page = [&](uint64_t number) {
    const PageName from = NameOf(number), to(slot, head.paging.generation, number);
    const Value value = key_.OpenPage(from).value();
    if (key_.attempt().MayWrite(value.bytes.size())) {
      target.OpenPage(to, KeyRef::IfAbsent::kMissing).Write(value);
    }
    return value.bytes;
  };
  const auto copy_below = [&](const auto& self, const TreePage& page) -> void {
    if (page.is_leaf() && head.paging.blob_bytes == 0) return;
    for (size_t at = 0; at < page.count() && !key_.attempt().too_large(); ++at) {
      const TreeEntry entry = page.EntryAt(at);
      for (const Blob blob : {entry.key.blob, entry.value.blob}) {
        for (uint64_t each = 0; each < PagesFor(blob.size); ++each)
          copy_page(blob.first_page + each);
      }
      if (page.is_leaf()) continue;
      const std::string_view child = copy_page(page.ChildAt(at));
      if (!child.empty()) self(self, TreePage(child));
    }
  };
  copy_below(copy_below, root());
  target.Write({type_, key_.value().deadline, root().WithHead(head)});
}

uint64_t Tree::EstimateBytes() {
  const uint64_t own = key_.value().bytes.size() + root().head().paging.blob_bytes;
  const TreeCursor middle(*this, size() / 2);
  const TreePage leaf = middle.PageAt(middle.leaf());
  return is_one_page() || doomed() ? own : own + size() * leaf.body().size() / leaf.count();
}

}  // namespace ridge
