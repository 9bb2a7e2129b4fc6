#include <catch2/catch.hpp>

#include "cluster/file_map_store.h"
#include "tests/cluster/sample_maps.h"
#include "tests/support/fake_disk.h"
#include "tests/support/status_checks.h"

namespace ridge {
namespace {

uint64_t VersionOn(FakeDisk& disk) {
  return Must(MakeFileMapStore(disk, "/some/map")->ReadNewer(0)).value_or(ShardMap()).version;
}

TEST_CASE("a power cut never takes back a map that was written or read") {
  FakeDisk disk;
  ShardMap map = SampleMap();
  disk.OnStep([&] {
    for (const Loss loss : {Loss::kNone, Loss::kDropUnsynced, Loss::kTear}) {
      const auto crashed = disk.AfterPowerCut(loss, disk.steps());
      const uint64_t seen = VersionOn(*crashed);
      CHECK((seen == map.version || seen == map.version + 1));
      CHECK(VersionOn(*crashed->AfterPowerCut(Loss::kDropUnsynced, 0)) == seen);
    }
  });
  const auto store = MakeFileMapStore(disk, "/some/map");
  for (int i = 0; i < 12; ++i) map.version = Must(store->CompareAndSwap(map));
  CHECK(VersionOn(*disk.AfterPowerCut(Loss::kDropUnsynced, 0)) == 12);
}

}  // namespace
}  // namespace ridge
