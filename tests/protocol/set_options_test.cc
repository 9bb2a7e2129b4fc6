#include "protocol/set_options.h"

#include <catch2/catch.hpp>
#include <vector>

namespace ridge {
namespace {

using Words = std::vector<std::string_view>;

TEST_CASE("MSETEX's options give a router the condition and the expiry's own words") {
  const Words args{"MSETEX", "2", "nx", "1", "ex", "2", "px", "9", "XX", "PX", "50"};
  const SetOptions options = ParseMsetex(*FindCommand("msetex"), args, 1000);
  REQUIRE(options.ok());
  CHECK(options.condition == SetOptions::Condition::kXx);
  CHECK(options.deadline == 1050);
  CHECK(Words(options.expiry_words.begin(), options.expiry_words.end()) == Words{"PX", "50"});
}

TEST_CASE("MSETEX without options has no condition and no expiry") {
  const Words args{"MSETEX", "1", "a", "1"};
  const SetOptions options = ParseMsetex(*FindCommand("msetex"), args, 1000);
  REQUIRE(options.ok());
  CHECK(options.condition == SetOptions::Condition::kNone);
  CHECK(options.expiry_words.empty());
}

}  // namespace
}  // namespace ridge
