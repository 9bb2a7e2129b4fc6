#pragma once

#include <list>
#include <optional>

#include "node/log/log_writer.h"
#include "node/shipping/checkpoint_fetcher.h"
#include "node/shipping/checkpoint_sender.h"
#include "node/shipping/messages.h"
#include "tests/node/rocks_store_fixture.h"
#include "tests/support/sim_loop.h"
#include "tests/support/sim_network.h"

namespace ridge {

// A node that sends checkpoints and one that fetches them, on a simulated network. Either process
// can be started anew on its disk.
struct ShippingPair {
  static constexpr CopyId kSource = StoreOnFakeDisk::kCopy;
  static constexpr CopyId kLearner{20};
  static constexpr Endpoint kFrom{NodeId{1}, 0};
  static constexpr Duration kTick{50};

  // Welcomes every caller, and counts what the sender sends it.
  struct Guest final : Link::Handler {
    Guest(ShippingPair& owner, std::unique_ptr<Stream> stream)
        : pair(owner), link(owner.sending->loop, std::move(stream), *this) {}
    bool OnMessage(MessageType type, std::string_view body) override {
      if (type != MessageType::kHello) return pair.sending->sender.OnMessage(link, body);
      link.Send(MessageType::kWelcome, [](Buffer&) {});
      return true;
    }
    void OnClosed(std::string_view) override { pair.sending->sender.LinkClosed(link); }

    ShippingPair& pair;
    Link link;
  };

  struct Sending {
    explicit Sending(ShippingPair& pair)
        : loop(pair.scheduler),
          readers(pair.scheduler),
          sender(
              loop, readers, pair.log,
              [&pair](CopyId copy) { return copy == kSource ? pair.store : nullptr; },
              [&pair](CopyId copy, const absl::Status&) { pair.damaged.push_back(copy); }) {}

    SimLoop loop;
    SimExecutor readers;
    CheckpointSender sender;
    std::list<Guest> guests;
    std::unique_ptr<Subscription> ticks = loop.Every(kTick, [this] { sender.Tick(); });
  };

  struct Fetching final : Dialer {
    explicit Fetching(ShippingPair& owner)
        : pair(owner),
          loop(pair.scheduler),
          writer(pair.scheduler),
          fetcher({loop, *this, NodeId{2}, 1, Map()}, writer, *pair.target.stores,
                  [this](CopyId copy) { pair.done.push_back(copy); }) {}

    std::unique_ptr<Stream> Dial(const NodeInfo& node, uint16_t worker) override {
      return pair.network.Connect(2, loop, {static_cast<int>(node.id), worker});
    }

    ShippingPair& pair;
    SimLoop loop;
    SimExecutor writer;
    CheckpointFetcher fetcher;
    std::unique_ptr<Subscription> ticks = loop.Every(kTick, [this] { fetcher.Tick(); });
  };

  static std::shared_ptr<const ShardMap> Map() {
    return std::make_shared<ShardMap>(ShardMap{.nodes = {{.id = NodeId{1}, .name = "source"}}});
  }

  explicit ShippingPair(uint64_t seed = 1, Duration delay = Duration(2)) : scheduler(seed, delay) {
    Must(log.Recover(/*is_new=*/true, [](CopyId, const Entry&) { return absl::OkStatus(); }));
    log.NoteCut(kSource, 0);
    RestartSender();
    RestartFetcher();
  }

  void RestartSender() {
    sent_before = sent_bytes();
    sending.reset();
    store.reset();
    store = Must(source.stores->Open(kSource, /*create=*/true));
    sending.emplace(*this);
    network.Listen({1, 0}, sending->loop,
                   [this](auto stream) { sending->guests.emplace_back(*this, std::move(stream)); });
  }

  void RestartFetcher() { fetching.emplace(*this); }

  uint64_t sent_bytes() const {
    uint64_t bytes = sent_before;
    if (!sending) return bytes;
    for (const Guest& guest : sending->guests) bytes += guest.link.sent_bytes();
    return bytes;
  }

  void Fetch(CopyId into = kLearner, CopyId from = kSource) {
    fetching->loop.Post([=, this] { fetching->fetcher.Fetch(into, kFrom, from); });
  }
  std::string Progress(CopyId into = kLearner) const { return fetching->fetcher.ProgressOf(into); }
  void RunUntilSent(uint64_t bytes) {
    scheduler.RunUntil([&] { return sent_bytes() >= bytes; });
  }
  void RunUntilProgress(std::string_view part) {
    scheduler.RunUntil([&] { return Progress().find(part) != std::string::npos; });
  }

  // The rows that the learner ends up with.
  Rows Fetched(CopyId into = kLearner) {
    scheduler.RunUntil([&] { return std::ranges::count(done, into) > 0; });
    Must(target.stores->Adopt(into));
    return Must(AllRows(*Must(target.stores->Open(into, /*create=*/false))));
  }

  // Logs and cuts more than a segment of the source's entries.
  void WriteAndCut() {
    for (int frame = 0; frame < 3; ++frame) {
      Buffer payload;
      AppendLogRecord(payload, kSource, {.position = {Epoch{1}, ++logged}});
      const std::pair contents(kSource, logged);
      Must(log_writer.Write(payload.view(), {&contents, 1}));
    }
    log.NoteCut(kSource, logged);
    Must(log.Reclaim());
  }

  // Whether the log still has all the source's entries once it has shed what it can.
  bool LogIsWhole() {
    Must(log.Reclaim());
    return log.LoggedAfter(kSource) == 0;
  }

  SimScheduler scheduler;
  SimNetwork network{scheduler, /*chops=*/false};
  StoreOnFakeDisk source, target;
  NodeLog log{source.disk, "/log", 1, {2 * kBlockBytes, 16 * kBlockBytes}};
  LogWriter log_writer{log};
  LogIndex logged = 0;
  std::shared_ptr<Store> store;
  std::vector<CopyId> done, damaged;
  uint64_t sent_before = 0;
  std::optional<Sending> sending;
  std::optional<Fetching> fetching;
};

}  // namespace ridge
