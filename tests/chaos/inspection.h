#pragma once

// Looks inside the nodes, which takes no virtual time.

#include <string>

#include "tests/chaos/stage.h"

namespace ridge::chaos {

// Every shard is served, and all its copies are in sync, open and confirmed.
bool IsHealthy(Stage& stage);
// It is healthy, every primary is home, and the copies have applied all and are writing no cut.
bool IsAtRest(Stage& stage);
// Some copy cannot apply an entry before it has loaded what that edits.
bool AwaitsColdPage(Stage& stage);
// Some copy in the map has a damaged store, which its node may have yet to notice.
bool HasDamage(Stage& stage);
void Damage(Stage& stage, CopyConfig copy, StoreDamage damage);

// Each copy's state, for a cluster that does not heal.
std::string DescribeCopies(Stage& stage);
// Throws unless the copies of each shard have the same rows, which pass `ridge check`. The cluster
// is at rest, and does not run again.
void CheckCopiesAgree(Stage& stage);

}  // namespace ridge::chaos
