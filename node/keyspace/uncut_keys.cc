#include "node/keyspace/uncut_keys.h"

namespace ridge {

KeyPage UncutKeys::List(const KeyPosition& from, size_t count) {
  KeyPage page;
  for (auto each = slots_.lower_bound(from.slot); each != slots_.end(); ++each) {
    auto& [slot, names] = *each;
    for (std::string& name : std::exchange(names.unsorted, {})) {
      names.sorted.insert(std::move(name));
    }
    auto name = slot == from.slot ? names.sorted.lower_bound(from.key) : names.sorted.begin();
    for (; name != names.sorted.end(); ++name) {
      if (!page.Offer({.position = {slot, *name}}, count)) return page;
    }
  }
  return page;
}

}  // namespace ridge
