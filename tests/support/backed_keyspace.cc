#include "tests/support/backed_keyspace.h"

#include <optional>

#include "node/store/cut_writer.h"
#include "node/store/rocks_store.h"
#include "node/store/row_reader.h"
#include "tests/support/status_checks.h"

namespace ridge {

BackedKeyspace::BackedKeyspace(SlotRange slots) : keyspace_(slots) {
  Must(disk_.CreateDirectories("/stores"));
}

Store& BackedKeyspace::store() {
  if (!store_) {
    stores_ = MakeRocksStores("/stores", {.env = disk_.env(), .tidy_after = std::nullopt});
    store_ = Must(stores_->Open(CopyId{1}, /*create=*/true));
  }
  return *store_;
}

size_t BackedKeyspace::Run(UnixMs now, absl::FunctionRef<void(Attempt&)> command) {
  std::optional<Pins> pins;
  for (bool retry = false;; retry = true) {
    attempt_.Begin(keyspace_, 0, now);
    if (retry) attempt_.MarkRetry();
    command(attempt_);
    if (!attempt_.doomed()) break;
    ColdNeeds needs = attempt_.Undo();
    pins.emplace().Add(keyspace_.pins(), needs.opened);
    Load(std::move(needs.keys), retry);
  }
  const size_t effect_bytes = attempt_.Keep();
  if (effect_bytes > 0) {
    const std::string effects = keyspace_.Seal();
    if (backup != nullptr) backup->Apply(now, effects);
  }
  keyspace_.Committed(keyspace_.newest());
  return effect_bytes;
}

void BackedKeyspace::Load(std::vector<ColdKey> cold, bool pinned) {
  if (cuts_before_loads) Settle();
  sweeper_.Sweep(cache_bytes);
  int64_t room = load_bytes;
  const std::vector<StoredKey> keys = Must(ReadKeys(store(), std::move(cold), room));
  loaded_ += keys.size();
  keyspace_.Install(keyspace_.view(), pinned, keys);
}

void BackedKeyspace::Apply(UnixMs time, std::string_view effects) {
  for (std::optional<Pins> pins; keyspace_.HasColdBases(effects);) {
    ColdNeeds needs;
    keyspace_.FindColdBases(effects, needs);
    pins.emplace().Add(keyspace_.pins(), needs.opened);
    Load(std::move(needs.keys), /*pinned=*/true);
  }
  keyspace_.Apply(keyspace_.newest() + 1, time, effects);
  keyspace_.Committed(keyspace_.newest());
}

void BackedKeyspace::Settle() {
  const Cut cut = keyspace_.Freeze({Epoch{1}, keyspace_.newest()});
  if (!cut.databases.empty()) Must(WriteCut(cut, store()));
  keyspace_.Thaw(cut);
  sweeper_.Sweep(cache_bytes);
}

}  // namespace ridge
