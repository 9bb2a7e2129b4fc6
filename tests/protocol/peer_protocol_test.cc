#include <catch2/catch.hpp>
#include <random>
#include <string>
#include <vector>

#include "protocol/batch.h"
#include "protocol/link.h"
#include "tests/support/run_until.h"

namespace ridge {
namespace {

using Messages = std::vector<std::pair<MessageType, std::string>>;

// A link whose stream the test plays by hand.
struct Peer : Link::Handler {
  struct Wire : Stream {
    explicit Wire(Peer& owner) : peer(owner) {}
    void Start(Handler& handler) override { peer.input = &handler; }
    void PauseReading(bool) override {}
    void Write(Buffer& bytes) override {
      peer.writes.emplace_back(Buffer(std::move(bytes)).view());
    }
    size_t backlog() const override { return 0; }
    std::string peer_name() const override { return "test:0"; }
    Peer& peer;
  };

  bool OnMessage(MessageType type, std::string_view body) override {
    received.emplace_back(type, body);
    return type != MessageType::kRefusal;
  }
  void OnClosed(std::string_view reason) override { closings.emplace_back(reason); }

  UvLoop loop;
  Stream::Handler* input = nullptr;
  std::vector<std::string> writes;
  std::vector<std::string> closings;
  Messages received;
  Link link{loop, std::make_unique<Wire>(*this), *this};
};

std::string Framed(const Messages& messages) {
  Peer sender;
  for (const auto& message : messages) {
    sender.link.Send(message.first, [&](Buffer& out) { out.Append(message.second); });
  }
  RunOneTurn(sender.loop);
  REQUIRE(sender.writes.size() == 1);
  return sender.writes.front();
}

bool Readable(std::string_view request) {
  Decoder in(request);
  RequestHeader header;
  std::vector<std::string_view> words;
  const bool read = ReadRequest(in, CommandTable(), header, words) != nullptr;
  CHECK(in.ok() == read);
  return read;
}

TEST_CASE("messages arrive whole however their bytes are chopped") {
  std::mt19937 random(GENERATE(range(1, 6)));
  Messages messages = {{MessageType::kHello, ""}};
  for (char fill = 0; fill < 40; ++fill) {
    messages.emplace_back(MessageType::kBatch, std::string(random() % (fill % 8 ? 9 : 3000), fill));
  }
  const std::string bytes = Framed(messages);
  for (const size_t longest : {1, 7, 100, 10'000}) {
    Peer receiver;
    for (size_t at = 0, size = 0; at < bytes.size(); at += size) {
      size = 1 + random() % longest;
      receiver.input->OnData(bytes.substr(at, size));
    }
    CHECK((receiver.received == messages));
    CHECK(receiver.closings.empty());
  }
}

TEST_CASE("an oversized first message closes the link on its header alone") {
  Peer receiver;
  receiver.input->OnData(Framed({{MessageType::kHello, std::string(1025, 'x')}}).substr(0, 5));
  CHECK(receiver.closings.size() == 1);
  CHECK(receiver.received.empty());
}

TEST_CASE("damage to any byte of a message closes the link before the message is handled") {
  const Messages greeting = {{MessageType::kHello, "hello"}};
  const std::string message = Framed({{MessageType::kBatch, "a few commands"}});
  for (size_t at = 0; at < message.size(); ++at) {
    std::string damaged = message;
    damaged[at] ^= static_cast<char>(1 << at % 8);
    Peer receiver;
    receiver.input->OnData(Framed(greeting) + damaged);
    CAPTURE(at);
    CHECK((receiver.received == greeting));
    CHECK(receiver.closings == std::vector<std::string>{"a message was damaged on its way"});
  }
}

TEST_CASE("a refused message closes the link once, and nothing follows it") {
  Peer receiver;
  const std::string bytes = Framed({{MessageType::kRefusal, "no"}, {MessageType::kBatch, "more"}});
  receiver.input->OnData(bytes);
  receiver.input->OnData(bytes);
  receiver.input->OnEnd();
  CHECK(receiver.received.size() == 1);
  CHECK(receiver.closings.size() == 1);
}

TEST_CASE("a request reads back as written, and not if it is cut short") {
  const std::string value(300, '\0');
  const std::vector<std::string_view> sent = {"set", "", value};
  Buffer bytes;
  AppendRequest(bytes, HeaderFor(*FindCommand("set"), kSlots - 1, 15, Resp::kV3), sent);
  Decoder in(bytes.view());
  RequestHeader header;
  std::vector<std::string_view> words;
  CHECK(ReadRequest(in, CommandTable(), header, words) == FindCommand("set"));
  CHECK(words == sent);
  CHECK((header.slot == kSlots - 1 && header.database == 15 && header.resp() == Resp::kV3));
  CHECK(in.empty());
  for (size_t size = 0; size < bytes.size(); ++size) CHECK(!Readable(bytes.view().substr(0, size)));
}

TEST_CASE("a request that no router would send is refused") {
  const auto readable = [](RequestHeader header, const std::vector<std::string_view>& words) {
    Buffer bytes;
    AppendRequest(bytes, header, words);
    return Readable(bytes.view());
  };
  const CommandId get = FindCommand("get")->id();
  CHECK(readable({.command = get}, {"get", "k"}));
  CHECK(!readable({.command = get}, {"get"}));
  CHECK(!readable({.command = get}, {"get", "k", "k"}));
  CHECK(!readable({.command = get, .slot = kSlots}, {"get", "k"}));
  CHECK(!readable({.command = get, .database = kDatabases}, {"get", "k"}));
  CHECK(!readable({.command = static_cast<CommandId>(CommandTable().size())}, {"get", "k"}));
}

TEST_CASE("an answer reads back as written, and not if it is cut short") {
  Buffer bytes;
  const size_t start = BeginAnswer(bytes);
  bytes.Append("+OK\r\n");
  EndAnswer(bytes, start, 70'000, Outcome::kPostponed);
  for (size_t size = 0; size <= bytes.size(); ++size) {
    Decoder in(bytes.view().substr(0, size));
    const Answer answer = ReadAnswer(in);
    REQUIRE(in.ok() == (size == bytes.size()));
    if (!in.ok()) continue;
    CHECK(answer.position == 70'000);
    CHECK(answer.outcome == Outcome::kPostponed);
    CHECK(answer.reply == "+OK\r\n");
  }
}

}  // namespace
}  // namespace ridge
