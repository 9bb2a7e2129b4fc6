#include <algorithm>
#include <catch2/catch.hpp>
#include <random>
#include <string>

#include "base/buffer.h"
#include "base/coding.h"

namespace ridge {
namespace {

std::string RandomBytes(std::mt19937& random, size_t size) {
  std::string bytes(size, '\0');
  std::ranges::generate(bytes, std::ref(random));
  return bytes;
}

TEST_CASE("CopyBytes writes its bytes and no others, at every small size") {
  std::mt19937 random(1);
  for (size_t size = 0; size <= 80; ++size) {
    const std::string bytes = RandomBytes(random, size);
    std::string target(size + 2, '#');
    CHECK(CopyBytes(&target[1], bytes) == &target[1 + size]);
    CHECK(target == "#" + bytes + "#");
    CopyBytes(&target[1], {&target[1], size});
    CHECK(target == "#" + bytes + "#");
  }
}

TEST_CASE("a buffer holds what a string would") {
  std::mt19937 random(GENERATE(range(1, 6)));
  Buffer buffer;
  std::string model;
  for (int step = 0; step < 3000; ++step) {
    const size_t part = random() % (model.size() + 1);
    const std::string bytes = RandomBytes(random, random() % (step % 16 == 0 ? 3000 : 60));
    const unsigned choice = random() % 20;
    if (choice < 8) {
      buffer.Append(bytes);
      model += bytes;
    } else if (choice < 12) {
      buffer.Commit(CopyBytes(buffer.Reserve(bytes.size() + part), bytes));
      model += bytes;
    } else if (choice < 17) {
      buffer.Consume(part);
      model.erase(0, part);
    } else if (choice == 17) {
      buffer.Truncate(part);
      model.resize(part);
    } else if (choice == 18) {
      Buffer moved(std::move(buffer));
      buffer = std::move(moved);
    } else {
      buffer.Clear(random() % 2000);
      model.clear();
    }
    REQUIRE(buffer.view() == model);
  }
}

TEST_CASE("numbers of every width decode as they were encoded") {
  for (int bit = 0; bit < 64; ++bit) {
    const uint64_t power = uint64_t{1} << bit;
    Buffer bytes;
    AppendVarints(bytes, power - 1, power, ~power);
    bytes.Commit(PutFixed(bytes.Reserve(sizeof power), power));
    Decoder in(bytes.view());
    for (const uint64_t number : {power - 1, power, ~power}) CHECK(in.Varint() == number);
    CHECK(in.Fixed<uint64_t>() == power);
    CHECK((in.ok() && in.empty()));
  }
}

TEST_CASE("input that is cut anywhere fails the decoder, which then gives zeros") {
  const std::string text(200, 't');
  Buffer bytes;
  AppendVarints(bytes, uint64_t{1} << 40);
  AppendString(bytes, text);
  bytes.Commit(PutFixed(bytes.Reserve(4), uint32_t{7}));
  for (size_t size = 0; size <= bytes.size(); ++size) {
    Decoder in(bytes.view().substr(0, size));
    in.Varint();
    const std::string_view read = in.String();
    CHECK(read == (in.ok() ? text : ""));
    CHECK(in.Fixed<uint32_t>() == (size == bytes.size() ? 7 : 0));
    CHECK(in.ok() == (size == bytes.size()));
  }
}

TEST_CASE("an endless varint or an impossible length fails the decoder") {
  const std::string bytes = std::string(GENERATE(9, 10), '\xff') + "\x01rest";
  Decoder in(bytes);
  CHECK(in.String().empty());
  CHECK(!in.ok());
  CHECK(in.empty());
}

}  // namespace
}  // namespace ridge
