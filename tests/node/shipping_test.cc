#include "tests/node/shipping_pair.h"

namespace ridge {
namespace {

using namespace std::chrono_literals;
using shipping::kChunkBytes;
using shipping::Request;

// What a broken transfer may have to send again.
constexpr uint64_t kWindowBytes = shipping::kWindowChunks * kChunkBytes;
constexpr uint64_t kListBytes = 8192;

// The source has one table of this many chunks, and a little more.
template <int kChunks>
struct Shipping : ShippingPair {
  Shipping() { Must(CommitRows(*store, rows)); }

  const Rows rows = NoisyRows("k", kChunks, kChunkBytes);
};
using Small = Shipping<2>;
using Large = Shipping<16>;

TEST_CASE_METHOD(Large, "a checkpoint arrives as it was, while the source is written and merged") {
  CHECK(Progress().empty());
  Fetch();
  RunUntilProgress("copying files: 1 of 5 MiB");
  Fetch();
  const auto oldest_table = [&] { return Must(store->TakeCheckpoint())->files().front(); };
  const CheckpointFile being_sent = oldest_table();
  // Four runs, of which the oldest is less than half, are merged into one.
  for (const int chunks : {17, 1, 1}) Must(CommitRows(*store, NoisyRows("j", chunks, kChunkBytes)));
  Eventually([&] { return oldest_table() != being_sent; });
  RunUntilProgress("checking");
  CHECK((Fetched() == rows));
  scheduler.RunFor(2s);
  CHECK(done.size() == 1);
  CHECK(Progress().empty());
  CHECK(store.use_count() == 1);
}

TEST_CASE_METHOD(Large, "what is staged is not fetched again") {
  Fetch();
  RunUntilSent(store->disk_bytes() * 3 / 4);
  SECTION("after a broken link") { network.Break(1, 2); }
  SECTION("after a restart of the sender") { RestartSender(); }
  SECTION("after a restart of the fetcher") { RestartFetcher(); }
  SECTION("after a cancellation, from a newer checkpoint") {
    fetching->fetcher.Cancel(kLearner);
    Must(CommitRows(*store, {*rows.begin()}));
    scheduler.RunFor(2s);
    CHECK(done.empty());
    CHECK(store.use_count() == 1);
  }
  Fetch();
  CHECK((Fetched() == rows));
  CHECK(sent_bytes() > store->disk_bytes());
  CHECK(sent_bytes() < store->disk_bytes() + kWindowBytes + kListBytes);
}

TEST_CASE("a transfer ends in spite of links that keep breaking") {
  ShippingPair pair(GENERATE(range(0, 4)));
  const Rows rows = NoisyRows("k", 4, kChunkBytes);
  Must(CommitRows(*pair.store, rows));
  pair.Fetch();
  for (int breaks = 0; breaks < 10; ++breaks) {
    const uint64_t sent = pair.sent_bytes();
    pair.scheduler.RunUntil([&] { return pair.sent_bytes() > sent || !pair.done.empty(); });
    pair.scheduler.RunFor(Duration(pair.scheduler.Below(20)));
    pair.network.Break(1, 2);
  }
  CHECK((pair.Fetched() == rows));
}

TEST_CASE_METHOD(Small, "a source that falls silent is dialled again") {
  sending->readers.Hold(true);
  Fetch();
  scheduler.RunUntil([&] { return sending->guests.size() == 2; });
  sending->readers.Hold(false);
  CHECK((Fetched() == rows));
}

TEST_CASE_METHOD(Small, "two transfers run at a time, and the others get their turn") {
  const std::array learners = {CopyId{21}, CopyId{22}, CopyId{23}};
  // Another learner takes one of the sender's two places.
  Fetching rival(*this);
  rival.writer.Hold(true);
  const bool has_rival = GENERATE(false, true);
  if (has_rival) rival.loop.Post([&] { rival.fetcher.Fetch(kLearner, kFrom, kSource); });
  scheduler.RunFor(1s);
  long most_shares = 0;
  scheduler.Observe([&] { most_shares = std::max(most_shares, store.use_count() - 1); });
  for (const CopyId into : learners) Fetch(into);
  for (const CopyId into : learners) CHECK((Fetched(into) == rows));
  CHECK(most_shares == 2);
}

TEST_CASE("a throttle lets its rate through, and saves up little") {
  Throttle throttle;
  const Instant start{1h};
  int64_t passed = 0;
  for (Instant now = start; now <= start + 1s; now += ShippingPair::kTick) {
    while (throttle.Take(kChunkBytes, now)) passed += kChunkBytes;
  }
  CHECK(passed == Approx(Throttle::kBytesPerSecond * 1.1).margin(kChunkBytes));
}

TEST_CASE("a transfer keeps to the rate, however fast the network is") {
  ShippingPair pair(1, /*delay=*/0ms);
  Must(CommitRows(*pair.store, NoisyRows("k", 32, kChunkBytes)));
  pair.Fetch();
  pair.scheduler.RunFor(1ms);
  CHECK(pair.sent_bytes() == Approx(Throttle::kBytesPerSecond / 10.0).margin(2 * kChunkBytes));
  CHECK(pair.Fetched().size() == 32);
}

TEST_CASE_METHOD(Small, "the log is held through a slow transfer, and while it is scanned after") {
  fetching->writer.Hold(true);
  Fetch();
  scheduler.RunFor(1s);
  WriteAndCut();
  scheduler.RunFor(2 * CheckpointSender::kHoldFor);
  fetching->writer.Hold(false);
  Fetched();
  for (int round = 0; round < 2; ++round) {
    scheduler.RunFor(CheckpointSender::kHoldFor - 1s);
    REQUIRE(LogIsWhole());
    LogCursor cursor;
    Must(
        log.Scan({{kSource, 0}}, cursor, 1, [](CopyId, const Entry&) { return absl::OkStatus(); }));
  }
  scheduler.RunFor(CheckpointSender::kHoldFor + 1s);
  CHECK_FALSE(LogIsWhole());
}

TEST_CASE_METHOD(Small, "a transfer whose log is gone starts over with a newer checkpoint") {
  fetching->writer.Hold(true);
  Fetch();
  scheduler.RunFor(1s);
  Must(CommitRows(*store, {{"z", "new"}}));
  while (LogIsWhole()) WriteAndCut();
  RunUntilProgress("the source's log has moved on");
  fetching->writer.Hold(false);
  CHECK(Fetched().contains("z"));
}

TEST_CASE_METHOD(Small, "the sender lets go of a fetcher that falls silent") {
  Fetch();
  RunUntilSent(1);
  fetching->loop.Hold(true);
  WriteAndCut();
  scheduler.RunFor(CheckpointSender::kHoldFor + 1s);
  CHECK(store.use_count() == 1);
  CHECK_FALSE(LogIsWhole());
  fetching->loop.Hold(false);
  CHECK((Fetched() == rows));
}

TEST_CASE_METHOD(Large, "the sender lets go of a store that its worker gives up") {
  Fetch();
  RunUntilSent(kChunkBytes);
  fetching->writer.Hold(true);
  std::shared_ptr<Store> given_up = std::move(store);
  RunUntilProgress("does not have the shard open");
  scheduler.RunUntil([&] { return given_up.use_count() == 1; });
  fetching->writer.Hold(false);
  store = std::move(given_up);
  CHECK((Fetched() == rows));
}

TEST_CASE_METHOD(Small, "a fetch switches to another source") {
  Fetch(kLearner, CopyId{99});
  RunUntilProgress("does not have the shard open");
  Fetch();
  CHECK((Fetched() == rows));
}

TEST_CASE_METHOD(Small, "a fetch waits for room on the disk") {
  target.disk.LeaveFree(kChunkBytes);
  Fetch();
  RunUntilProgress("make room on its disk");
  scheduler.RunFor(12s);
  CHECK(sent_bytes() < kListBytes);
  target.disk.LeaveFree(100 * kChunkBytes);
  CHECK((Fetched() == rows));
}

TEST_CASE_METHOD(Small, "a damaged source is found out, and nothing is adopted") {
  const std::string table = source.Files(".sst").front();
  SECTION("by the learner's check") { source.disk.FlipByte(table, 1000); }
  SECTION("by a read") { Must(source.disk.Remove(table)); }
  Fetch();
  scheduler.RunUntil([&] { return !damaged.empty(); });
  CHECK(damaged == std::vector{kSource});
  CHECK(done.empty());
  CHECK(absl::IsFailedPrecondition(target.stores->Adopt(kLearner)));
}

TEST_CASE_METHOD(Small, "damage on the learner's own disk is not blamed on the source") {
  const std::string table = Must(store->TakeCheckpoint())->files().front().name;
  Fetch();
  for (int round = 0; round < 2; ++round) {
    RunUntilProgress("checking");
    target.disk.FlipByte("/stores/20.import/" + table, 1000);
    RunUntilProgress("damaged");
  }
  CHECK((Fetched() == rows));
  CHECK(damaged.empty());
}

TEST_CASE_METHOD(Small, "the sender closes a link that asks for what is not in the checkpoint") {
  struct Asker final : Link::Handler {
    bool OnMessage(MessageType, std::string_view) override { return listed = true; }
    void OnClosed(std::string_view) override {}
    bool listed = false;
  } caller;
  Link link(fetching->loop, network.Connect(2, fetching->loop, {1, 0}), caller);
  fetching->loop.Post([&] { Request{Request::Kind::kOpen, 1, kSource}.SendOn(link); });
  scheduler.RunUntil([&] { return caller.listed; });
  const auto accepts = [&](uint64_t file, uint64_t offset, uint64_t bytes) {
    Buffer body;
    AppendVarints(body, Request::Kind::kRead, 1, 0, file, offset, bytes);
    return sending->sender.OnMessage(sending->guests.front().link, body.view());
  };
  CHECK_FALSE(accepts(9, 0, 1));
  CHECK_FALSE(accepts(0, 0, 0));
  CHECK_FALSE(accepts(0, 0, kChunkBytes + 1));
  CHECK_FALSE(accepts(0, UINT64_MAX, 2));
  CHECK_FALSE(accepts(0, store->disk_bytes() - 1, 2));
  for (size_t i = 0; i < shipping::kWindowChunks; ++i) CHECK(accepts(0, 0, 1));
  CHECK_FALSE(accepts(0, 0, 1));
  CHECK_FALSE(sending->sender.OnMessage(sending->guests.front().link, "\x02\x01"));
}

TEST_CASE("a list of files with an unsafe name, a repeated one or a vast size is refused") {
  const CheckpointFile good{"000012.sst", 5, UINT64_MAX};
  const auto decoded = [&](const CheckpointFile& file) {
    return shipping::DecodeFiles(shipping::EncodeFiles(std::array{good, file}).view());
  };
  CHECK((decoded({"SEAL-1-0"}) == std::vector<CheckpointFile>{good, {"SEAL-1-0"}}));
  for (const char* name : {"", "..", "../x", "a/b", "a b", "a\n", "000012.sst"}) {
    CHECK_FALSE(decoded({name}));
  }
  CHECK_FALSE(decoded({std::string(shipping::kMaxNameBytes + 1, 'a')}));
  CHECK_FALSE(decoded({"a", shipping::kMaxFileBytes + 1}));
  const Buffer list = shipping::EncodeFiles({&good, 1});
  for (size_t size = 1; size < list.size(); ++size) {
    CHECK_FALSE(shipping::DecodeFiles(list.view().substr(0, size)));
  }
}

TEST_CASE("a chunk is compressed only if that saves, and unpacks to its own size alone") {
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    const bool noisy = round % 2 == 0;
    std::string bytes(1 + random() % 3000, 'x');
    if (noisy) std::ranges::generate(bytes, std::ref(random));
    const std::string packed = shipping::PackChunk(bytes);
    REQUIRE((packed.size() < bytes.size()) == (!noisy && bytes.size() > 15));
    REQUIRE((shipping::UnpackChunk(packed, bytes.size()) == bytes));
    REQUIRE_FALSE(shipping::UnpackChunk(packed, bytes.size() + 1));
  }
}

}  // namespace
}  // namespace ridge
