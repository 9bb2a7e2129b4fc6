#include <catch2/catch.hpp>

#include "base/envelope.h"
#include "node/identity.h"
#include "node/log/log_writer.h"
#include "node/store/rocks_store.h"
#include "node/store/rows.h"
#include "tests/simulation/check_disk.h"
#include "tests/support/sim_writers.h"
#include "tests/support/status_checks.h"

namespace ridge {
namespace {

using Catch::Contains;

std::string Varints(auto... numbers) {
  Buffer bytes;
  AppendVarints(bytes, numbers...);
  return std::string(bytes.view());
}

// A lone node that was stopped. Its one shard has a log of several segments, and was never cut.
struct Stopped {
  Stopped() {
    Must(cluster.Start());
    SimClient client(cluster);
    for (int count = 0; count < 15; ++count) client.Call("INCR counter");
    Must(cluster.node(0).StopCleanly());
    cluster.CrashAll(Loss::kNone);
    segments = cluster.LogFiles(0, ".wal");
    copy = cluster.map().shards[0].copies[0].id;
    store = fmt::format("/data/shards/{}", static_cast<uint32_t>(copy));
  }

  FakeDisk& disk() { return cluster.disk(0); }

  // Gives the store these rows, with a position and a generation.
  std::string CheckWith(std::map<std::string, std::string> added) {
    added.emplace(rows::kPositionKey, Varints(0, 0, 0));
    added.emplace(rows::kGenerationKey, Varints(5));
    {
      const auto stores = MakeRocksStores("/data/shards", {.env = disk().env()});
      const auto opened = Must(stores->Open(copy, /*create=*/false));
      const auto writer = opened->Write();
      for (const auto& [key, value] : added) writer->Put(key, value);
      Must(writer->Commit());
    }
    return Check(disk());
  }

  std::string CheckWithEntry(CopyId of, const Entry& entry) {
    NodeLog log(disk(), "/data/log", Must(ReadIdentity(disk(), "/data")).disk_id,
                {.segment_bytes = cluster.options().segment_bytes});
    Must(log.MakeRoomToStart());
    Must(log.files().Survey(/*is_new=*/false));
    Buffer payload;
    AppendLogRecord(payload, of, entry);
    Must(LogWriter(log).Write(payload.view(), {}));
    return Check(disk());
  }

  SimCluster cluster{{.plan = {.shards = 1}, .workers = 1, .log_budget_bytes = 1 << 20}};
  std::vector<std::string> segments;
  CopyId copy{};
  std::string store;
};

const Slot kSlot = SlotOf("k");
const std::string kRecord = rows::RecordKey(kSlot, 0, "k");
const std::string kCount = rows::Prefix(rows::Kind::kCount, kSlot, 0);

std::string PageRow(uint64_t generation, uint64_t number) {
  return rows::PageKey(kSlot, 0, generation, number);
}

std::string LongRecord(uint64_t generation, uint64_t size) {
  return Varints(ValueType::kLongString, 0).append(BytesOf(LongString{generation, size}));
}

TEST_CASE("a check finds nothing wrong after a power cut, and changes nothing") {
  SimCluster cluster(
      {.seed = GENERATE(1U, 2U), .plan = GENERATE(ClusterPlan{1, 1, 2}, kThreeCopies)});
  Must(cluster.Start());
  SimClient client(cluster);
  client.Call("SET long " + std::string(3 * kPageBytes, 'x') + " EX 1000");
  client.Call("SETRANGE sparse 100000 x");
  SimLedger ledger;
  SimWriters(cluster, ledger).Write(150);
  cluster.CrashAll(Loss::kTear);
  FakeDisk& disk = cluster.disk(0);
  const uint64_t steps = disk.steps();
  CHECK_THAT(Check(disk), Catch::Equals(""));
  // Reading a map syncs its folder.
  CHECK(disk.steps() == steps + (cluster.size() == 1 ? 1 : 0));
}

TEST_CASE_METHOD(Stopped, "a check names each damaged frame, and the entries that are lost") {
  disk().FlipByte(segments[0], 2 * kBlockBytes + 42);
  disk().FlipByte(segments[1], kBlockBytes + 4);
  CHECK_THAT(Check(disk()), Contains(segments[0] + ": the frame at byte 8192 is damaged") &&
                                Contains(segments[1] + ": the frame at byte 4096 is damaged") &&
                                Contains("slots 0-16383: entries"));
}

TEST_CASE_METHOD(Stopped, "a check names a file that is missing or damaged") {
  const std::vector<std::string> paths = {"/data/identity", "/data/log/roll",
                                          "/data/map/map-0000000001", segments[1],
                                          store + "/CURRENT"};
  const std::string& path = paths[GENERATE(range(0, 5))];
  const bool missing = GENERATE(false, true);
  CAPTURE(path, missing);
  missing ? Must(disk().Remove(path)) : disk().FlipByte(path, 3);
  const std::string folder = path.substr(0, path.rfind('/'));
  CHECK_THAT(Check(disk()),
             Catch::StartsWith(folder) && Contains(missing || folder == store ? folder : path));
}

TEST_CASE_METHOD(Stopped, "a check names a damaged table") {
  REQUIRE(CheckWith({{kRecord, Varints(1, 0)}, {kCount, Varints(1, 0)}}).empty());
  const std::vector<std::string> names = Must(disk().List(store));
  const std::string& table =
      *std::ranges::find_if(names, [](const std::string& name) { return name.ends_with(".sst"); });
  disk().FlipByte(store + "/" + table, 10);
  CHECK_THAT(Check(disk()), Catch::StartsWith(store) && Contains(table));
}

TEST_CASE_METHOD(Stopped, "a check names an entry that could not be replayed") {
  const Epoch epoch = cluster.map().shards[0].epoch;
  SECTION("malformed") {
    CHECK_THAT(CheckWithEntry(copy, {.position = {epoch, 1}, .effects = "\x7f"}),
               Contains("entry 1 of shard") && Contains("its effects are malformed"));
  }
  SECTION("with a page or an edit that is not sound") {
    Buffer effects;
    if (GENERATE(false, true)) {
      AppendEditEffect(effects, 0, "k", /*is_page=*/false, {.at = 9, .amount = 9, .bytes = "x"});
    } else {
      const std::string page = TreePage::Build(0, std::array<std::string_view, 1>{"\x40short"});
      AppendEffect(effects, {Effect::Kind::kWrite, 0, "k", {}, {ValueType::kSet, 0, page}});
    }
    CHECK_THAT(CheckWithEntry(copy, {.position = {epoch, 1}, .effects = effects.view()}),
               Contains("its effects are malformed"));
  }
  SECTION("after a gap") {
    CHECK_THAT(CheckWithEntry(copy, {{epoch, 99}, epoch}), Contains("to 98 are missing"));
  }
  SECTION("of another copy") {
    CHECK_THAT(CheckWithEntry(CopyId{99}, {{epoch, 1}}), Contains("copy 99, which is not here"));
  }
  SECTION("of a later epoch") {
    CHECK_THAT(CheckWithEntry(copy, {{Epoch{99}, 1}}), Contains("newer than the map"));
  }
}

TEST_CASE_METHOD(Stopped, "a check names rows that are malformed or disagree") {
  using Rows = std::map<std::string, std::string>;
  const auto [added, finding] = GENERATE(table<Rows, std::string>({
      {{{"x\n\xfe", ""}}, R"(row "x\n\xfe" is malformed)"},
      {{{kRecord, Varints(5, 0)}, {kCount, Varints(1, 0)}}, "k\" is malformed"},
      {{{std::string(rows::kKeptRepliesKey), "short"}}, "row \"k\" is malformed"},
      {{{rows::RecordKey(1, 0, "k"), Varints(1, 0)}}, "key \"k\" in database 0 is kept in slot 1"},
      {{{kRecord, Varints(1, 0)}}, "has 1 keys and 0 deadlines, but counts 0 and 0"},
      {{{kCount, Varints(2, 1)}}, "has 0 keys and 0 deadlines, but counts 2 and 1"},
      {{{kRecord, Varints(1, 77)}, {kCount, Varints(1, 1)}}, "deadline 77, which the index lacks"},
      {{{rows::DeadlineKey(kSlot, 0, 77, "k"), ""}}, "deadline 77, which it does not have"},
      {{{std::string(rows::kOrderKey), std::string(kDatabases, 1)}}, "row \"o\" is malformed"},
      {{{PageRow(3, 0), "x"}}, "x00\" is malformed"},
      {{{PageRow(3, 0), Varints(1, 0)}}, "belong to no key"},
      {{{PageRow(3, uint64_t{1} << 32), Varints(1, 0)}, {kRecord, LongRecord(3, kPageBytes)}},
       "reach to byte 70368744177664"},
      {{{PageRow(3, 2), Varints(1, 0) + "xx"}, {kRecord, LongRecord(3, 2 * kPageBytes + 1)}},
       "reach to byte 32770"},
      {{{kRecord, LongRecord(6, 2 * kPageBytes)}}, "generation that was never given out"},
  }));
  CHECK_THAT(CheckWith(added), Catch::StartsWith(store + " (shard ") && Contains(finding));
}

TEST_CASE_METHOD(Stopped, "a check shows only a store's first findings") {
  std::map<std::string, std::string> added;
  for (int number = 0; number < 50; ++number) added["x" + std::to_string(number)];
  const std::string text = CheckWith(added);
  CHECK(std::ranges::count(text, '\n') == Findings::kMostShown + 1);
  CHECK_THAT(text, Catch::EndsWith(": and 30 more\n"));
}

TEST_CASE_METHOD(Stopped, "a check refuses a newer format, and a folder that is not Ridge's") {
  CHECK_THAT(Check(disk(), "/"), Catch::StartsWith("refused: / is not a Ridge data directory"));
  Must(ReplaceFile(disk(), "/data/identity", WrapInEnvelope("ridge-data", 9, "{}")));
  CHECK_THAT(Check(disk()), Catch::StartsWith("refused: /data/identity has format version 9"));
}

}  // namespace
}  // namespace ridge
