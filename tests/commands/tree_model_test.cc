// Random operations on a tree and on a plain container. --rng-seed gives other ones.

#include <algorithm>
#include <catch2/catch.hpp>
#include <deque>
#include <functional>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "node/keyspace/tree_way.h"
#include "node/types/tree_cursor.h"
#include "tests/commands/tree_rig.h"

namespace ridge::tree_test {
namespace {

// Does to a tree what has been done to the model, and returns whether they agree.
using Operation = std::function<bool(Tree&)>;

size_t LevelsOf(Tree& tree) {
  return tree.is_one_page() ? 1 : TreePage(tree.key().value().bytes).level() + 1;
}

// One that a search for `key` follows, once it has positions.
TreeWay WayFor(Tree& tree, std::string_view key) {
  TreeWay way{};
  way.key_size = key.copy(way.key_bytes.data(), TreeWay::kKeyBytes);
  way.levels = LevelsOf(tree);
  return way;
}

bool RunAlong(const TreeWay& way, Tree& tree, const Operation& operation) {
  tree.key().attempt().set_ways({&way, 1});
  const bool agrees = operation(tree);
  tree.key().attempt().set_ways({});
  return agrees;
}

class Model {
 public:
  Model(unsigned seed, bool with_blobs)
      : random_(seed + Catch::rngSeed()), with_blobs_(with_blobs) {}
  virtual ~Model() = default;

  virtual Contents contents() const = 0;
  virtual size_t size() const = 0;
  virtual Operation Add() = 0;
  virtual Operation Remove() = 0;
  virtual Operation Remove(Ranks ranks) = 0;
  virtual Operation Change() = 0;
  virtual Operation Look() = 0;
  virtual Contents Slice(Ranks ranks) const = 0;

  size_t Below(size_t bound) { return random_() % bound; }

  Operation Next(bool growing) {
    if (size() == 0) meta.clear();
    const size_t choice = Below(100);
    if (size() == 0 || choice < (growing ? 65 : 10)) return Add();
    if (choice < (growing ? 70 : 66)) return Remove();
    if (choice < 70) return Remove(SomeRanks(size() / 4 + 2));
    if (choice < 80) return Change();
    if (choice < 90) return Look();
    return choice < 96 ? Walk() : ChangeMeta();
  }

  std::string meta;

 protected:
  std::string SomeValue(size_t usual) {
    const size_t choice = Below(with_blobs_ ? 40 : 35);
    const size_t size = choice < 10   ? Below(3)
                        : choice < 33 ? Below(usual)
                        : choice < 37 ? Tree::kShortValueBytes + choice - 34
                                      : kPageBytes + choice - 38;
    std::string value(size, static_cast<char>(random_()));
    if (size > 0) value.back() = static_cast<char>(random_());
    return value;
  }
  bool with_blobs() const { return with_blobs_; }

 private:
  Ranks SomeRanks(size_t most) {
    const size_t first = Below(4) == 0 ? 0 : Below(size());
    return {first, std::min(size(), first + Below(most))};
  }

  Operation Walk() {
    const Ranks ranks = SomeRanks(30);
    const Order order = Below(2) == 0 ? Order::kRising : Order::kFalling;
    Contents expected = Slice(ranks);
    if (order == Order::kFalling) std::ranges::reverse(expected);
    return [=](Tree& tree) { return ContentsOf(tree, ranks, order) == expected; };
  }

  Operation ChangeMeta() {
    const std::string before = meta;
    if (Below(2) == 0) meta.resize(Below(3) * 64);
    if (!meta.empty()) meta[Below(meta.size())] = static_cast<char>(random_());
    return [before, after = meta](Tree& tree) {
      const bool agrees = tree.meta() == before;
      tree.SetMeta(after);
      return agrees;
    };
  }

  std::mt19937 random_;
  const bool with_blobs_;
};

class KeyedModel final : public Model {
 public:
  KeyedModel(unsigned seed, bool with_blobs, size_t prefix_bytes)
      : Model(seed, with_blobs),
        prefix_bytes_(prefix_bytes),
        way_random_(seed + Catch::rngSeed()) {}

  Contents contents() const override { return {map_.begin(), map_.end()}; }
  size_t size() const override { return map_.size(); }
  Contents Slice(Ranks ranks) const override { return {At(ranks.first), At(ranks.end)}; }

  Operation Add() override { return Put(SomeKey()); }
  Operation Change() override { return Put(At(Below(size()))->first); }
  Operation Remove() override {
    const std::string key = LikelyKey();
    const bool erased = map_.erase(key) > 0;
    return Misled(key, [=](Tree& tree) { return tree.Erase(key) == erased; });
  }
  Operation Remove(Ranks ranks) override {
    map_.erase(At(ranks.first), At(ranks.end));
    return [ranks, left = size()](Tree& tree) { return tree.Erase(ranks), tree.size() == left; };
  }
  Operation Look() override {
    const std::string key = LikelyKey();
    const uint64_t rank = std::distance(map_.begin(), map_.lower_bound(key));
    const auto value = map_.contains(key) ? std::optional(map_[key]) : std::nullopt;
    return Misled(key, [=](Tree& tree) {
      const std::optional<TreeItem> item = tree.Find(key);
      return (item ? value && item->HasValue(*value) : !value) && tree.RankOf(key) == rank;
    });
  }

 private:
  using Map = std::map<std::string, std::string>;

  Map::const_iterator At(size_t rank) const { return std::next(map_.begin(), rank); }
  std::string LikelyKey() { return Below(5) == 0 ? SomeKey() : At(Below(size()))->first; }

  // Some are the start of others.
  std::string SomeKey() {
    size_t shared = Below(10) == 0 ? Below(prefix_bytes_ + 1) : prefix_bytes_;
    if (with_blobs() && Below(40) == 0) shared = Below(2) == 0 ? 128 : kPageBytes;
    std::string key(shared, 'p');
    for (size_t left = Below(10); left > 0; --left) key += "\0apq\xff"[Below(5)];
    return key;
  }

  Operation Put(const std::string& key) {
    const std::string value = SomeValue(400);
    const bool added = map_.insert_or_assign(key, value).second;
    return Misled(key, [=](Tree& tree) { return tree.Put(key, value) == added; });
  }

  // Half of the operations get an arbitrary way, which is the same in each of their attempts.
  Operation Misled(const std::string& key, const Operation& operation) {
    if (way_random_() % 2 == 0) return operation;
    decltype(TreeWay::positions) positions;
    for (uint16_t& each : positions) each = way_random_() % (way_random_() % 8 == 0 ? 300 : 4);
    return [=](Tree& tree) {
      TreeWay way = WayFor(tree, key);
      way.positions = positions;
      return RunAlong(way, tree, operation);
    };
  }

  const size_t prefix_bytes_;
  Map map_;
  std::minstd_rand way_random_;
};

class PositionalModel final : public Model {
 public:
  using Model::Model;

  Contents contents() const override { return Slice({0, size()}); }
  size_t size() const override { return values_.size(); }
  Contents Slice(Ranks ranks) const override {
    Contents slice;
    for (size_t at = ranks.first; at < ranks.end; ++at) slice.emplace_back("", values_[at]);
    return slice;
  }

  Operation Add() override {
    const uint64_t rank = SomeRank(size() + 1);
    return [rank, value = *values_.insert(values_.begin() + rank, SomeValue(1000))](Tree& tree) {
      TreeCursor cursor(tree, rank);
      const bool agrees = cursor.rank() == rank;
      cursor.Insert("", value);
      return agrees;
    };
  }
  Operation Remove() override {
    const uint64_t rank = SomeRank(size());
    Operation erase = At(rank, [](TreeCursor& cursor) { cursor.Erase(); });
    values_.erase(values_.begin() + rank);
    return erase;
  }
  Operation Remove(Ranks ranks) override {
    values_.erase(values_.begin() + ranks.first, values_.begin() + ranks.end);
    return [ranks, left = size()](Tree& tree) { return tree.Erase(ranks), tree.size() == left; };
  }
  Operation Change() override {
    const uint64_t rank = SomeRank(size());
    const std::string value =
        Below(2) == 0 ? SomeValue(1000) : std::string(values_[rank].size(), 'c');
    Operation set = At(rank, [value](TreeCursor& cursor) { cursor.SetValue(value); });
    values_[rank] = value;
    return set;
  }
  Operation Look() override {
    return At(SomeRank(size()), [](TreeCursor&) {});
  }

 private:
  uint64_t SomeRank(size_t bound) { return Below(2) == 0 ? Below(2) * (bound - 1) : Below(bound); }

  Operation At(uint64_t rank, const std::function<void(TreeCursor&)>& then) {
    return [rank, then, value = values_[rank]](Tree& tree) {
      TreeCursor cursor(tree, rank);
      if (!cursor.found()) return false;
      const bool agrees = cursor.item().value() == value;
      then(cursor);
      return agrees;
    };
  }

  std::deque<std::string> values_;
};

void RunBatch(TreeRig& rig, Model& model, bool growing, size_t most) {
  std::vector<Operation> batch;
  for (size_t left = 1 + model.Below(most); left > 0 && (growing || model.size() > 0); --left) {
    batch.push_back(model.Next(growing));
  }
  const auto count_differences = [&](Tree& tree) {
    return std::ranges::count_if(batch, [&](const Operation& each) { return !each(tree); });
  };
  if (model.Below(8) == 0) rig.RunAndUndo(count_differences);
  REQUIRE(rig.Ask(count_differences) == 0);
}

// Returns the tree at its largest.
StoredTree GrowAndShrink(Model& model, size_t size, size_t batches_per_cut) {
  TreeRig rig;
  StoredTree largest;
  for (const bool growing : {true, false}) {
    while (growing ? model.size() < size : model.size() > 0) {
      rig.primary.cuts_before_loads = model.Below(8 * batches_per_cut) == 0;
      RunBatch(rig, model, growing, 8);
      if (model.Below(batches_per_cut) == 0) rig.primary.Settle();
      if (model.Below(batches_per_cut) == 0) rig.backup.Settle();
      if (!growing && model.Below(12) == 0) REQUIRE((rig.Audit().contents == model.contents()));
    }
    if (!growing) break;
    largest = rig.Audit();
    REQUIRE((largest.contents == model.contents()));
    REQUIRE(largest.meta == model.meta);
  }
  REQUIRE(rig.Cut().empty());
  return largest;
}

TEST_CASE("a tree of short keys acts as a map") {
  KeyedModel model(GENERATE(1, 2), /*with_blobs=*/false, 0);
  CHECK(GrowAndShrink(model, 300, 16).depth == 2);
}

TEST_CASE("a deep tree acts as a map") {
  KeyedModel model(3, /*with_blobs=*/GENERATE(false, true), 480);
  CHECK(GrowAndShrink(model, 500, 24).depth >= 4);
}

TEST_CASE("a tree whose separators are long acts as a map") {
  KeyedModel model(4, /*with_blobs=*/true, GENERATE(508, 700));
  const StoredTree largest = GrowAndShrink(model, 300, 24);
  CHECK(largest.depth >= 3);
  CHECK(largest.long_separators > 0);
}

TEST_CASE("a tree of empty keys acts as a deque") {
  PositionalModel model(5, /*with_blobs=*/GENERATE(false, true));
  CHECK(GrowAndShrink(model, 1400, 64).depth >= 3);
}

TEST_CASE("a small tree that is nearly always cold acts as its model") {
  const unsigned seed = GENERATE(6, 7);
  KeyedModel keyed(seed, /*with_blobs=*/true, 508);
  GrowAndShrink(keyed, 20, 1);
  PositionalModel positional(seed, /*with_blobs=*/true);
  GrowAndShrink(positional, 20, 1);
}

TEST_CASE("no way through a tree misleads a search") {
  constexpr size_t kKeys = 40, kPositions = 10;
  // The odd ones are in the tree, so others lie before, between and after its leaves.
  const auto key_of = [](size_t number) {
    return std::string(480, 'p') + std::to_string(100 + number);
  };
  TreeRig rig;
  rig.Run([&](Tree& tree) {
    for (size_t at = 0; at < kKeys; ++at) tree.Put(key_of(2 * at + 1), std::string(100, 'v'));
  });
  REQUIRE(rig.Ask([](Tree& tree) { return LevelsOf(tree); }) == 3);
  for (size_t number = 0; number <= 2 * kKeys; ++number) {
    const std::string key = key_of(number);
    const Operation search = [&](Tree& tree) {
      const TreeCursor cursor(tree, key);
      return cursor.found() == (number % 2 == 1) && cursor.rank() == number / 2;
    };
    const size_t misled = rig.Ask([&](Tree& tree) {
      TreeWay way = WayFor(tree, key);
      size_t count = 0;
      for (size_t digits = 0; digits < kPositions * kPositions * kPositions; ++digits) {
        way.positions[0] = digits % kPositions;
        way.positions[1] = digits / kPositions % kPositions;
        way.positions[2] = digits / kPositions / kPositions;
        if (!RunAlong(way, tree, search)) ++count;
      }
      return count;
    });
    CAPTURE(number);
    REQUIRE(misled == 0);
  }
}

TEST_CASE("undoing restores every page of a tree") {
  KeyedModel model(8, /*with_blobs=*/true, 508);
  TreeRig rig;
  const size_t size = GENERATE(0, 2, 150);
  while (model.size() < size) RunBatch(rig, model, /*growing=*/true, 4);
  const Rows before = rig.Cut();
  for (const bool growing : {true, false}) {
    KeyedModel scratch = model;
    std::vector<Operation> batch(100);
    std::ranges::generate(batch, [&] { return scratch.Next(growing); });
    rig.RunAndUndo([&](Tree& tree) {
      for (const Operation& each : batch) each(tree);
    });
    rig.RunAndUndo([](Tree& tree) { tree.key().Delete(); });
    REQUIRE((rig.Cut() == before));
  }
}

}  // namespace
}  // namespace ridge::tree_test
