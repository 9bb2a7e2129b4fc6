#include <catch2/catch.hpp>

#include "base/envelope.h"
#include "tests/cluster/sample_maps.h"
#include "tests/support/status_checks.h"

namespace ridge {
namespace {

TEST_CASE("a map survives encoding, formed or not") {
  ShardMap map = SampleMap();
  if (GENERATE(false, true)) map.shards.clear();
  CHECK(Must(DecodeMap(EncodeMap(map), "file")) == map);
}

TEST_CASE("a map that breaks a rule is refused") {
  const auto error_after = [](void (*change)(ShardMap&)) {
    ShardMap map = SampleMap();
    change(map);
    return ErrorOf(DecodeMap(EncodeMap(map), "file"));
  };
  using Catch::Contains;
  CHECK_THAT(error_after([](auto& m) { m.plan.copies = 0; }), Contains("plan"));
  CHECK_THAT(error_after([](auto& m) { m.nodes[1].id = m.nodes[0].id; }), Contains("node's id"));
  CHECK_THAT(error_after([](auto& m) { m.nodes[1].name = "n1"; }), Contains("share a name"));
  CHECK_THAT(error_after([](auto& m) { m.nodes[0].workers = 0; }), Contains("worker count"));
  CHECK_THAT(error_after([](auto& m) { m.shards[0].id = {}; }), Contains("shard's id"));
  CHECK_THAT(error_after([](auto& m) { --m.next_id; }), Contains("copy's id"));
  CHECK_THAT(error_after([](auto& m) { ++m.shards[1].slots.first; }), Contains("cover"));
  CHECK_THAT(error_after([](auto& m) { ++m.shards[1].slots.last; }), Contains("cover"));
  CHECK_THAT(error_after([](auto& m) { m.shards.pop_back(); }), Contains("cover"));
  CHECK_THAT(error_after([](auto& m) { m.shards[0].copies.clear(); }), Contains("no copy"));
  CHECK_THAT(error_after([](auto& m) { m.shards[0].copies[0].node = {}; }), Contains("unknown"));
  CHECK_THAT(error_after([](auto& m) { m.shards[0].copies[1].node = m.shards[0].primary(); }),
             Contains("two copies"));
  CHECK_THAT(error_after([](auto& m) { m.last_epoch = {}; }), Contains("epoch"));
  CHECK_THAT(error_after([](auto& m) { m.shards[0].homes.pop_back(); }), Contains("homes"));
}

TEST_CASE("a sound envelope around JSON that is not a map is refused") {
  const std::string text = EncodeMap(SampleMap());
  std::string body(Must(OpenEnvelope("ridge-map", 1, text, "file")));
  const std::string_view field = R"("peer_port":7001)";
  body.replace(body.find(field), field.size(),
               GENERATE("", R"("port":1)", R"("peer_port":"1")", R"("peer_port":70001)",
                        R"("peer_port":-1)", R"("peer_port":1,"extra":1)"));
  CHECK_THAT(ErrorOf(DecodeMap(WrapInEnvelope("ridge-map", 1, body), "file")),
             Catch::StartsWith("file is not a valid map"));
}

TEST_CASE("a map in a newer format is refused as such") {
  const std::string text = WrapInEnvelope("ridge-map", 2, "{}");
  CHECK(absl::IsFailedPrecondition(DecodeMap(text, "file").status()));
}

}  // namespace
}  // namespace ridge
