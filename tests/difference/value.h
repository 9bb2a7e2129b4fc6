#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ridge::difference {

// A RESP2 or RESP3 reply. It points into the bytes that it is parsed from.
struct Value {
  // `bytes` is one whole reply.
  static Value Parse(std::string_view bytes);

  bool operator==(const Value& other) const;

  bool IsError() const { return type == '-'; }
  bool IsNull() const { return type == '_'; }
  bool IsAggregate() const { return type == '*' || type == '~' || type == '%'; }
  std::optional<int64_t> AsInteger() const;

  // With its types, and escaped.
  std::string Render() const;
  // The texts of all that is not an aggregate, in order.
  std::vector<std::string_view> Leaves() const;
  // Sorts runs of `stride` items by their contents.
  void SortItems(size_t stride);
  // Keeps only types and sizes.
  void EraseTexts();

  char type = '_';           // RESP's own mark, except that every null has '_'.
  std::string_view text;     // For a null, how it is spelled.
  std::vector<Value> items;  // A map's names and values alternate.
};

// Printable and without spaces.
std::string Escape(std::string_view bytes);

}  // namespace ridge::difference
