#include "protocol/numbers.h"

#include <catch2/catch.hpp>
#include <limits>
#include <random>
#include <string>

namespace ridge {
namespace {

TEST_CASE("an integer is parsed only as it would be printed") {
  CHECK(ParseInteger("0") == 0);
  CHECK(ParseInteger("9223372036854775807") == INT64_MAX);
  CHECK(ParseInteger("-9223372036854775808") == INT64_MIN);
  for (const char* text :
       {"", "-", "-0", "00", "01", "-01", "+1", " 1", "1 ", "1.0", "--1", "1\xb1",
        "9223372036854775808", "-9223372036854775809", "18446744073709551617"}) {
    CAPTURE(text);
    CHECK_FALSE(ParseInteger(text));
  }
}

TEST_CASE("printed integers of every size parse back") {
  std::mt19937_64 random(1);
  for (int round = 0; round < 5000; ++round) {
    const int64_t value = static_cast<int64_t>(random()) >> round % 64;
    REQUIRE(ParseInteger(std::to_string(value)) == value);
  }
}

TEST_CASE("a float is parsed only if it is the whole text and in range") {
  CHECK(ParseLongDouble("+1.5e1") == 15);
  CHECK(ParseLongDouble("0x10") == 16);
  CHECK(ParseLongDouble("-inf") == -std::numeric_limits<long double>::infinity());
  for (const char* text : {"", " 1", "1 ", "1e", "nan", "1e5000", "1e-5000"}) {
    CAPTURE(text);
    CHECK_FALSE(ParseLongDouble(text));
  }
  CHECK_FALSE(ParseLongDouble(std::string_view("1\0", 2)));
  CHECK_FALSE(ParseLongDouble(std::string(6000, '0')));
}

TEST_CASE("a float is printed without exponent, trailing zeros or a negative zero") {
  CHECK(FormatLongDouble(100) == "100");
  CHECK(FormatLongDouble(-1.1L) == "-1.1");
  CHECK(FormatLongDouble(1e20L) == "100000000000000000000");
  CHECK(FormatLongDouble(-1e-30L) == "0");
  constexpr long double kLowest = std::numeric_limits<long double>::lowest();
  CHECK(ParseLongDouble(FormatLongDouble(kLowest)) == kLowest);
}

}  // namespace
}  // namespace ridge
