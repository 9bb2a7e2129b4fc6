#include <catch2/catch.hpp>
#include <functional>

#include "node/check/check_generations.h"
#include "node/keyspace/field_deadlines.h"
#include "tests/support/sim_rows.h"
#include "tests/support/status_checks.h"
#include "tests/support/test_store.h"

namespace ridge {
namespace {

// A store with a hash "k" of several leaves, a long value and a dated field, and ways to damage it.
struct StoredHash {
  StoredHash() {
    for (int number = 100; number < 160; ++number) {
      commands.Run(fmt::format("HSET k {} {}", number, std::string(100, 'v')));
    }
    commands.Run("HSET k long " + std::string(kPageBytes + 5, 'v'));
    blob = RootOf("k").head().paging.next_page - 2;
    commands.Run("HPEXPIRE k 5000 FIELDS 1 100");
    root = RootOf("k").WithHead(RootOf("k").head());
    generation = TreePage(root).head().paging.generation;
    REQUIRE(TreePage(root).level() == 1);
  }

  Store& store() { return commands.keys().store(); }
  static std::string RecordRow(std::string_view key) {
    return rows::RecordKey(SlotOf(key), 0, key);
  }
  std::string RowOfPage(uint64_t number) const {
    return rows::PageKey(SlotOf("k"), 0, generation, number);
  }
  std::string RowOfChild(size_t at) const { return RowOfPage(TreePage(root).ChildAt(at)); }

  // Valid until the next call.
  Value Get(std::string_view row) {
    Must(store().Get({&row, 1}, [&](size_t, std::string_view value) { read = value; }));
    return rows::ReadValue(read).value();
  }
  TreePage RootOf(std::string_view key) {
    commands.keys().Settle();
    return TreePage(Get(RecordRow(key)).bytes);
  }
  // A missing value deletes the row.
  void Put(const std::string& row, const Value& value) {
    Buffer bytes;
    rows::AppendValue(bytes, value);
    const auto writer = store().Write();
    value.exists() ? writer->Put(row, bytes.view()) : writer->Delete(row);
    if (!value.exists()) writer->Put(rows::kOrderKey, BytesOf(DatabaseOrder()));
    Must(writer->Commit());
  }
  void Change(const std::string& row, const std::function<void(std::string&)>& change) {
    const Value old = Get(row);
    std::string bytes(old.bytes);
    change(bytes);
    Put(row, {old.type, old.deadline, bytes});
  }
  void ChangeHead(const std::function<void(TreeHead&)>& change) {
    TreeHead head = TreePage(root).head();
    change(head);
    Change(RecordRow("k"), [&](std::string& bytes) { bytes = TreePage(root).WithHead(head); });
  }
  void Finds(const std::string& text) {
    CHECK_THAT(FindingsAboutRows(store()), Catch::Contains(text));
  }

  test_store::TestStore commands;
  std::string read, root;
  uint64_t generation = 0, blob = 0;
};

TEST_CASE_METHOD(StoredHash, "a check accepts sound collections of every shape") {
  // These differ only in the second page of their blobs, and so make long separators.
  for (int number = 0; number < 40; ++number) {
    const std::string member = std::string(kPageBytes, 'm') + std::to_string(number);
    commands.Run("SADD set " + member);
    commands.Run("ZADD sorted 1 " + member);
    commands.Run("RPUSH list " + member.substr(number % 2 * (kPageBytes - 500)));
    commands.Run(fmt::format("HSETEX k PX {} FIELDS 1 {} value", 9000 + number, member));
  }
  commands.Run("SADD small \"\" a");
  commands.Run("XGROUP CREATE grouped group 0 MKSTREAM");
  commands.Run("XADD emptied MAXLEN 0 * field " + std::string(kPageBytes, 'v'));
  commands.Run("PEXPIRE k 1000");
  commands.Run("COPY k other DB 3");
  commands.keys().Run(0, [](Attempt& attempt) {
    DatabaseOrder order;
    std::swap(order.numbers[0], order.numbers[5]);
    attempt.Reorder(order);
  });
  commands.keys().Settle();
  CHECK_THAT(FindingsAboutRows(store()), Catch::Equals(""));
}

TEST_CASE_METHOD(StoredHash, "a check names a collection with a page that is amiss") {
  SECTION("missing") {
    Put(GENERATE(false, true) ? RowOfChild(1) : RowOfPage(blob + 1), {});
    Finds("key \"k\" in database 0 lacks page");
  }
  SECTION("of another type") {
    Put(RowOfChild(1), {.type = ValueType::kSet, .bytes = Get(RowOfChild(1)).bytes});
    Finds("of the wrong type");
  }
  SECTION("with an entry that overruns") {
    Change(RowOfChild(1),
           [](std::string& page) { page[TreePage(page).StartOf(0) - page.data()] = -1; });
    Finds("has a malformed page");
  }
  SECTION("with a key that belongs in another") {
    const bool rises = GENERATE(false, true);
    Change(RowOfChild(2), [&](std::string& bytes) {
      const TreePage page(bytes);
      bytes[page.EntryAt(rises ? page.count() - 1 : 0).key.bytes.data() + 1 - bytes.data()] =
          rises ? '9' : '0';
    });
    Finds("has entries out of order");
  }
  SECTION("too short for its blob") {
    Change(RowOfPage(blob + 1), [](std::string& page) { page.pop_back(); });
    Finds("does not match its blob");
  }
  SECTION("unreachable") {
    Put(RowOfPage(77), Get(RowOfChild(0)));
    Finds("has pages that nothing leads to: 1");
  }
  SECTION("in another database") {
    Put(rows::PageKey(SlotOf("k"), 1, generation, 1), Get(RowOfChild(0)));
    Finds("of database 1 belong to no key");
  }
}

TEST_CASE_METHOD(StoredHash, "a check names a collection whose root is wrong") {
  SECTION("total") {
    Change(RecordRow("k"), [](std::string& page) { TreePage(page).Recount(page.data(), 1, 1); });
    Finds("entries under page");
  }
  SECTION("level") {
    Change(RecordRow("k"), [](std::string& page) { ++page[1 + page[0]]; });
    Finds("at the wrong level");
  }
  SECTION("blob bytes") {
    ChangeHead([](TreeHead& head) { head.paging.blob_bytes = 0; });
    Finds("has 16389 bytes in blobs, but counts 0");
  }
  SECTION("next page") {
    ChangeHead([](TreeHead& head) { --head.paging.next_page; });
    Finds("which it has not given out");
  }
  SECTION("generation") {
    ChangeHead([](TreeHead& head) { ++head.paging.generation; });
    Finds("has a generation that was never given out");
  }
  SECTION("no entries") {
    Put(RecordRow("k"), {.type = ValueType::kHash, .bytes = TreePage::kEmpty});
    Finds("is empty");
  }
  SECTION("dated fields, or a key's deadline before its record's") {
    const auto meta = GENERATE(FieldDeadlines{kNoDeadline, 2}, FieldDeadlines{7, 1});
    ChangeHead([&](TreeHead& head) { head.meta = BytesOf(meta); });
    Finds("is at odds with its fields' deadlines");
  }
  SECTION("a record's deadline after a field's") {
    Put(RecordRow("k"), {ValueType::kHash, Get(RecordRow("k")).deadline + 1, root});
    Finds("is at odds with its fields' deadlines");
  }
}

TEST_CASE_METHOD(StoredHash, "a check names a list that has one page in place of another") {
  for (int count = 0; count < 6; ++count) commands.Run("RPUSH list " + std::string(900, 'v'));
  REQUIRE(RootOf("list").count() == 3);
  Change(RecordRow("list"), [](std::string& bytes) {
    const TreePage page(bytes);
    PutU48(&bytes[page.StartOf(2) - TreePage::kChildBytes - bytes.data()], page.ChildAt(0));
  });
  Finds("key \"list\" in database 0 uses a page twice");
}

TEST_CASE_METHOD(StoredHash, "a check finds shared and stray generations, however few it holds") {
  for (int number = 0; number < 6; ++number) commands.Run(fmt::format("COPY k copy{}", number));
  commands.keys().Settle();
  Put(RecordRow("copy4"), Get(RecordRow("copy3")));

  CheckTranscript report;
  Findings findings(report, "store");
  GenerationCheck check(store(), findings, GENERATE(1, 2, 3, 100));
  const auto cursor = store().Read("s");
  for (cursor->Seek("r"); cursor->valid(); cursor->Next()) {
    check.Add(rows::KeyParts(cursor->key()), rows::ReadValue(cursor->value()).value());
  }
  Must(check.Finish());
  CHECK_THAT(report.text, Catch::Contains("shares its generation") &&
                              Catch::Contains(fmt::format("in slot {} of", SlotOf("copy4"))));
  CHECK_THAT(report.text, !Catch::Contains(fmt::format("in slot {} of", SlotOf("copy5"))));
}

}  // namespace
}  // namespace ridge
