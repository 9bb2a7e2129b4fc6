#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <catch2/catch.hpp>
#include <cmath>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "node/types/geo_shape.h"
#include "protocol/errors.h"
#include "tests/support/test_store.h"

namespace ridge::test_store {
namespace {

void AddSicily(TestStore& store) {
  REQUIRE(store.Run("GEOADD s 13.361389 38.115556 Palermo 15.087269 37.502669 Catania "
                    "12.758489 38.788135 edge1 17.241510 38.788135 edge2") == 4);
}

TEST_CASE("GEOADD counts new places, and with CH those that move") {
  TestStore store;
  CHECK(store.Run("GEOADD g XX 1 2 a") == 0);
  CHECK(store.Run("EXISTS g") == 0);
  CHECK(store.Run("GEOADD g 1 2 a 3 4 b 1 2 a") == 2);
  CHECK(store.Run("GEOADD g CH 1 2 a") == 0);
  CHECK(!store.wrote());
  CHECK(store.Run("GEOADD g NX CH 5 5 a 5 5 c") == 1);
  CHECK(store.Run("GEOADD g XX CH 5 5 b 5 5 d") == 1);
  CHECK(store.Run("GEOADD g 6 6 a") == 0);
  CHECK(store.Run("GEOSEARCH g FROMLONLAT 5 5 BYRADIUS 200 km ASC") == Array({"b", "c", "a"}));
}

TEST_CASE("places read back with Valkey's digits") {
  TestStore store;
  AddSicily(store);
  store.Run("GEOADD s 180 85.05112878 top -180 -85.05112878 bottom");
  CHECK(store.Run("GEOPOS s Palermo none top bottom") ==
        Array({Array({"13.36138933897018433", "38.11555639549629859"}), Wire("*-1\r\n"),
               Array({"180", "85.0511287799999991"}),
               Array({"-179.99999731779098511", "-85.05112751263942528"})}));
  CHECK(store.Run("GEOHASH s Palermo none top bottom") ==
        Array({"sqc8b49rny0", kNil, "bp05b5048p0", "00bh0hbj200"}));
  CHECK(store.Run("GEODIST s Palermo Catania") == "166274.1516");
  CHECK(store.Run("GEODIST s Palermo Catania MI") == "103.3182");
  CHECK(store.Run("GEODIST s top bottom ft") == "62072980.9353");
  CHECK(store.Run("GEODIST s top top km") == "0.0000");
  CHECK(store.Run("GEODIST s top none") == kNil);
  CHECK(store.Run("GEOHASH none a") == Array({kNil}));
}

TEST_CASE("any score is a place on the map") {
  CHECK(PlaceOfScore(-5).latitude == kLatitudes.limit);
  CHECK(PlaceOfScore(-INFINITY).longitude == 180);
  CHECK(PlaceOfScore(1e19).longitude == 180);
  CHECK(PlaceOfScore(INFINITY).longitude == PlaceOfScore(0).longitude);
}

TEST_CASE("in RESP3 coordinates are doubles, and distances are not") {
  TestStore store(Resp::kV3);
  AddSicily(store);
  const Answer point = Wire("*2\r\n,15.08726745843887329\r\n,37.50266842333162032\r\n");
  CHECK(store.Run("GEOPOS s Catania none") == Array({point, Wire("_\r\n")}));
  CHECK(store.Run("GEORADIUS s 15 37 100 km WITHCOORD WITHHASH WITHDIST") ==
        Array({Array({"Catania", "56.4413", 3479447370796909, point})}));
}

TEST_CASE("a search for places orders and cuts its result as asked") {
  TestStore store;
  AddSicily(store);
  const auto search = [&](const std::string& options) {
    return store.Run("GEOSEARCH s FROMLONLAT 15 37 BYBOX 400 400 km " + options);
  };
  CHECK(search("") == Array({"Palermo", "edge1", "Catania", "edge2"}));
  CHECK(search("ASC") == Array({"Catania", "Palermo", "edge2", "edge1"}));
  CHECK(search("COUNT 2") == Array({"Catania", "Palermo"}));
  CHECK(search("COUNT 2 DESC") == Array({"edge1", "edge2"}));
  CHECK(search("COUNT 2 ANY DESC") == Array({"edge1", "Palermo"}));
  CHECK(store.Run("GEORADIUS_RO s 15 37 200 km") == Array({"Palermo", "Catania"}));
  CHECK(store.Run("GEORADIUS s 15 37 inf km COUNT 1") == Array({"Catania"}));
  CHECK(store.Run("GEORADIUSBYMEMBER_RO s Catania 0 m") == Array({"Catania"}));
  CHECK(store.Run("GEOSEARCH s BYPOLYGON 3 12 37 16 37 14 40 WITHDIST") ==
        Array({Array({"Palermo", "57112.6019"}), Array({"Catania", "111096.0599"})}));
  CHECK(store.Run("GEOSEARCH none FROMMEMBER a BYRADIUS 1 m") == Array({}));
  CHECK(store.Run("GEORADIUSBYMEMBER none a bad worse") == Array({}));
}

TEST_CASE("a search for places that stores replaces its destination") {
  TestStore store;
  AddSicily(store);
  store.Run("SET d old EX 100");
  CHECK(store.Run("GEORADIUS s 15 37 200 km STOREDIST other STORE d") == 2);
  CHECK(store.Run("GEODIST d Palermo Catania") == "166274.1516");
  CHECK(store.Run("TTL d") == -1);
  CHECK(store.Run("GEOSEARCHSTORE d s FROMLONLAT 15 37 BYRADIUS 100 km STOREDIST") == 1);
  CHECK(store.Run("GEORADIUSBYMEMBER d Catania 1 m WITHHASH") == Array({Array({"Catania", 56})}));
  CHECK(store.Run("GEOSEARCHSTORE s s FROMMEMBER Palermo BYRADIUS 100 km") == 2);
  CHECK(store.Run("GEORADIUS s 0 0 1 m STORE s") == 0);
  CHECK(store.Run("GEOSEARCHSTORE d none FROMLONLAT 0 0 BYRADIUS 1 m") == 0);
  CHECK(store.Run("EXISTS s d other") == 0);
}

TEST_CASE("a bad geo command gets Valkey's error, and changes nothing") {
  TestStore store;
  AddSicily(store);
  store.Run("SET text x");
  const std::vector<std::pair<std::string, std::string_view>> cases = {
      {"GEOADD s 1 2 a 3", kSyntaxError},
      {"GEOADD s NX XX 1 2 a", kSyntaxError},
      {"GEOADD s CH CH CH", kSyntaxError},
      {"GEOADD s 1 2 a x 2 b", kNotAFloat},
      {"GEOADD text 1 2 a 2 86 b", "ERR invalid longitude,latitude pair 2.000000,86.000000"},
      {"GEOADD text 1 2 a", kWrongType},
      {"GEOPOS text", kWrongType},
      {"GEODIST s a b km km", kSyntaxError},
      {"GEODIST text a b yd", "ERR unsupported unit provided. please use M, KM, FT, MI"},
      {"GEORADIUS text 200 0 1 m", kWrongType},
      {"GEORADIUS s 0 0 x m", "ERR need numeric radius"},
      {"GEORADIUS s 0 0 -1 yd", "ERR radius cannot be negative"},
      {"GEORADIUS s 0 0 1 m STORE text COUNT 0", "ERR COUNT must be > 0"},
      {"GEORADIUS s 0 0 1 m ANY", "ERR the ANY argument requires COUNT argument"},
      {"GEORADIUS s 0 0 1 m WITHHASH STORE text",
       "ERR STORE option in GEORADIUS is not compatible with WITHDIST, WITHHASH and WITHCOORD "
       "options"},
      {"GEORADIUS_RO s 0 0 1 m STORE text", kSyntaxError},
      {"GEORADIUSBYMEMBER s Rome x m", "ERR member Rome does not exist"},
      {"GEOSEARCH s FROMLONLAT 0 0 BYBOX -1 x m", "ERR need numeric height"},
      {"GEOSEARCH s FROMLONLAT 0 0 BYBOX -1 1 m", "ERR height or width cannot be negative"},
      {"GEOSEARCH s FROMLONLAT 0 0 BYBOX 1 1 m BYRADIUS 1 m", kSyntaxError},
      {"GEOSEARCH s FROMLONLAT 0 0 BYRADIUS 1 m STOREDIST", kSyntaxError},
      {"GEOSEARCH s FROMLONLAT 0 0 BYPOLYGON 3 0 0 1 1 2 0", kSyntaxError},
      {"GEOSEARCH s BYPOLYGON x 0 0 1 1 2 0", "ERR invalid number of vertices"},
      {"GEOSEARCH s BYPOLYGON 4 0 0 1 1 2 0",
       "ERR GEOSEARCH BYPOLYGON must have at least 3 vertices"},
      {fmt::format("GEOSEARCH s BYPOLYGON 10001 {}", fmt::join(std::vector(20'002, 0), " ")),
       "ERR GEOSEARCH BYPOLYGON may have at most 10000 vertices"},
      {"GEOSEARCH s BYRADIUS 1 m ASC ASC",
       "ERR exactly one of FROMMEMBER or FROMLONLAT can be specified for GEOSEARCH"},
      {"GEOSEARCHSTORE text s FROMLONLAT 0 0 ASC ASC",
       "ERR exactly one of BYRADIUS, BYBOX and BYPOLYGON can be specified for GEOSEARCHSTORE"},
  };
  for (const auto& [command, error] : cases) {
    CAPTURE(command.substr(0, 80));
    CHECK(store.Run(command) == Error(error));
    CHECK(!store.wrote());
  }
}

// Places every quarter of a degree, from 0,0 to 10,10.
void AddGridOfPlaces(TestStore& store) {
  std::string command = "GEOADD g";
  for (int at = 0; at < 1600; ++at) {
    const int column = at % 40, row = at / 40;
    command += fmt::format(" {} {} place:{}", column / 4.0, row / 4.0, at);
  }
  REQUIRE(store.Run(command) == 1600);
}

TEST_CASE("a search for places holds no more of them than it returns") {
  TestStore store;
  AddGridOfPlaces(store);
  store.LimitMessages(20'000);
  CHECK(store.Run("GEORADIUS g 0 0 9999 km") == Error(TooLargeForMemory("result", 20'000)));
  CHECK(store.Run("GEORADIUS g 0 0 9999 km COUNT 1 DESC") == Array({"place:1599"}));
}

TEST_CASE("a search for cold places loads only those nearby") {
  TestStore store;
  AddGridOfPlaces(store);
  store.keys().cache_bytes = 0;
  store.keys().Settle();
  const size_t before = store.keys().loaded();
  CHECK(store.Run("GEORADIUS g 5 5 10 km") == Array({"place:820"}));
  CHECK(store.keys().loaded() - before <= 5);
}

// Random places and shapes round one spot.
class GeoScatter {
 public:
  GeoScatter(GeoPoint spot, double degrees) : spot_(spot), degrees_(degrees) {}

  // Some are on the very edge of the map.
  GeoPoint Point() {
    const double longitude = spot_.longitude + Within(degrees_);
    return {
        random_() % 8 == 0 ? std::clamp(longitude, -180.0, 180.0) : std::remainder(longitude, 360),
        std::clamp(spot_.latitude + Within(degrees_ / 8), -kLatitudes.limit, kLatitudes.limit)};
  }

  // With the words that ask for it.
  std::pair<GeoShape, std::string> Shape(GeoShape::Kind kind) {
    if (kind == GeoShape::Kind::kPolygon) {
      const GeoShape shape = GeoShape::Polygon({Point(), Point(), Point(), Point()});
      std::string words = "BYPOLYGON 4";
      for (const GeoPoint& each : shape.vertices) words += Words(each);
      return {shape, words};
    }
    const double width = Length();
    const bool round = kind == GeoShape::Kind::kCircle;
    const GeoShape shape{kind, Point(), width, round ? width : Length()};
    return {shape, "FROMLONLAT" + Words(shape.center) +
                       (round ? fmt::format(" BYRADIUS {} m", width)
                              : fmt::format(" BYBOX {} {} m", 2 * width, 2 * shape.half_height))};
  }

  static std::string Words(GeoPoint point) {
    return fmt::format(" {} {}", point.longitude, point.latitude);
  }

 private:
  double Within(double most) { return (static_cast<double>(random_()) / 0x1p31 - 1) * most; }
  double Length() { return degrees_ * 15'000 * std::exp2(Within(3.5)); }

  const GeoPoint spot_;
  const double degrees_;
  std::mt19937 random_{1};
};

TEST_CASE("a search finds the same places as looking at them all") {
  const GeoPoint spot =
      GENERATE(GeoPoint{0, 0}, GeoPoint{180, 40}, GeoPoint{-180, -85}, GeoPoint{20, 85});
  GeoScatter scatter(spot, GENERATE(0.001, 5.0, 180.0));
  TestStore store;
  std::vector<GeoPoint> places;
  std::string add = "GEOADD g";
  while (places.size() < 150) {
    const GeoPoint point = scatter.Point();
    add += fmt::format("{} {}", GeoScatter::Words(point), places.size());
    places.push_back(PlaceOfScore(ScoreOfPlace(point)));
  }
  store.Run(add);
  size_t total = 0;
  for (int search = 0; search < 45; ++search) {
    const auto [shape, words] = scatter.Shape(static_cast<GeoShape::Kind>(search % 3));
    CAPTURE(words);
    const std::string reply = store.Run("GEOSEARCH g " + words).resp;
    size_t inside = 0, missed = 0;
    for (size_t at = 0; at < places.size(); ++at) {
      if (!shape.MetersTo(places[at])) continue;
      ++inside;
      missed += reply.find(Answer(std::to_string(at)).resp) == std::string::npos;
    }
    REQUIRE(missed == 0);
    REQUIRE(reply.starts_with(fmt::format("*{}\r\n", inside)));
    total += inside;
  }
  CHECK(total > 200);
}

}  // namespace
}  // namespace ridge::test_store
