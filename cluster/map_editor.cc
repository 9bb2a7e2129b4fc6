#include "cluster/map_editor.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "cluster/shard_change.h"

namespace ridge {

void MapEditor::Apply(std::vector<ShardConfig> drafts, ReplySink& sink, uint32_t tag) {
  const uint64_t number = ++last_number_;
  waiting_[number] = {.sink = &sink, .tag = tag, .deadline = loop_.clock().Now() + timeout_};
  const auto applied = std::make_shared<std::optional<int>>();
  keeper_.Propose(
      [drafts = std::move(drafts), applied](ShardMap& map) {
        bool changed = false;
        for (const ShardConfig& draft : drafts) changed |= ApplyDraft(map, draft);
        // Not by what this try has changed: an earlier one with no answer may have landed.
        *applied = std::ranges::count_if(drafts, [&](const ShardConfig& draft) {
          const ShardConfig& shard = map.ShardOf(draft.slots.first);
          return shard.revision > draft.revision && shard.primary() == draft.primary() &&
                 shard.lost_disk == draft.lost_disk;
        });
        return changed;
      },
      [this, number, applied] {
        loop_.Post([this, number, count = *applied] {
          Reply(number, count ? fmt::format(":{}\r\n", *count)
                              : "-TRYAGAIN the map store does not answer; nothing was changed\r\n");
        });
      });
}

void MapEditor::Tick() {
  while (!waiting_.empty() && loop_.clock().Now() >= waiting_.begin()->second.deadline) {
    Reply(waiting_.begin()->first,
          "-UNCERTAIN the map store did not answer, and the map may have been changed\r\n");
  }
}

void MapEditor::Reply(uint64_t number, std::string_view reply) {
  const auto waiting = waiting_.extract(number);
  if (!waiting.empty()) waiting.mapped().sink->OnReply(waiting.mapped().tag, reply);
}

}  // namespace ridge
