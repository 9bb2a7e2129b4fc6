#include "protocol/slot.h"

#include <catch2/catch.hpp>
#include <random>
#include <string>

namespace ridge {
namespace {

Slot SlotBitByBit(std::string_view bytes) {
  uint32_t crc = 0;
  for (const char byte : bytes) {
    crc ^= static_cast<uint8_t>(byte) << 8;
    for (int bit = 0; bit < 8; ++bit) {
      crc <<= 1;
      if (crc > 0xffff) crc ^= 0x11021;
    }
  }
  return crc % kSlots;
}

TEST_CASE("keys hash to Redis Cluster's slots") {
  CHECK(SlotOf("") == 0);
  CHECK(SlotOf("123456789") == 0x31c3);
  CHECK(SlotOf("foo") == 12182);
}

TEST_CASE("only the first tag counts, and only if it is closed and not empty") {
  CHECK(SlotOf("{foo}:a") == SlotOf("foo"));
  CHECK(SlotOf("a}b{foo}{bar}") == SlotOf("foo"));
  CHECK(SlotOf("{{foo}}") == SlotBitByBit("{foo"));
  CHECK(SlotOf("{}{foo}") == SlotBitByBit("{}{foo}"));
  CHECK(SlotOf("a}{foo") == SlotBitByBit("a}{foo"));
}

TEST_CASE("a key of any length has the slot of the plain CRC, and a tag is seen at any place") {
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    std::string key(round % 70, '\0');
    for (char& byte : key) byte = static_cast<char>('{' + 1 + random() % 255);
    REQUIRE(SlotOf(key) == SlotBitByBit(key));
    key.insert(random() % (key.size() + 1), "{foo}");
    REQUIRE(SlotOf(key) == SlotOf("foo"));
  }
}

}  // namespace
}  // namespace ridge
