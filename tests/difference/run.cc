#include "tests/difference/run.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>
#include <span>

#include "tests/difference/comparison.h"
#include "tests/difference/contents.h"
#include "tests/difference/generator.h"
#include "tests/difference/grammar.h"
#include "tests/difference/old_redis.h"
#include "tests/difference/report.h"

namespace ridge::difference {
namespace {

constexpr size_t kBatchCommands = 128;
constexpr uint64_t kReportsPerName = 2;
// A disturbance takes as long as hundreds of light episodes, and heavy ones have more to lose.
constexpr uint64_t kDisturbLightOneIn = 1000;
constexpr uint64_t kDisturbHeavyOneIn = 25;

class Runner {
 public:
  Runner(Server& subject, Server& peer, const RunOptions& options, std::ostream& out)
      : subject_(subject), peer_(peer), options_(options), out_(out) {}

  Summary Run() {
    old_redis_ = IsOldRedis(peer_.connection());
    for (uint64_t seed = options_.first_seed;
         BothAnswer() && seed <= options_.last_seed && summary_.commands < options_.commands;
         ++seed) {
      RunEpisode(seed);
      if (subject_.IsOwnRidge() && !subject_.connection().open()) {
        Fail("Ridge has stopped answering", subject_);
        subject_.RestartEmpty();
      }
    }
    if (subject_.connection().open() && !subject_.Stop()) Fail("the exit is not clean", subject_);
    for (const auto& [name, count] : differences_) out_ << fmt::format("{:8} in {}\n", count, name);
    return summary_;
  }

 private:
  void RunEpisode(uint64_t seed) {
    const Episode episode = Generate(seed, {options_.only_family, old_redis_});
    const std::span<const Command> commands = episode.commands;
    Dice dice(~seed);
    const bool forced = seed % options_.disturb_every == 0;
    const bool disturbed =
        subject_.IsOwnRidge() &&
        (forced || dice.OneIn(episode.heavy ? kDisturbHeavyOneIn : kDisturbLightOneIn));
    const size_t disturb_after = dice.Below(commands.size()) / kBatchCommands * kBatchCommands;

    Comparison comparison(subject_.connection(), peer_.connection(), episode.protocol, old_redis_);
    std::optional<Difference> difference = comparison.Begin();
    std::string notes;
    size_t done = 0;
    while (!difference && done < commands.size()) {
      const auto batch = commands.subspan(done, std::min(kBatchCommands, commands.size() - done));
      difference = comparison.Run(batch);
      if (!difference && disturbed && done == disturb_after) {
        notes = Disturb(forced ? seed / options_.disturb_every : seed);
        comparison.Resume();
      }
      done += difference ? difference->position : batch.size();
    }
    if (!difference) {
      notes += ", final contents";
      difference = CompareContents(comparison);
    }

    ++summary_.episodes;
    summary_.commands += comparison.commands();
    summary_.errors += comparison.errors();
    if (!difference) return;
    ++summary_.differences;
    if (++differences_[difference->command.name] > kReportsPerName) return;
    out_ << fmt::format("seed {}, RESP{}{}:{}", seed, episode.protocol, notes,
                        Describe(*difference, commands.first(done)))
         << std::flush;
  }

  // Ballast, a restart, or both, by turns. Says what it has done.
  std::string Disturb(uint64_t turn) {
    const bool ballast = turn % 3 != 2;
    const bool restart = turn % 3 != 1;
    if (ballast && !subject_.PushBallast()) Fail("ballast is refused", subject_);
    if (restart && subject_.connection().open()) subject_.KillAndRestart();
    summary_.ballasts += ballast;
    summary_.restarts += restart;
    return fmt::format("{}{}", ballast ? ", after ballast" : "",
                       restart ? ", after a restart" : "");
  }

  bool BothAnswer() {
    if (!peer_.connection().open()) Fail("the peer does not answer", peer_);
    if (!subject_.connection().open()) Fail("the server under test does not answer", subject_);
    return peer_.connection().open() && subject_.connection().open();
  }

  void Fail(std::string_view what, const Server& server) {
    ++summary_.differences;
    out_ << what << '\n' << server.LastWords() << std::flush;
  }

  Server& subject_;
  Server& peer_;
  const RunOptions& options_;
  std::ostream& out_;
  bool old_redis_ = false;
  Summary summary_;
  std::map<std::string, uint64_t> differences_;  // By command name.
};

}  // namespace

Summary RunEpisodes(Server& subject, Server& peer, const RunOptions& options, std::ostream& out) {
  return Runner(subject, peer, options, out).Run();
}

}  // namespace ridge::difference
