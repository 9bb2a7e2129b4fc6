#include "node/store/rocks_merger.h"

#include <algorithm>
#include <numeric>

#include "base/logging.h"
#include "base/thread_executor.h"

namespace ridge {
namespace {

using std::chrono::steady_clock;

// Merges yield to clients, yet get a quarter of a saturated core.
constexpr int kNiceness = 5;
constexpr size_t kCoresPerMerge = 4;
// Each merge holds a table's index and filter, and buffers.
constexpr size_t kMemoryBytesPerMerge = 128 << 20;
constexpr size_t kSmallerMerges = 2;
constexpr uint64_t kSmallerBy = 4;
// On a busy node, a store is quiet after this many times `tidy_after`.
constexpr int kPatienceWhenBusy = 30;
constexpr Duration kPollInterval{200};
constexpr Duration kIdleAfter{2000};
constexpr Duration kFirstPause{50};
constexpr Duration kLongestPause{10'000};

size_t UsualMerges(size_t memory_bytes) {
  return std::max<size_t>(1, std::min(std::thread::hardware_concurrency() / kCoresPerMerge,
                                      memory_bytes / kMemoryBytesPerMerge));
}

}  // namespace

RocksMerger::Member::Member(RocksMerger& merger, RocksDatabase& database)
    : merger_(merger), database_(database) {
  const std::lock_guard lock(merger_.mutex_);
  if (merger_.interrupted_) database_.Interrupt();
  merger_.members_.push_back(this);
  merger_.changed_at_ = changed_at_ = steady_clock::now();
  Refresh();
}

RocksMerger::Member::~Member() {
  std::unique_lock lock(merger_.mutex_);
  merger_.members_.remove(this);
  database_.Interrupt();
  merger_.progress_.wait(lock, [this] { return merging_.empty(); });
}

absl::Status RocksMerger::Member::AwaitRoom() {
  std::unique_lock lock(merger_.mutex_);
  // A store that is read-only or interrupted refuses the change by itself.
  while (runs_.size() >= kMaxRuns && !merger_.interrupted_ && !merger_.threads_.empty()) {
    if (merging_.empty()) RIDGE_RETURN_IF_ERROR(failure_);
    merger_.progress_.wait(lock);
  }
  return absl::OkStatus();
}

void RocksMerger::Member::Changed() {
  const std::lock_guard lock(merger_.mutex_);
  merger_.changed_at_ = changed_at_ = steady_clock::now();
  Refresh();
}

void RocksMerger::Member::Refresh() {
  runs_ = database_.instance()->Runs();
  sizes_.clear();
  for (const SortedRun& run : runs_) sizes_.push_back(run.bytes);
  disk_bytes_.store(std::reduce(sizes_.begin(), sizes_.end()), std::memory_order_relaxed);
  // Slowing the writers does nothing for a store whose merges fail.
  backlog_.store(failure_.ok() ? BacklogOf(runs_.size()) : 0, std::memory_order_relaxed);
  merger_.work_.notify_one();
}

StoreShape RocksMerger::Member::Shape() const {
  const auto busy = std::ranges::find_if(
      runs_, [this](const SortedRun& run) { return merging_.contains(run.tables.front()); });
  // A merge whose runs are gone is about to report.
  const bool settling = busy == runs_.end() && !merging_.empty();
  return {sizes_, settling ? 0 : static_cast<size_t>(busy - runs_.begin()), database_.freed_bytes(),
          database_.instance()->files().has_misfits()};
}

RocksMerger::RocksMerger(const RocksSettings& settings)
    : tidy_after_(settings.tidy_after), usual_merges_(UsualMerges(settings.memory_bytes)) {
  if (settings.read_only) return;
  for (size_t i = 0; i < usual_merges_ + kSmallerMerges; ++i) {
    threads_.emplace_back([this] { Work(); });
  }
}

RocksMerger::~RocksMerger() { Interrupt(); }

void RocksMerger::Interrupt() {
  const std::lock_guard lock(mutex_);
  interrupted_ = true;
  for (Member* member : members_) member->database_.Interrupt();
  work_.notify_all();
  progress_.notify_all();
}

void RocksMerger::Work() {
  NameThisThread("ridge-merge");
  LowerThisThread(kNiceness);
  std::unique_lock lock(mutex_);
  while (!interrupted_) {
    const Time now = steady_clock::now();
    std::optional<Job> job = ChooseMerge(now);
    if (!job) job = ChooseTidying(now);
    if (job) {
      Run(*job, lock);
    } else {
      const bool idle = now > std::max(changed_at_, rest_until_) + kIdleAfter;
      work_.wait_for(lock, idle ? kIdleAfter : kPollInterval);
    }
  }
}

std::optional<RocksMerger::Job> RocksMerger::ChooseMerge(Time now) const {
  const uint64_t max_bytes =
      running_bytes_.size() < usual_merges_ ? UINT64_MAX : *running_bytes_.begin() / kSmallerBy;
  std::optional<Job> best;
  for (Member* member : members_) {
    if (best && member->runs_.size() <= best->member->runs_.size()) continue;
    const uint64_t allowed = now < member->retry_at_ ? member->retry_below_ : UINT64_MAX;
    if (const auto plan = PlanMerge(member->Shape(), std::min(max_bytes, allowed))) {
      best = {member, *plan, /*tidying=*/false};
    }
  }
  return best;
}

std::optional<RocksMerger::Job> RocksMerger::ChooseTidying(Time now) const {
  if (!tidy_after_ || !running_bytes_.empty() || now < rest_until_) return std::nullopt;
  const Duration patience =
      *tidy_after_ * (now < changed_at_ + *tidy_after_ ? kPatienceWhenBusy : 1);
  std::optional<Job> best;
  for (Member* member : members_) {
    if (now < member->changed_at_ + patience || now < member->retry_at_) continue;
    const StoreShape shape = member->Shape();
    if (best && GarbageShare(shape) <= GarbageShare(best->member->Shape())) continue;
    if (const auto plan = PlanTidying(shape)) best = {member, *plan, /*tidying=*/true};
  }
  return best;
}

void RocksMerger::Run(const Job& job, std::unique_lock<std::mutex>& lock) {
  Member& member = *job.member;
  const std::vector<SortedRun> runs = member.runs_;
  const auto mark = member.merging_.insert(runs[job.plan.first].tables.front()).first;
  const uint64_t reserved = std::reduce(running_bytes_.begin(), running_bytes_.end());
  const auto running = running_bytes_.insert(job.plan.bytes);
  const Time start = steady_clock::now();
  work_.notify_one();
  lock.unlock();
  const absl::Status status =
      member.database_.Merge(std::span(runs).subspan(job.plan.first, job.plan.count), reserved);
  lock.lock();
  const Time now = steady_clock::now();
  if (job.tidying) rest_until_ = now + (now - start);
  running_bytes_.erase(running);
  member.merging_.erase(mark);
  NoteOutcome(job, status, now);
  member.Refresh();
  progress_.notify_all();
}

void RocksMerger::NoteOutcome(const Job& job, const absl::Status& status, Time now) {
  Member& member = *job.member;
  if (absl::IsDataLoss(member.failure_)) return;
  if (status.ok()) {
    // A small merge says nothing about the room for a large one.
    if (now < member.retry_at_) return;
    member.pause_ = {};
    member.failure_ = status;
  } else if (absl::IsAborted(status) || absl::IsCancelled(status)) {
    member.retry_at_ = now + kFirstPause;
    member.retry_below_ = 0;
  } else {
    if (status.code() != member.failure_.code()) {
      Log(Severity::kError, "cannot compact: {}", MessageOf(status));
    }
    member.failure_ = status;
    member.pause_ = std::clamp(2 * member.pause_, kFirstPause, kLongestPause);
    member.retry_at_ = absl::IsDataLoss(status) ? Time::max() : now + member.pause_;
    member.retry_below_ = absl::IsResourceExhausted(status) ? job.plan.bytes / 2 : 0;
  }
}

}  // namespace ridge
