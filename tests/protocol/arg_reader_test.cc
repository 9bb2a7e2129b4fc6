#include "protocol/arg_reader.h"

#include <catch2/catch.hpp>
#include <vector>

namespace ridge {
namespace {

TEST_CASE("an argument reader takes options in any letter case, and their values") {
  const std::vector<std::string_view> args{"scan", "CoUnT", "7", "match", "a*"};
  ArgReader reader(args);
  CHECK_FALSE(reader.Accept("match"));
  CHECK(reader.Accept("count"));
  CHECK(reader.Integer() == 7);
  CHECK(reader.Accept("match"));
  CHECK(reader.Word() == "a*");
  reader.ExpectEnd();
  CHECK(reader.ok());
}

TEST_CASE("an argument reader stops at its first error and keeps it") {
  const std::vector<std::string_view> args{"scan", "x", "1"};
  ArgReader reader(args);
  CHECK(reader.Integer() == 0);
  CHECK(reader.done());
  CHECK(reader.Word().empty());
  CHECK(reader.error() == kNotAnInteger);
}

TEST_CASE("a missing or surplus word is a syntax error") {
  const std::vector<std::string_view> args{"scan", "1"};
  ArgReader missing(args, 2);
  missing.Integer();
  CHECK(missing.error() == kSyntaxError);
  ArgReader surplus(args);
  surplus.ExpectEnd();
  CHECK(surplus.error() == kSyntaxError);
}

}  // namespace
}  // namespace ridge
