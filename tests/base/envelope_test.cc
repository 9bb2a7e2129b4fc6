#include "base/envelope.h"

#include <catch2/catch.hpp>

#include "tests/support/status_checks.h"

namespace ridge {
namespace {

bool IsDamaged(std::string_view text) {
  return absl::IsDataLoss(OpenEnvelope("note", 3, text, "file").status());
}

TEST_CASE("an envelope of this or an older version gives back its body") {
  const std::string body = GENERATE(as<std::string>(), "", "one\ntwo\n", std::string(3, '\0'));
  const std::string text = WrapInEnvelope("note", GENERATE(2, 3), body);
  CHECK(std::string(Must(OpenEnvelope("note", 3, text, "file"))) == body);
}

TEST_CASE("an envelope with any one byte changed is damaged") {
  const std::string text = WrapInEnvelope("note", 3, GENERATE("", "some\nbody"));
  for (size_t at = 0; at < text.size(); ++at) {
    for (int mask = 1; mask < 256; ++mask) {
      std::string changed = text;
      changed[at] ^= mask;
      REQUIRE(IsDamaged(changed));
    }
  }
}

TEST_CASE("an envelope that is cut short, extended or of another kind is damaged") {
  const std::string text = WrapInEnvelope("note", 3, "body");
  for (size_t size = 0; size < text.size(); ++size) CHECK(IsDamaged(text.substr(0, size)));
  CHECK(IsDamaged(text + "\n"));
  CHECK(IsDamaged(WrapInEnvelope("memo", 3, "body")));
}

TEST_CASE("a newer envelope is told apart from a damaged one") {
  const std::string text = WrapInEnvelope("note", 4, "body");
  const auto opened = OpenEnvelope("note", 3, text, "some/file");
  CHECK(absl::IsFailedPrecondition(opened.status()));
  CHECK_THAT(ErrorOf(opened), Catch::Contains("some/file has format version 4"));
}

}  // namespace
}  // namespace ridge
