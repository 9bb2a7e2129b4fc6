#include "protocol/numbers.h"

#include <bit>
#include <catch2/catch.hpp>
#include <cmath>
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

TEST_CASE("a double is parsed only if it is decimal, the whole text and in range") {
  CHECK(ParseDouble("+1.5e1") == 15);
  CHECK(ParseDouble(".5") == 0.5);
  CHECK(ParseDouble("5.") == 5);
  CHECK(ParseDouble("-Infinity") == -HUGE_VAL);
  for (const char* text : {"", " 1", "1 ", "1e", "+-1", "0x10", "nan", "1e400", "1e-400"}) {
    CAPTURE(text);
    CHECK_FALSE(ParseDouble(text));
  }
}

TEST_CASE("an end of a range may also be empty or out of range") {
  CHECK(ParseDoubleBound("") == 0);
  CHECK(ParseDoubleBound("1e400") == HUGE_VAL);
  CHECK(ParseDoubleBound("1e-400") == 0);
  CHECK_FALSE(ParseDoubleBound("nan"));
}

TEST_CASE("a double is laid out as Valkey does") {
  for (const std::string_view text : {"0",
                                      "-0",
                                      "-1.5",
                                      "0.1",
                                      "inf",
                                      "-inf",
                                      "100000000000000000",
                                      "4611686018427387904",
                                      "1e+19",
                                      "12345678901234567000",
                                      "123456789012345670000000",
                                      "1.2345678901234568e+24",
                                      "0.000001",
                                      "1e-7",
                                      "1.23456e-4",
                                      "0.00123456789",
                                      "1234.56789012",
                                      "1.23456789012e+4",
                                      "123456.789",
                                      "1.7976931348623157e+308",
                                      "5e-324"}) {
    CHECK(DoubleText(ParseDouble(text).value_or(NAN)).view() == text);
  }
}

TEST_CASE("printed doubles of every size parse back") {
  std::mt19937_64 random(1);
  for (int round = 0; round < 5000; ++round) {
    const auto any = std::bit_cast<double>(random());
    const double usual =
        static_cast<double>(random() >> round % 64) * std::pow(10, round % 41 - 30);
    for (const double value : {any, usual, -usual}) {
      if (!std::isnan(value)) REQUIRE(ParseDouble(DoubleText(value).view()) == value);
    }
  }
}

}  // namespace
}  // namespace ridge
