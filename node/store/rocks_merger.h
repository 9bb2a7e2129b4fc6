#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <list>
#include <mutex>
#include <optional>
#include <set>
#include <thread>
#include <vector>

#include "node/store/rocks_database.h"
#include "node/store/rocks_merge_policy.h"

namespace ridge {

// Merges the runs of a node's stores on threads of its own, the store with the most runs first.
// While the usual number of merges is under way, only a far smaller one may start beside them: so a
// long merge holds up no short one. With nothing else to do it tidies quiet stores, for at most
// half of the time. Thread-safe. Only node/store/ includes this.
class RocksMerger {
  using Time = std::chrono::steady_clock::time_point;

 public:
  // One store's place in the schedule. Destroying it interrupts the database.
  class Member {
   public:
    Member(RocksMerger& merger, RocksDatabase& database);
    ~Member();

    double backlog() const { return backlog_.load(std::memory_order_relaxed); }
    uint64_t disk_bytes() const { return disk_bytes_.load(std::memory_order_relaxed); }
    // Waits while the store has too many runs. Fails if its merges do.
    absl::Status AwaitRoom();
    // To be called after each commit.
    void Changed();

   private:
    friend RocksMerger;

    // These need the merger's mutex, as does all but the atomics.
    void Refresh();
    StoreShape Shape() const;

    RocksMerger& merger_;
    RocksDatabase& database_;
    std::atomic<double> backlog_ = 0;
    std::atomic<uint64_t> disk_bytes_ = 0;
    std::vector<SortedRun> runs_;
    std::vector<uint64_t> sizes_;
    // For each merge under way, the first table of its newest run.
    std::set<std::string> merging_;
    Time changed_at_;
    // The last merge's failure. Until `retry_at_`, only merges below `retry_below_` bytes start.
    absl::Status failure_;
    Duration pause_{0};
    Time retry_at_;
    uint64_t retry_below_ = 0;
  };

  explicit RocksMerger(const RocksSettings& settings);
  ~RocksMerger();

  // Interrupts all stores, and later ones too.
  void Interrupt();

 private:
  struct Job {
    Member* member;
    MergePlan plan;
    bool tidying;
  };

  void Work();
  // These need `mutex_`.
  std::optional<Job> ChooseMerge(Time now) const;
  std::optional<Job> ChooseTidying(Time now) const;
  void Run(const Job& job, std::unique_lock<std::mutex>& lock);
  static void NoteOutcome(const Job& job, const absl::Status& status, Time now);

  const std::optional<Duration> tidy_after_;
  const size_t usual_merges_;
  std::mutex mutex_;
  std::condition_variable work_;      // For the threads.
  std::condition_variable progress_;  // For those who wait for a merge to end.
  std::list<Member*> members_;
  std::multiset<uint64_t> running_bytes_;
  Time changed_at_;
  Time rest_until_;
  bool interrupted_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace ridge
