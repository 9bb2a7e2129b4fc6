#include "tests/difference/value.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "protocol/numbers.h"

namespace ridge::difference {
namespace {

Value TakeValue(std::string_view& rest) {
  const std::string_view line = rest.substr(0, rest.find("\r\n"));
  rest.remove_prefix(line.size() + 2);
  if (line.empty() || line == "$-1" || line == "*-1") return {.text = line};
  Value value{.type = line.front(), .text = line.substr(1)};
  if (value.type != '$' && value.type != '=' && !value.IsAggregate()) return value;
  const int64_t size = std::max<int64_t>(ParseInteger(value.text).value_or(0), 0);
  if (value.IsAggregate()) {
    value.text = {};
    value.items.resize(value.type == '%' ? size * 2 : size);
    for (Value& item : value.items) item = TakeValue(rest);
  } else {
    value.text = rest.substr(0, size);
    rest.remove_prefix(size + 2);
  }
  return value;
}

bool ValueBefore(const Value& a, const Value& b) {
  if (a.text != b.text) return a.text < b.text;
  if (a.type != b.type) return a.type < b.type;
  return std::ranges::lexicographical_compare(a.items, b.items, ValueBefore);
}

void AddLeaves(const Value& value, std::vector<std::string_view>& leaves) {
  if (!value.IsAggregate()) leaves.push_back(value.text);
  for (const Value& item : value.items) AddLeaves(item, leaves);
}

}  // namespace

Value Value::Parse(std::string_view bytes) { return TakeValue(bytes); }

bool Value::operator==(const Value& other) const {
  return type == other.type && text == other.text && items == other.items;
}

std::optional<int64_t> Value::AsInteger() const {
  return type == ':' ? ParseInteger(text) : std::nullopt;
}

std::string Value::Render() const {
  if (IsNull()) return fmt::format("nil{}", text);
  if (IsError()) return fmt::format("-{}", text);
  if (!IsAggregate()) return type + Escape(text);
  std::string result = fmt::format("{}[", type);
  for (const Value& item : items) result += (&item == items.data() ? "" : " ") + item.Render();
  return result + "]";
}

std::vector<std::string_view> Value::Leaves() const {
  std::vector<std::string_view> leaves;
  AddLeaves(*this, leaves);
  return leaves;
}

void Value::SortItems(size_t stride) {
  if (items.size() % stride != 0) return;
  std::vector<std::span<Value>> runs;
  for (size_t at = 0; at < items.size(); at += stride) runs.emplace_back(&items[at], stride);
  std::sort(runs.begin(), runs.end(), [](std::span<Value> a, std::span<Value> b) {
    return std::ranges::lexicographical_compare(a, b, ValueBefore);
  });
  std::vector<Value> sorted;
  sorted.reserve(items.size());
  for (const std::span<Value> run : runs) std::ranges::move(run, std::back_inserter(sorted));
  items = std::move(sorted);
}

void Value::EraseTexts() {
  if (!IsError() && !IsNull()) text = {};
  for (Value& item : items) item.EraseTexts();
}

std::string Escape(std::string_view bytes) {
  if (bytes.empty()) return "\"\"";
  std::string result;
  for (const char c : bytes) {
    if (c > ' ' && c <= '~' && c != '\\' && c != '"') {
      result += c;
    } else {
      result += fmt::format("\\x{:02x}", static_cast<uint8_t>(c));
    }
  }
  return result;
}

}  // namespace ridge::difference
