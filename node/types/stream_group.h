#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>

#include "node/types/composed_key.h"
#include "node/types/stream_progress.h"
#include "node/types/stream_tree.h"

namespace ridge {

// Not negative: another primary's clock may have been ahead.
inline int64_t StreamTimeSince(UnixMs then, UnixMs now) {
  return now - std::clamp<UnixMs>(then, 0, now);
}

struct StreamConsumer {
  static constexpr UnixMs kNever = -1;

  uint64_t number = 0;
  UnixMs seen = 0;         // It last asked for entries.
  UnixMs active = kNever;  // It last got some that became pending.
};

// Of a pending entry: who has it, since when, and how often it has been handed out.
struct StreamDelivery {
  uint64_t consumer = 0;
  UnixMs time = 0;
  uint64_t count = 0;
};

// A consumer group, in the tree that StreamTree describes. Its stream and its name outlive it.
// Whatever visits does not write, and stops by returning false.
class StreamGroup {
 public:
  struct Stored {
    uint64_t number = 0;
    StreamPosition position;
  };

  static std::optional<StreamGroup> Find(StreamTree& stream, std::string_view name);
  // Makes the stream too, if it is missing. False if the name is taken.
  static bool Create(StreamTree& stream, std::string_view name, const StreamPosition& position);
  static uint64_t CountIn(StreamTree& stream) { return RanksOfAll(stream).size(); }
  // In the order of their names.
  static void ForEachIn(StreamTree& stream, absl::FunctionRef<bool(StreamGroup&)> visit);
  void Destroy();

  StreamTree& stream() { return stream_; }
  std::string_view name() const { return name_; }
  const StreamPosition& position() const { return stored_.position; }
  void SetPosition(const StreamPosition& position);

  uint64_t CountConsumers() { return RanksIn(StreamTree::kConsumers).size(); }
  std::optional<StreamConsumer> FindConsumer(std::string_view name);
  std::string NameOf(uint64_t consumer);
  // In the order of their names.
  using ConsumerVisit = absl::FunctionRef<bool(std::string_view name, const StreamConsumer&)>;
  void ForEachConsumer(ConsumerVisit visit);
  // The consumer, which is added if it is new, as seen `now`. SaveConsumer has to follow.
  StreamConsumer Meet(std::string_view name, UnixMs now);
  void SaveConsumer(std::string_view name, const StreamConsumer& consumer);
  // With its pending entries. Returns how many those were.
  uint64_t EraseConsumer(std::string_view name);

  uint64_t CountPending() { return RanksIn(StreamTree::kPending).size(); }
  uint64_t CountPendingOf(uint64_t consumer) { return RanksOwnedBy(consumer).size(); }
  std::optional<StreamDelivery> FindPending(StreamId id);
  using PendingVisit = absl::FunctionRef<bool(StreamId, const StreamDelivery&)>;
  void ForEachPending(StreamRange range, Order order, PendingVisit visit);
  void ForEachPendingOf(uint64_t consumer, StreamRange range, PendingVisit visit);
  // Takes it from any other consumer that has it.
  void SetPending(StreamId id, const StreamDelivery& delivery);
  bool ErasePending(StreamId id);

 private:
  StreamGroup(StreamTree& stream, std::string_view name, const TreeItem& item)
      : stream_(stream), name_(name), stored_(Decoder(item.value()).Fixed<Stored>()) {}

  Tree& tree() { return stream_.tree(); }
  uint64_t number() const { return stored_.number; }
  static Ranks RanksOfAll(StreamTree& stream);
  // This group's part of an index.
  Ranks RanksIn(char index);
  ComposedKey PendingKey(StreamId id) const;
  ComposedKey OwnedKey(uint64_t consumer, StreamId id) const;
  Ranks RanksOwnedBy(uint64_t consumer);
  void ForEachOwned(uint64_t consumer, StreamRange range, StreamTree::Visit visit);
  void ErasePendingOf(uint64_t consumer);

  StreamTree& stream_;
  std::string_view name_;
  Stored stored_;
};

}  // namespace ridge
