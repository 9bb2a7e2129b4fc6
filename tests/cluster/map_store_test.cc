#include "cluster/map_store.h"

#include <catch2/catch.hpp>
#include <future>

#include "tests/cluster/sample_maps.h"
#include "tests/support/scratch_directory.h"
#include "tests/support/status_checks.h"

namespace ridge {
namespace {

// A place to keep a map, empty at first. Each kind of store has one, listed in CONTRACT_TEST.
struct FileBackend {
  std::unique_ptr<MapStore> Connect() const {
    return Must(OpenMapStore({"file://" + scratch / "map"}, SystemFiles()));
  }
  void Wipe() const { std::filesystem::remove_all(scratch / "map"); }

  ScratchDirectory scratch;
};

#define CONTRACT_TEST(name) TEMPLATE_TEST_CASE(name, "", FileBackend)

ShardMap WriteVersions(MapStore& store, int count, ShardMap map = SampleMap()) {
  for (int i = 0; i < count; ++i) {
    ++map.next_id;
    map.version = Must(store.CompareAndSwap(map));
  }
  return map;
}

CONTRACT_TEST("a reader gets the newest map, and only if it is news") {
  const TestType backend;
  const auto reader = backend.Connect();
  CHECK_FALSE(Must(reader->ReadNewer(0)));
  const ShardMap first = WriteVersions(*backend.Connect(), 1);
  CHECK(Must(reader->ReadNewer(0)) == first);
  const ShardMap last = WriteVersions(*backend.Connect(), 20, first);
  CHECK(Must(reader->ReadNewer(0)) == last);
  CHECK(Must(reader->ReadNewer(first.version)) == last);
  CHECK_FALSE(Must(reader->ReadNewer(last.version)));
}

CONTRACT_TEST("a swap from an outdated version loses, however old it is") {
  const TestType backend;
  const auto store = backend.Connect();
  std::vector<ShardMap> history = {SampleMap()};
  for (int i = 0; i < 20; ++i) history.push_back(WriteVersions(*store, 1, history.back()));
  for (size_t i = 0; i + 1 < history.size(); ++i) {
    CHECK(absl::IsAborted(store->CompareAndSwap(history[i]).status()));
  }
  CHECK(Must(store->ReadNewer(0)) == history.back());
}

CONTRACT_TEST("a swap from a map that was wiped loses") {
  const TestType backend;
  const auto store = backend.Connect();
  const ShardMap wiped = WriteVersions(*store, 2);
  backend.Wipe();
  ShardMap other = SampleMap();
  ++other.cluster_id;
  other = WriteVersions(*backend.Connect(), GENERATE(0, 1, 2), other);
  CHECK(absl::IsAborted(store->CompareAndSwap(wiped).status()));
  CHECK(Must(store->ReadNewer(0)).value_or(other) == other);
}

absl::Status CountUp(MapStore& store, int times) {
  while (times > 0) {
    RIDGE_ASSIGN_OR_RETURN(const std::optional<ShardMap> newest, store.ReadNewer(0));
    ShardMap map = newest.value_or(SampleMap());
    ++map.next_id;
    const absl::Status swapped = store.CompareAndSwap(map).status();
    if (absl::IsAborted(swapped)) continue;
    RIDGE_RETURN_IF_ERROR(swapped);
    --times;
  }
  return absl::OkStatus();
}

CONTRACT_TEST("racing writers lose no update") {
  const TestType backend;
  std::vector<std::future<absl::Status>> writers(4);
  for (auto& writer : writers) {
    writer =
        std::async(std::launch::async, [store = backend.Connect()] { return CountUp(*store, 15); });
  }
  for (auto& writer : writers) Must(writer.get());
  CHECK(Must(backend.Connect()->ReadNewer(0))->next_id == SampleMap().next_id + 4 * 15);
}

TEST_CASE("the file store keeps every version's name, but only recent contents") {
  const FileBackend backend;
  CHECK_FALSE(Must(backend.Connect()->ReadNewer(0)));
  CHECK_FALSE(std::filesystem::exists(backend.scratch / "map"));
  WriteVersions(*backend.Connect(), 20);
  int names = 0;
  int filled = 0;
  for (const auto& entry : std::filesystem::directory_iterator(backend.scratch / "map")) {
    ++names;
    filled += entry.file_size() > 0;
  }
  CHECK(names == 20);
  CHECK(filled == 8);
}

TEST_CASE("a damaged newest map file is an error, not a step back") {
  const FileBackend backend;
  const auto store = backend.Connect();
  const ShardMap map = WriteVersions(*store, 3);
  backend.scratch.Put("map/map-0000000003", GENERATE("", "ridge-map 1 0000000000000000\n{}"));
  CHECK_THAT(ErrorOf(store->ReadNewer(0)), Catch::Contains("map-0000000003 is damaged"));
  CHECK(absl::IsDataLoss(store->ReadNewer(1).status()));
  CHECK(absl::IsDataLoss(store->CompareAndSwap(map).status()));
}

TEST_CASE("only file URLs with an absolute path name a map store") {
  CHECK(Must(OpenMapStore({"file:///some/folder"}, SystemFiles()))->url() == "file:///some/folder");
  for (const char* url : {"", "/some/folder", "file://", "file://folder", "other://127.0.0.1/x"}) {
    CHECK_THAT(ErrorOf(OpenMapStore({url}, SystemFiles())),
               Catch::Contains("--map") && Catch::Contains("file:///some/folder"));
  }
}

}  // namespace
}  // namespace ridge
