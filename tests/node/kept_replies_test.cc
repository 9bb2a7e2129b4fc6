#include <catch2/catch.hpp>
#include <map>
#include <random>

#include "node/store/cut_writer.h"
#include "node/store/row_reader.h"
#include "tests/support/backed_keyspace.h"
#include "tests/support/status_checks.h"

namespace ridge {
namespace {

constexpr uint64_t kRouters = 3;

// A primary and a backup. Either may be cut, and the last cut and the log make a new copy.
struct Copies {
  void Seal() {
    if (primary.open_bytes() == 0) return;
    log.push_back(primary.Seal());
    backup.Apply(log.size(), 0, log.back());
  }

  void CutOne(Keyspace& copy) {
    Seal();
    const Cut cut = copy.Freeze({Epoch{1}, log.size()});
    Must(WriteCut(cut, disk.store()));
    copy.Thaw(cut);
  }

  // The backup takes over, and the primary starts again as its backup.
  void FailOver() {
    Seal();
    primary = std::move(backup);
    backup = Keyspace(SlotRange(), Must(ReadStoredState(disk.store(), SlotRange())));
    for (LogIndex at = backup.newest(); at < log.size(); ++at) backup.Apply(at + 1, 0, log[at]);
  }

  BackedKeyspace disk;
  Keyspace primary{SlotRange()};
  Keyspace backup{SlotRange()};
  std::vector<std::string> log;
};

struct ModelRouter {
  std::map<uint64_t, std::string> replies;  // Of all that has run.
  uint64_t floor = 1;
};

void RequireAgreement(const Keyspace& copy, uint64_t router, const ModelRouter& model) {
  for (uint64_t id = model.floor - std::min<uint64_t>(model.floor, 20); id < model.floor + 40;
       ++id) {
    const KeptReplies::Past past = copy.kept().Find(router, id);
    const auto ran = model.replies.find(id);
    // Below the floor a copy may know nothing, but what it says is true.
    const bool right =
        ran == model.replies.end()
            ? !past.reply && (past.never_ran || id < model.floor)
            : !past.never_ran && (past.reply ? *past.reply == ran->second : id < model.floor);
    if (!right) FAIL("request " << id << " of router " << router);
  }
}

TEST_CASE("every copy knows what ran above the floor, through effects, cuts and restarts") {
  const int seed = GENERATE(1, 2, 3);
  CAPTURE(seed);
  std::mt19937 random(seed);
  Copies copies;
  std::map<uint64_t, ModelRouter> models;
  for (int step = 0; step < 1500; ++step) {
    const uint64_t router = 1 + random() % kRouters;
    ModelRouter& model = models[router];
    const unsigned choice = random() % 200;
    if (choice < 150) {
      const uint64_t id = model.floor + random() % 32;
      const std::string reply =
          std::to_string(step) + std::string(random() % 10 == 0 ? random() % 9000 : 0, 'x');
      if (model.replies.emplace(id, reply).second) copies.primary.KeepReply(router, id, reply);
    } else if (choice < 175) {
      model.floor += random() % 24;
      copies.primary.Confirm(router, model.floor, /*may_log=*/random() % 4 > 0);
    } else if (choice < 178) {
      copies.backup.Confirm(router, model.floor, /*may_log=*/false);
    } else if (choice < 180) {
      copies.CutOne(choice % 2 == 0 ? copies.primary : copies.backup);
    } else if (choice < 183) {
      copies.FailOver();
    } else {
      copies.Seal();
      for (const auto& [id, each] : models) RequireAgreement(copies.backup, id, each);
    }
    RequireAgreement(copies.primary, router, model);
  }

  for (const auto& [router, model] : models) {
    copies.primary.Confirm(router, model.floor + 32, /*may_log=*/true);
  }
  CHECK(copies.primary.usage().held < 1024);
}

TEST_CASE("backups hear of a floor with the next reply, or at once if it frees much") {
  Copies copies;
  const std::string large(KeptReplies::kMaxUnloggedBytes, 'x');
  copies.primary.KeepReply(1, 1, "small");
  copies.Seal();
  copies.primary.Confirm(1, 2, /*may_log=*/true);
  CHECK(copies.primary.open_bytes() == 0);
  copies.primary.KeepReply(1, 2, large);
  copies.Seal();
  CHECK(!copies.backup.kept().Find(1, 1).reply);
  CHECK(copies.backup.usage().held > large.size());

  copies.primary.Confirm(1, 3, /*may_log=*/true);
  copies.Seal();
  CHECK(copies.backup.usage().held < 1024);
}

TEST_CASE("an idle router keeps only its floor, and the oldest of many are forgotten") {
  constexpr uint64_t kMany = KeptReplies::kUsualRouters + 10;
  KeptReplies kept;
  Buffer effects;
  for (uint64_t router = 1; router <= kMany; ++router) {
    kept.Keep(router, 7, "reply", /*now=*/static_cast<UnixMs>(kMany - router), effects);
  }
  kept.EndEntry();
  kept.ForgetIdle(KeptReplies::kKeepRepliesMs);
  CHECK(kept.Find(kMany, 7).reply == "reply");

  kept.ForgetIdle(KeptReplies::kKeepFloorMs);
  CHECK(!kept.Find(kMany, 7).reply);
  CHECK(!kept.Find(kMany, 7).never_ran);
  CHECK(kept.Find(kMany, 8).never_ran);

  kept.ForgetIdle(2 * KeptReplies::kKeepFloorMs);
  CHECK(!kept.Find(KeptReplies::kUsualRouters, 7).never_ran);
  CHECK(kept.Find(KeptReplies::kUsualRouters + 1, 7).never_ran);
}

TEST_CASE("kept replies that are cut short, or lack their router, are malformed") {
  KeptReplies kept;
  Buffer effects;
  kept.Keep(1, 7, "one", 0, effects);
  kept.Keep(1, 9, "two", 0, effects);
  const std::string row = kept.Encode();
  CHECK(KeptReplies::Decode(row).has_value());
  CHECK(!KeptReplies::Decode(row + row));
  for (size_t size = 1; size < row.size(); ++size) CHECK(!KeptReplies::Decode(row.substr(0, size)));

  effects.Clear();
  AppendReplyEffect(effects, 0, "reply");
  Decoder in(effects.view());
  Effect effect;
  CHECK(!ReadEffect(in, effect));
  CHECK(!in.ok());
}

}  // namespace
}  // namespace ridge
