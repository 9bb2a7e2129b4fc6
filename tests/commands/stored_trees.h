#pragma once

#include <catch2/catch.hpp>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "node/store/rows.h"
#include "node/store/store.h"

namespace ridge::tree_test {

using Contents = std::vector<std::pair<std::string, std::string>>;
using Rows = std::map<std::string, std::string>;

struct StoredTree {
  Contents contents;
  std::string meta;
  int depth = 0;
  size_t leaves = 0;
  size_t long_separators = 0;
};

// Those of keys and pages.
inline Rows RowsOf(Store& store) {
  Rows found;
  for (const rows::Kind kind : {rows::Kind::kPage, rows::Kind::kRecord}) {
    const std::string end = rows::Prefix(kind, kSlots, 0);
    const auto cursor = store.Read(end);
    for (cursor->Seek(rows::Prefix(kind, 0, 0)); cursor->valid(); cursor->Next()) {
      found.emplace(cursor->key(), cursor->value());
    }
  }
  return found;
}

// Reads trees from rows without a Tree's help, and fails the test on anything that is amiss.
class TreeAudit {
 public:
  // By key. Every page belongs to exactly one of them.
  static std::map<std::string, StoredTree> Of(Rows rows) {
    std::map<std::string, StoredTree> trees;
    while (!rows.empty() && rows.rbegin()->first[0] == static_cast<char>(rows::Kind::kRecord)) {
      const std::string row_key = rows.rbegin()->first;
      const std::string name = row_key.substr(rows::kPrefixBytes);
      trees[name] = TreeAudit(rows, SlotOf(name)).Read(row_key);
    }
    Expect(rows.empty(), "a page has leaked");
    return trees;
  }

 private:
  using Bound = std::optional<std::string>;

  TreeAudit(Rows& rows, Slot slot) : rows_(rows), slot_(slot) {}

  static void Expect(bool holds, const char* otherwise) {
    if (!holds) FAIL(otherwise);
  }

  std::string Take(const std::string& row_key) {
    const auto row = rows_.extract(row_key);
    Expect(!row.empty(), "a page is missing, or is used twice");
    const std::optional<Value> value = rows::ReadValue(row.mapped());
    Expect(value && (!IsCollection(value->type) || TreePage::IsSound(value->bytes)),
           "a page is not sound");
    return std::string(value->bytes);
  }

  std::string TakePage(uint64_t number) {
    Expect(number < paging_.next_page, "a page's number has not been given out");
    return Take(rows::PageKey(slot_, 0, paging_.generation, number));
  }

  std::string TakeWhole(const EntryPart& part) {
    if (!part.is_long()) return std::string(part.bytes);
    std::string whole;
    for (uint64_t at = 0; at < PagesFor(part.size()); ++at) {
      whole += TakePage(part.blob.first_page + at);
    }
    Expect(whole.size() == part.size() && whole.starts_with(part.bytes), "a blob is wrong");
    blob_bytes_ += whole.size();
    return whole;
  }

  StoredTree Read(const std::string& row_key) {
    const std::string bytes = Take(row_key);
    const TreePage root(bytes);
    paging_ = root.head().paging;
    tree_.meta = root.head().meta;
    tree_.depth = root.level() + 1;
    Visit(root, "", std::nullopt);
    Expect(blob_bytes_ == paging_.blob_bytes, "the root miscounts its blobs");
    return tree_;
  }

  void Visit(const TreePage& page, const std::string& least, const Bound& end) {
    std::vector<std::string> keys(page.count());
    for (size_t at = 0; at < page.count(); ++at) keys[at] = TakeWhole(page.EntryAt(at).key);
    tree_.leaves += page.is_leaf();
    for (size_t at = 0; at < page.count(); ++at) {
      const std::string& key = keys[at];
      if (page.is_leaf()) {
        Expect(key >= least && (!end || key < *end || end->empty()), "a key is in the wrong leaf");
        tree_.contents.emplace_back(key, TakeWhole(page.EntryAt(at).value));
        continue;
      }
      tree_.long_separators += page.EntryAt(at).key.is_long();
      const std::string bytes = TakePage(page.ChildAt(at));
      const TreePage child(bytes);
      Expect(child.count() > 0 && child.level() + 1 == page.level(), "a child is empty or askew");
      Expect(child.total() == page.TotalAt(at), "a page miscounts its child");
      Visit(child, at == 0 ? least : key, at + 1 < keys.size() ? keys[at + 1] : end);
    }
  }

  Rows& rows_;
  const Slot slot_;
  Paging paging_;
  uint64_t blob_bytes_ = 0;
  StoredTree tree_;
};

}  // namespace ridge::tree_test
