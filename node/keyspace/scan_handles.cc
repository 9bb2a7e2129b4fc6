#include "node/keyspace/scan_handles.h"

#include "base/random.h"

namespace ridge {

ScanCursor ScanHandles::Save(int database, KeyPosition position) {
  if (position.key.empty()) return {.slot = position.slot};
  if (by_age_.size() == kMaxHandles) {
    places_.erase(by_age_.front());
    by_age_.pop_front();
  }
  // A random start keeps an earlier primary's handles from naming this one's places.
  if (last_handle_ == 0) last_handle_ = RandomId();
  last_handle_ = last_handle_ % ScanCursor::kMaxHandle + 1;
  const ScanCursor cursor{.slot = position.slot, .handle = last_handle_};
  places_[last_handle_] = {database, std::move(position)};
  by_age_.push_back(last_handle_);
  return cursor;
}

KeyPosition ScanHandles::Find(int database, ScanCursor cursor) const {
  const auto place = places_.find(cursor.handle);
  const bool known = place != places_.end() && place->second.database == database &&
                     place->second.position.slot == cursor.slot;
  return known ? place->second.position : KeyPosition{cursor.slot, ""};
}

}  // namespace ridge
