#include "tests/chaos/inspection.h"

#include <map>

#include "node/data_directory.h"
#include "tests/chaos/violation.h"
#include "tests/support/sim_rows.h"

namespace ridge::chaos {
namespace {

Shard* Find(Stage& stage, CopyConfig copy) {
  const int number = stage.cluster.NumberOf(copy.node);
  return stage.cluster.IsServing(number) ? stage.cluster.node(number).FindCopy(copy.id) : nullptr;
}

template <typename Test>
bool HoldsForEveryCopy(Stage& stage, Test test) {
  for (const ShardConfig& shard : stage.cluster.map().shards) {
    for (const CopyConfig& copy : shard.copies) {
      if (!test(shard, copy)) return false;
    }
  }
  return true;
}

FakeDisk& DiskOf(Stage& stage, CopyConfig copy) {
  return stage.cluster.disk(stage.cluster.NumberOf(copy.node));
}

}  // namespace

bool IsHealthy(Stage& stage) {
  return HoldsForEveryCopy(stage, [&](const ShardConfig& config, CopyConfig copy) {
    Shard* shard = Find(stage, copy);
    return config.copies.size() == config.homes.size() && shard != nullptr && !shard->down() &&
           shard->config().revision == config.revision && shard->replica().confirmed() &&
           (copy.node != config.primary() || shard->Serving());
  });
}

bool IsAtRest(Stage& stage) {
  return IsHealthy(stage) &&
         HoldsForEveryCopy(stage, [&](const ShardConfig& config, CopyConfig copy) {
           return config.primary() == config.homes.front() &&
                  IsLevelWith(*Find(stage, copy), *Find(stage, config.copies.front()));
         });
}

bool AwaitsColdPage(Stage& stage) {
  return !HoldsForEveryCopy(stage, [&](const ShardConfig&, CopyConfig copy) {
    const Shard* shard = Find(stage, copy);
    return shard == nullptr || shard->unapplied_bytes() == 0;
  });
}

bool HasDamage(Stage& stage) {
  return !HoldsForEveryCopy(stage, [&](const ShardConfig&, CopyConfig copy) {
    return DamageOfSimStore(DiskOf(stage, copy), DataDirectory::StoresIn(SimNode::kDirectory),
                            copy.id) == StoreDamage::kNone;
  });
}

void Damage(Stage& stage, CopyConfig copy, StoreDamage damage) {
  DamageSimStore(DiskOf(stage, copy), DataDirectory::StoresIn(SimNode::kDirectory), copy.id,
                 damage);
}

std::string DescribeCopies(Stage& stage) {
  std::string text;
  for (const ShardConfig& config : stage.cluster.map().shards) {
    text += fmt::format("\n  shard {}:", static_cast<uint32_t>(config.id));
    for (const NodeInfo& node : stage.cluster.map().nodes) {
      const CopyConfig* copy = config.CopyOn(node.id);
      if (copy == nullptr) continue;
      const char* role = config.InSync(node.id) ? "backup" : "learner";
      text += fmt::format(" [{} {}", node.name, node.id == config.primary() ? "primary" : role);
      if (Shard* shard = Find(stage, *copy)) {
        const LogPosition last = shard->replica().tail().last();
        text += fmt::format(" at {}.{}, committed {}{}{}{}", static_cast<uint64_t>(last.epoch),
                            last.index, shard->committed(), shard->down() ? ", down" : "",
                            shard->replica().confirmed() ? "" : ", unconfirmed",
                            shard->Serving() ? ", serving" : "");
      }
      text += "]";
    }
  }
  return text;
}

void CheckCopiesAgree(Stage& stage) {
  for (const ShardConfig& config : stage.cluster.map().shards) {
    if (config.slots.size() != Stage::kBusySlots) continue;
    std::map<std::string, std::string> expected;
    for (const CopyConfig& copy : config.copies) {
      if (stage.damaged_shards.contains(config.id)) Damage(stage, copy, StoreDamage::kNone);
      Shard& shard = *Find(stage, copy);
      const auto found = RowsAfterLastCut(shard);
      if (!found.ok()) Violated("the last cut fails: {}", MessageOf(found.status()));
      if (copy.node == config.primary()) {
        expected = *found;
        const std::string findings = FindingsAboutRows(shard.store(), config.slots);
        if (!findings.empty()) Violated("{}", findings);
      }
      if (*found == expected) continue;
      Violated("copy {} of shard {} differs from its primary", static_cast<uint32_t>(copy.id),
               static_cast<uint32_t>(config.id));
    }
  }
}

}  // namespace ridge::chaos
