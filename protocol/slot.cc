#include "protocol/slot.h"

#include <array>

#include "base/coding.h"

namespace ridge {
namespace {

constexpr size_t kWordBytes = sizeof(uint64_t);

// kTables[n][b] is the CRC16/XMODEM of the byte b followed by n zero bytes.
constexpr auto kTables = [] {
  std::array<std::array<uint16_t, 256>, kWordBytes> tables{};
  for (int byte = 0; byte < 256; ++byte) {
    uint16_t crc = byte << 8;
    for (auto& table : tables) {
      for (int bit = 0; bit < 8; ++bit) crc = (crc << 1) ^ ((crc & 0x8000) != 0 ? 0x1021 : 0);
      table[byte] = crc;
    }
  }
  return tables;
}();

// Takes eight bytes a step, and notes on the way whether one of them could open a tag.
class Checksum {
 public:
  [[gnu::always_inline]] explicit Checksum(std::string_view bytes) {
    const size_t head = bytes.size() % kWordBytes;
    if (head != 0) Add(PaddedHead(bytes, head));
    for (size_t at = head; at < bytes.size(); at += kWordBytes) {
      Add(LoadFixed<uint64_t>(bytes.data() + at));
    }
  }

  Slot slot() const { return crc_ % kSlots; }
  bool saw_brace() const { return (braces_ & kEachByte * 0x80) != 0; }

 private:
  static constexpr uint64_t kEachByte = 0x0101010101010101;

  // Leading zeros do not change a CRC that starts at zero, so they fill up the first word.
  static uint64_t PaddedHead(std::string_view bytes, size_t head) {
    if (bytes.size() >= kWordBytes) {
      return LoadFixed<uint64_t>(bytes.data()) << 8 * (kWordBytes - head);
    }
    uint64_t word = 0;
    for (const char byte : bytes) word = word >> 8 | uint64_t{static_cast<uint8_t>(byte)} << 56;
    return word;
  }

  [[gnu::always_inline]] void Add(uint64_t word) {
    const uint64_t zero_at_braces = word ^ kEachByte * '{';
    braces_ |= (zero_at_braces - kEachByte) & ~zero_at_braces;
    word ^= __builtin_bswap16(crc_);
    const auto part = [word](size_t i) { return kTables[7 - i][word >> 8 * i & 0xff]; };
    crc_ = part(7) ^ part(6) ^ part(5) ^ part(4) ^ part(3) ^ part(2) ^ part(1) ^ part(0);
  }

  uint16_t crc_ = 0;
  uint64_t braces_ = 0;
};

}  // namespace

Slot SlotOf(std::string_view key) {
  const Checksum whole(key);
  if (!whole.saw_brace()) return whole.slot();
  const size_t start = key.find('{') + 1;
  const size_t end = key.find('}', start);
  if (end == std::string_view::npos || end == start) return whole.slot();
  return Checksum(key.substr(start, end - start)).slot();
}

}  // namespace ridge
