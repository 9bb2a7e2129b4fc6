#include "node/batch_runner.h"

#include <algorithm>

namespace ridge {

BatchRunner::BatchRunner(const WorkerContext& context, Intake& intake, CacheKeeper& cache,
                         std::function<WorkerReport()> report)
    : context_(context),
      shared_{.worker = context, .intake = intake, .cache = cache, .report = std::move(report)},
      loader_(context, [this](uint64_t serial, ColdLoad& loaded) { Resume(serial, loaded); }),
      release_(context.loop, [this] { ReleaseWoken(); }) {}

void BatchRunner::MapChanged(const ShardMap& map, const Shards& shards) {
  shared_.slots = SlotIndex(map);
  const auto before =
      std::exchange(shared_.copies, std::vector<BatchContext::Copy>(map.shards.size()));
  for (const auto& shard : shards) shared_.CopyOf(shard->config().slots.first).shard = shard;
  for (const auto& [shard, held_in_run] : before) {
    if (shard && shared_.CopyOf(shard->config().slots.first).shard != shard) Deposed(*shard);
  }
}

void BatchRunner::Deposed(const Shard& shard) {
  absl::erase_if(runs_, [&](const auto& run) {
    run.second->Abandon(shard);
    return run.second->finished();
  });
}

bool BatchRunner::Receive(Link& link, std::string_view batch) {
  Decoder in(batch);
  const BatchHeader header = BatchHeader::Read(in);
  const uint64_t serial = ++last_serial_;
  const auto run =
      runs_.emplace(serial, std::make_unique<BatchRun>(shared_, serial, link, header)).first;
  BeforePass();
  if (!in.ok() || !run->second->Start(in.rest())) return false;
  AfterPass(run);
  return true;
}

void BatchRunner::BeforePass() {
  shared_.now = context_.loop.clock().Now();
  shared_.wall_time = context_.loop.clock().WallTime();
  shared_.intake.Refresh();
}

void BatchRunner::AfterPass(Runs::iterator run) {
  if (run->second->finished()) return runs_.erase(run);
  if (!run->second->has_parked()) return;
  ColdLoad wanted = run->second->TakeLoad();
  if (!wanted.empty()) return loader_.Load(run->first, std::move(wanted));
  short_of_memory_.push_back(run->first);
  shared_.cache.RequestStep();
}

void BatchRunner::Resume(uint64_t serial, ColdLoad& loaded) {
  const auto run = runs_.find(serial);
  if (run == runs_.end()) return;
  BeforePass();
  run->second->Resume(loaded);
  AfterPass(run);
}

void BatchRunner::Tick() {
  loader_.StartGathered();
  ColdLoad nothing;
  for (const uint64_t serial : std::exchange(short_of_memory_, {})) Resume(serial, nothing);
}

bool BatchRunner::Withdraw(const Link& link, std::string_view batch_id) {
  Decoder in(batch_id);
  const auto run = std::ranges::find_if(runs_, [&link, id = in.Varint()](const auto& each) {
    return &each.second->link() == &link && each.second->batch_id() == id;
  });
  if (run != runs_.end()) {
    run->second->Withdraw();
    AfterPass(run);
  }
  return in.ok();
}

bool BatchRunner::Confirm(std::string_view floors) {
  BeforePass();
  Decoder in(floors);
  const auto router = in.Fixed<uint64_t>();
  while (!in.empty()) {
    const uint64_t slot = in.Varint();
    const uint64_t floor = in.Varint();
    if (!in.ok() || slot >= kSlots) return false;
    Shard* shard = shared_.CopyOf(slot).shard.get();
    if (shard == nullptr) continue;
    const bool may_log = shared_.Serves(*shard) && shared_.intake.Takes(*shard, /*growth=*/0);
    shard->keyspace().Confirm(router, floor, may_log);
    if (may_log) shard->NoteEffects();
  }
  return in.ok();
}

void BatchRunner::LinkClosed(const Link& link) {
  absl::erase_if(runs_, [&](const auto& run) { return &run.second->link() == &link; });
}

void BatchRunner::Wake(uint64_t serial) {
  if (woken_.empty() || woken_.back() != serial) woken_.push_back(serial);
  release_.Request();
}

void BatchRunner::ReleaseWoken() {
  // Oldest first, so that a router has an earlier answer of a shard whenever it has a later one.
  std::ranges::sort(woken_);
  woken_.erase(std::ranges::unique(woken_).begin(), woken_.end());
  for (const uint64_t serial : woken_) {
    const auto run = runs_.find(serial);
    if (run == runs_.end()) continue;
    run->second->Release();
    if (run->second->finished()) runs_.erase(run);
  }
  woken_.clear();
}

}  // namespace ridge
