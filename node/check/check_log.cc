#include "node/check/check_log.h"

#include "node/keyspace/effect.h"
#include "node/log/segment_reader.h"
#include "node/replication/copy_log.h"

namespace ridge {
namespace {

// What reading an effect leaves to trust. Whether an edit suits its page shows only in a replay.
bool IsSoundEffect(const Effect& effect) {
  if (effect.is_page() && PageName::SlotIn(effect.key) >= kSlots) return false;
  if (effect.is_write()) {
    return !IsCollection(effect.after.type) || TreePage::IsSound(effect.after.bytes);
  }
  if (!effect.is_edit() || effect.edit.kind != Edit::Kind::kOverwrite) return true;
  return effect.edit.SizeAfter({}) <= kPageBytes;
}

// Replays entries by the rules of recovery, and applies none.
class DryReplay final : private LogActions {
 public:
  DryReplay(const CheckedCopies& copies, CopyId last_dropped)
      : copies_(copies), last_dropped_(last_dropped) {}

  absl::Status Take(CopyId id, Entry entry) {
    const auto found = copies_.find(id);
    if (found == copies_.end()) {
      if (id <= last_dropped_) return absl::OkStatus();
      return absl::DataLossError(
          fmt::format("it has an entry of copy {}, which is not here", static_cast<uint32_t>(id)));
    }
    const CheckedCopy& copy = found->second;
    const auto wrong = [&](std::string_view what) {
      return absl::DataLossError(
          fmt::format("entry {} of {}: {}", entry.position.index, copy.name, what));
    };
    Decoder effects(std::exchange(entry.effects, {}));
    for (Effect effect; ReadEffect(effects, effect);) {
      if (!IsSoundEffect(effect)) effects.Fail();
    }
    const absl::Status followed = Follow(id, copy, entry);
    if (!followed.ok()) return wrong(MessageOf(followed));
    if (!effects.ok()) return wrong("its effects are malformed");
    if (copy.epoch && entry.position.epoch > *copy.epoch) return wrong("it is newer than the map");
    return absl::OkStatus();
  }

 private:
  absl::Status Follow(CopyId id, const CheckedCopy& copy, const Entry& entry) {
    if (!copy.stored) return absl::OkStatus();
    LogActions& actions = *this;
    absl::Status status = logs_.try_emplace(id, *copy.stored, actions).first->second.Replay(entry);
    if (!status.ok()) {
      // Starts again after the gap, so that it is found once.
      logs_.erase(id);
      logs_.try_emplace(id, entry.position, actions);
    }
    return status;
  }

  void Log(const Entry&) override {}
  void Apply(const Entry&) override {}
  void Committed(LogIndex) override {}

  const CheckedCopies& copies_;
  const CopyId last_dropped_;
  std::map<CopyId, CopyLog> logs_;
};

// Without a roll, the segments that are there can still be checked.
absl::StatusOr<Roll> FindSegments(FileSystem& files, const std::string& directory,
                                  CheckReport& report) {
  Findings findings(report, directory);
  absl::StatusOr<Roll> roll = ReadRoll(files, directory);
  if (absl::IsFailedPrecondition(roll.status())) return roll;
  if (!roll.ok()) {
    findings.Add("{}", MessageOf(roll.status()));
    roll = Roll();
  }
  const absl::StatusOr<LogListing> listing = ListLog(files, directory);
  listing.ok() ? listing->Complete(*roll) : findings.Add("{}", MessageOf(listing.status()));
  return roll;
}

}  // namespace

absl::Status CheckLog(FileSystem& files, const std::string& directory, const Identity& identity,
                      const CheckedCopies& copies, CheckReport& report) {
  RIDGE_ASSIGN_OR_RETURN(const Roll roll, FindSegments(files, directory, report));
  SegmentReader reader(files);
  DryReplay replay(copies, identity.last_dropped);
  size_t begun = 0;
  for (const auto& [number, extent] : roll) {
    report.Progress(fmt::format("{}: segment {} of {}", directory, ++begun, roll.size()));
    const std::string path = SegmentPath(directory, number);
    Findings findings(report, path);
    const auto visit = [&](CopyId copy, const Entry& entry) {
      ++report.totals.entries;
      const absl::Status status = replay.Take(copy, entry);
      if (!status.ok()) findings.Add("at byte {}, {}", reader.offset(), MessageOf(status));
      return absl::OkStatus();
    };
    const auto note = [&](const absl::Status& damage) {
      findings.Add("{}", MessageOf(damage));
      return absl::OkStatus();
    };
    const absl::Status status =
        reader.Read(path, {identity.disk_id, number}, extent, visit, note).status();
    if (absl::IsFailedPrecondition(status)) {
      return {status.code(), fmt::format("cannot check {}: {}", path, MessageOf(status))};
    }
    if (!status.ok()) findings.Add("{}", MessageOf(status));
    ++report.totals.segments;
  }
  return absl::OkStatus();
}

}  // namespace ridge
