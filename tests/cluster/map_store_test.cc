#include "cluster/map_store.h"

#include <catch2/catch.hpp>
#include <future>

#include "tests/cluster/store_helpers.h"

namespace ridge {
namespace {

// A place to keep a map, empty at first. Each kind of store has one, listed in CONTRACT_TEST.
struct FileBackend {
  MapAccess access() const { return {"file://" + scratch / "some/map"}; }
  void Wipe() const { std::filesystem::remove_all(scratch / "some/map"); }

  ScratchDirectory scratch;
};

struct EtcdBackend {
  MapAccess access() const { return {etcd.url()}; }
  void Wipe() const { Administer(access(), "kv/deleterange", {{"key", TestKey()}}); }

  EtcdServer etcd;
};

#define CONTRACT_TEST(name) TEMPLATE_TEST_CASE(name, "", FileBackend, EtcdBackend)

CONTRACT_TEST("a reader gets the newest map, and only if it is news") {
  const TestType backend;
  const auto reader = Open(backend.access());
  CHECK_FALSE(Must(reader->ReadNewer(0)));
  const ShardMap first = WriteVersions(*Open(backend.access()), 1);
  CHECK(Must(reader->ReadNewer(0)) == first);
  const ShardMap last = WriteVersions(*Open(backend.access()), 20, first);
  CHECK(Must(reader->ReadNewer(0)) == last);
  CHECK(Must(reader->ReadNewer(first.version)) == last);
  CHECK_FALSE(Must(reader->ReadNewer(last.version)));
}

CONTRACT_TEST("a swap from an outdated version loses, however old it is") {
  const TestType backend;
  const auto store = Open(backend.access());
  std::vector<ShardMap> history = {SampleMap()};
  for (int i = 0; i < 20; ++i) history.push_back(WriteVersions(*store, 1, history.back()));
  for (size_t i = 0; i + 1 < history.size(); ++i) {
    CHECK(absl::IsAborted(store->CompareAndSwap(history[i]).status()));
  }
  CHECK(Must(store->ReadNewer(0)) == history.back());
}

CONTRACT_TEST("a map that was wiped is missed by its reader, and a swap from it loses") {
  const TestType backend;
  // The last is the same cluster's map, restored from a backup and since written to.
  for (const auto& [versions, other_cluster, complaint] :
       {std::tuple(0, 1, "is gone"), std::tuple(1, 1, "gone back from version 2 to 1"),
        std::tuple(2, 1, "taken its place"), std::tuple(2, 0, "taken its place")}) {
    backend.Wipe();
    const auto store = Open(backend.access());
    const ShardMap wiped = WriteVersions(*store, 2);
    backend.Wipe();
    ShardMap other = wiped;
    other.version = 0;
    other.cluster_id += other_cluster;
    other = WriteVersions(*Open(backend.access()), versions, other);

    const absl::Status missed = store->ReadNewer(wiped.version).status();
    CHECK(absl::IsFailedPrecondition(missed));
    CHECK_THAT(MessageOf(missed), Catch::Contains(complaint));
    CHECK(absl::IsAborted(store->CompareAndSwap(wiped).status()));
    if (other_cluster)
      CHECK(absl::IsAborted(Open(backend.access())->CompareAndSwap(wiped).status()));
    CHECK(Must(store->ReadNewer(0)).value_or(other) == other);
  }
}

CONTRACT_TEST("a watch tells of every change, from before there is a map and after a wipe") {
  const TestType backend;
  Follower follower(backend.access());
  const auto store = Open(backend.access());
  for (int life = 0; life < 2; ++life) {
    ShardMap map = SampleMap();
    for (int i = 0; i < 3; ++i) CHECK(follower.Reaches(map = WriteVersions(*store, 1, map)));
    backend.Wipe();
  }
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
    writer = std::async(std::launch::async,
                        [store = Open(backend.access())] { return CountUp(*store, 15); });
  }
  for (auto& writer : writers) Must(writer.get());
  CHECK(Must(Open(backend.access())->ReadNewer(0))->next_id == SampleMap().next_id + 4 * 15);
}

TEST_CASE("the file store keeps every version's name, but only recent contents") {
  const FileBackend backend;
  CHECK_FALSE(Must(Open(backend.access())->ReadNewer(0)));
  CHECK_FALSE(std::filesystem::exists(backend.scratch / "some/map"));
  WriteVersions(*Open(backend.access()), 20);
  int names = 0;
  int filled = 0;
  for (const auto& entry : std::filesystem::directory_iterator(backend.scratch / "some/map")) {
    ++names;
    filled += entry.file_size() > 0;
  }
  CHECK(names == 20);
  CHECK(filled == 8);
}

TEST_CASE("the file store finds its newest map after the emptied ones were cleared away") {
  const FileBackend backend;
  const auto reader = Open(backend.access());
  const ShardMap first = WriteVersions(*reader, 1);
  const ShardMap last = WriteVersions(*Open(backend.access()), 12, first);
  for (const auto& entry : std::filesystem::directory_iterator(backend.scratch / "some/map")) {
    if (entry.file_size() == 0) std::filesystem::remove(entry);
  }
  CHECK(Must(reader->ReadNewer(first.version)) == last);
}

TEST_CASE("a damaged newest map file is an error, not a step back") {
  const FileBackend backend;
  const auto store = Open(backend.access());
  const ShardMap map = WriteVersions(*store, 3);
  backend.scratch.Put("some/map/map-0000000003", GENERATE("", "ridge-map 1 0000000000000000\n{}"));
  CHECK_THAT(ErrorOf(store->ReadNewer(0)), Catch::Contains("map-0000000003 is damaged"));
  CHECK(absl::IsDataLoss(store->ReadNewer(1).status()));
  CHECK(absl::IsAborted(store->CompareAndSwap(map).status()));
}

TEST_CASE("a file URL has an absolute path") {
  CHECK(Must(OpenMapStore({"file:///some/folder"}, SystemFiles()))->url() == "file:///some/folder");
  for (const char* url : {"", "/some/folder", "file://", "file://folder", "other://127.0.0.1/x"}) {
    CHECK_THAT(ErrorOf(OpenMapStore({url}, SystemFiles())),
               Catch::Contains("--map") && Catch::Contains("file:///some/folder"));
  }
}

}  // namespace
}  // namespace ridge
