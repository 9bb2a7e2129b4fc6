#include "tests/chaos/versions.h"

#include <algorithm>
#include <charconv>
#include <set>

#include "tests/chaos/violation.h"

namespace ridge::chaos {
namespace {

using Outcome = Operation::Outcome;

// The operations of one key.
class Reader {
 public:
  Reader(const History& history, size_t key, std::vector<Versions>& versions)
      : history_(history), all_(history.operations), key_(key), versions_(versions) {
    for (size_t at = 0; at < all_.size(); ++at) {
      if (all_[at].key == key && all_[at].outcome == Outcome::kDone) done_.push_back(at);
    }
  }

  void ReadCounter() {
    std::set<uint64_t> made;
    uint64_t highest = 0;
    for (const size_t at : done_) {
      const uint64_t value = NumberIn(ReplyOf(at));
      if (all_[at].writes) made.insert(value);
      versions_[at] = all_[at].writes ? Versions{value - 1, value} : Versions{value};
      highest = std::max(highest, value);
    }
    size_t next = 0;
    for (uint64_t value = 1; value <= highest; ++value) {
      if (made.contains(value)) continue;
      while (next < all_.size() && !(MayHaveWritten(next) && all_[next].outcome != Outcome::kDone))
        ++next;
      if (next == all_.size()) {
        Violated("{} counts too much: no increment explains {}", history_.keys[key_].name, value);
      }
      versions_[next++] = {value - 1, value, /*stands_in=*/true};
    }
  }

  void ReadText() {
    if (done_.empty()) return;
    const std::string_view whole = ReplyOf(done_.back());
    for (size_t length = 0; length < whole.size();) {
      const std::string_view rest = whole.substr(length);
      const size_t writer = WriterOf(rest.substr(0, rest.find('>') + 1), done_.back());
      if (versions_[writer].made) Violated("applied twice: {}", history_.Describe(writer));
      versions_[writer] = {length, length + all_[writer].value.size()};
      length += all_[writer].value.size();
    }
    for (const size_t at : done_) {
      if (all_[at].writes ? versions_[at].made != NumberIn(ReplyOf(at))
                          : !whole.starts_with(ReplyOf(at))) {
        Violated("lost or moved by the end: {}", history_.Describe(at));
      }
      if (!all_[at].writes) versions_[at].saw = ReplyOf(at).size();
    }
  }

  void ReadRegister() {
    for (const size_t at : done_) {
      if (all_[at].writes) versions_[at].made = at + 1;
      versions_[at].saw = 0;
      if (ReplyOf(at).empty()) continue;
      const size_t writer = WriterOf(ReplyOf(at), at);
      versions_[at].saw = versions_[writer].made = writer + 1;
    }
  }

 private:
  static uint64_t NumberIn(std::string_view text) {
    uint64_t number = 0;
    std::from_chars(text.data(), text.data() + text.size(), number);
    return number;
  }

  // Empty for a missing key.
  std::string_view ReplyOf(size_t at) const {
    return all_[at].reply == "(nil)" ? std::string_view() : all_[at].reply;
  }

  bool MayHaveWritten(size_t at) const {
    return all_[at].key == key_ && all_[at].writes && all_[at].outcome != Outcome::kNotApplied;
  }

  size_t WriterOf(std::string_view value, size_t witness) const {
    const size_t at = value.empty() ? all_.size() : NumberIn(value.substr(1));
    if (at >= all_.size() || all_[at].key != key_ || all_[at].value != value) {
      Violated("never written: {:.40}, in {}", value, history_.Describe(witness));
    }
    if (!MayHaveWritten(at)) Violated("applied all the same: {}", history_.Describe(at));
    return at;
  }

  const History& history_;
  const std::vector<Operation>& all_;
  const size_t key_;
  std::vector<Versions>& versions_;
  std::vector<size_t> done_;
};

}  // namespace

std::vector<Versions> FindVersions(const History& history) {
  std::vector<Versions> versions(history.operations.size());
  for (size_t key = 0; key < history.keys.size(); ++key) {
    Reader reader(history, key, versions);
    const KeyKind kind = history.keys[key].kind;
    if (kind == KeyKind::kCounter || kind == KeyKind::kField) reader.ReadCounter();
    if (kind == KeyKind::kText) reader.ReadText();
    if (kind == KeyKind::kRegister) reader.ReadRegister();
  }
  return versions;
}

}  // namespace ridge::chaos
