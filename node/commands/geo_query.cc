#include "node/commands/geo_query.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "node/commands/geo_words.h"

namespace ridge {
namespace {

class GeoQueryReader {
 public:
  using Form = GeoQuery::Form;
  using Kind = GeoShape::Kind;

  GeoQueryReader(Call& call, Form form, SortedSet& places)
      : call_(call),
        form_(form),
        places_(places),
        in_(call.args(), form == Form::kSearchStore ? 3 : 2) {}

  std::optional<GeoQuery> Read() {
    ReadFixedWords();
    while (!in_.done()) {
      if (!ReadResultOption() && !ReadStoreOption() && !ReadShapeOption()) in_.Fail(kSyntaxError);
    }
    CheckCombination();
    if (!in_.ok()) {
      call_.Fail(in_.error());
      return std::nullopt;
    }
    if (query_.count != UINT64_MAX && !query_.any && !query_.order) query_.order = Order::kRising;
    return std::move(query_);
  }

 private:
  enum class Center : uint8_t { kMember, kPoint, kPolygon };

  bool is_search() const { return form_ == Form::kSearch || form_ == Form::kSearchStore; }

  void ReadFixedWords() {
    if (form_ == Form::kSearchStore) query_.destination = call_.key();
    if (is_search()) return;
    form_ == Form::kRadius ? ReadCenterPoint() : ReadCenterMember();
    if (form_ == Form::kRadius || places_.tree().exists()) return ReadCircle();
    // With no key, Valkey does not look at the radius or its unit.
    in_.Word();
    in_.Word();
  }

  bool ReadResultOption() {
    if (in_.Accept("withdist")) {
      query_.with_distance = true;
    } else if (in_.Accept("withhash")) {
      query_.with_hash = true;
    } else if (in_.Accept("withcoord")) {
      query_.with_point = true;
    } else if (in_.Accept("any")) {
      query_.any = true;
    } else if (in_.Accept("asc")) {
      query_.order = Order::kRising;
    } else if (in_.Accept("desc")) {
      query_.order = Order::kFalling;
    } else if (in_.Accept("count", 1)) {
      query_.count = in_.IntegerIn(1, INT64_MAX, "ERR COUNT must be > 0");
    } else {
      return false;
    }
    return true;
  }

  bool ReadStoreOption() {
    if (!call_.spec().Has(kWrite)) return false;
    const bool distance = in_.Accept("storedist", is_search() ? 0 : 1);
    if (!distance && (is_search() || !in_.Accept("store", 1))) return false;
    query_.stores_distance = distance;
    if (!is_search()) query_.destination = in_.Word();
    return true;
  }

  // An option may be repeated, but not follow a rival.
  bool ReadShapeOption() {
    if (!is_search()) return false;
    const auto allows = [](const auto& chosen, auto wanted) { return !chosen || chosen == wanted; };
    if (allows(center_, Center::kMember) && in_.Accept("frommember", 1)) {
      ReadCenterMember();
    } else if (allows(center_, Center::kPoint) && in_.Accept("fromlonlat", 2)) {
      ReadCenterPoint();
    } else if (allows(kind_, Kind::kCircle) && in_.Accept("byradius", 2)) {
      ReadCircle();
    } else if (allows(kind_, Kind::kBox) && in_.Accept("bybox", 3)) {
      ReadBox();
    } else if (allows(center_, Center::kPolygon) && allows(kind_, Kind::kPolygon) &&
               in_.Accept("bypolygon", 2)) {
      ReadPolygon();
    } else {
      return false;
    }
    return true;
  }

  void ReadCenterPoint() {
    center_ = Center::kPoint;
    query_.shape.center = in_.Point();
  }

  void ReadCenterMember() {
    center_ = Center::kMember;
    const std::string_view member = in_.Word();
    if (const std::optional<double> score = places_.ScoreOf(member)) {
      query_.shape.center = PlaceOfScore(*score);
    } else if (places_.tree().exists()) {
      in_.FailWith(fmt::format("ERR member {} does not exist", Excerpt(member, kMaxInlineBytes)));
    }
  }

  void ReadCircle() {
    const double radius = in_.Double("ERR need numeric radius");
    if (radius < 0) in_.Fail("ERR radius cannot be negative");
    ReadUnitOf(Kind::kCircle, radius, radius);
  }

  void ReadBox() {
    const double width = in_.Double("ERR need numeric width");
    const double height = in_.Double("ERR need numeric height");
    if (width < 0 || height < 0) in_.Fail("ERR height or width cannot be negative");
    ReadUnitOf(Kind::kBox, width / 2, height / 2);
  }

  void ReadUnitOf(Kind kind, double half_width, double half_height) {
    kind_ = query_.shape.kind = kind;
    query_.meters_per_unit = in_.MetersPerUnit();
    query_.shape.half_width = half_width * query_.meters_per_unit;
    query_.shape.half_height = half_height * query_.meters_per_unit;
  }

  void ReadPolygon() {
    center_ = Center::kPolygon;
    kind_ = Kind::kPolygon;
    constexpr std::string_view kBadCount = "ERR invalid number of vertices";
    const int64_t count = in_.IntegerIn(INT32_MIN, INT32_MAX, kBadCount, kBadCount);
    if (count < 3 || count > std::ssize(in_.rest()) / 2) {
      return in_.Fail("ERR GEOSEARCH BYPOLYGON must have at least 3 vertices");
    }
    if (count > GeoQuery::kMaxVertices) {
      return in_.FailWith(fmt::format("ERR GEOSEARCH BYPOLYGON may have at most {} vertices",
                                      GeoQuery::kMaxVertices));
    }
    std::vector<GeoPoint> vertices(count);
    std::ranges::generate(vertices, [this] { return in_.Point(); });
    query_.shape = GeoShape::Polygon(std::move(vertices));
  }

  void CheckCombination() {
    if (query_.destination && query_.details() > 0) {
      in_.FailWith(
          fmt::format("ERR {} is not compatible with WITHDIST, WITHHASH and WITHCOORD options",
                      is_search() ? "GEOSEARCHSTORE" : "STORE option in GEORADIUS"));
    }
    if (is_search() && (!center_ || !kind_)) {
      in_.FailWith(
          fmt::format("ERR exactly one of {} can be specified for {}",
                      center_ ? "BYRADIUS, BYBOX and BYPOLYGON" : "FROMMEMBER or FROMLONLAT",
                      form_ == Form::kSearch ? "GEOSEARCH" : "GEOSEARCHSTORE"));
    }
    if (query_.any && query_.count == UINT64_MAX) {
      in_.Fail("ERR the ANY argument requires COUNT argument");
    }
  }

  Call& call_;
  const Form form_;
  SortedSet& places_;
  GeoArgReader in_;
  GeoQuery query_;
  std::optional<Center> center_;
  std::optional<Kind> kind_;
};

}  // namespace

std::optional<GeoQuery> GeoQuery::Read(Call& call, Form form, SortedSet& places) {
  return GeoQueryReader(call, form, places).Read();
}

}  // namespace ridge
