#include "cluster/map_editor.h"

#include <fmt/core.h>

#include <optional>

#include "cluster/shard_change.h"

namespace ridge {

void MapEditor::Apply(std::vector<ShardConfig> drafts, ReplySink& sink, uint32_t tag) {
  const uint64_t number = ++last_number_;
  waiting_[number] = {.sink = &sink, .tag = tag, .deadline = loop_.clock().Now() + timeout_};
  // The most that any try has applied: a write with no answer may be found to have landed.
  const auto applied = std::make_shared<std::optional<int>>();
  keeper_.Propose(
      [drafts = std::move(drafts), applied](ShardMap& map) {
        int count = 0;
        for (const ShardConfig& draft : drafts) count += ApplyDraft(map, draft) ? 1 : 0;
        *applied = std::max(applied->value_or(0), count);
        return count > 0;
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
