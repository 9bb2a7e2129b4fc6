#pragma once

#include <optional>
#include <string_view>

#include "node/types/composed_key.h"
#include "node/types/tree.h"

namespace ridge {

// A hash's tree. The first two indexes have only the fields with deadlines, and while there are
// any, the meta is FieldDeadlines.
//
//   'd' deadline field   (empty)
//   't' field            deadline:i64
//   'v' field            value
class HashFields {
 public:
  static constexpr ValueType kType = ValueType::kHash;
  static constexpr char kByDeadline = 'd', kDeadlineOfField = 't', kValueOfField = 'v';

  explicit HashFields(const KeyRef& key) : tree_(key, kType) {}

  // Deletes up to `limit` fields that have expired, and returns whether none is left. Until then
  // they are as any others to the rest of this class.
  bool ReclaimExpired(size_t limit) {
    return !HasPassed(tree_.key().value().deadline, tree_.key().attempt().now()) || Reclaim(limit);
  }

  static ComposedKey ValueKey(std::string_view field) { return ComposedKey(kValueOfField, field); }

  Tree& tree() { return tree_; }
  // Where the values are in the tree.
  Ranks ranks() { return {2 * dated(), tree_.size()}; }
  std::optional<TreeItem> Find(std::string_view field);
  // kNoDeadline if it has none or is missing.
  UnixMs DeadlineOf(std::string_view field);

  // These two keep the field's deadline. Set returns whether the field is new. `decide` is given
  // the present value, and returns the new one, or nothing.
  bool Set(std::string_view field, std::string_view value);
  using Bytes = std::optional<std::string_view>;
  void Update(std::string_view field, absl::FunctionRef<Bytes(Bytes)> decide);
  // The field exists. kNoDeadline removes its deadline. Returns whether that changed.
  bool SetDeadline(std::string_view field, UnixMs deadline);
  bool Erase(std::string_view field);

 private:
  uint64_t dated() {
    return FieldDeadlines::Of(tree_.key().value()).value_or(FieldDeadlines()).fields;
  }
  bool Reclaim(size_t limit);

  Tree tree_;
};

}  // namespace ridge
