#include <catch2/catch.hpp>
#include <csignal>
#include <optional>
#include <string>
#include <thread>

#include "base/pipe.h"
#include "base/tcp_listener.h"
#include "base/tcp_stream.h"
#include "tests/support/run_until.h"
#include "tests/support/status_checks.h"

namespace ridge {
namespace {

// One end of a stream, with all that it was told.
struct End : Stream::Handler {
  explicit End(std::unique_ptr<Stream> owned) : stream(std::move(owned)) { stream->Start(*this); }

  void Write(std::string_view bytes) {
    Buffer buffer(bytes);
    stream->Write(buffer);
  }
  void OnData(std::string_view bytes) override { received += bytes; }
  void OnEnd() override { ++ends; }
  void OnError(std::string_view reason) override { error = reason; }
  void OnDrained() override { ++drains; }
  size_t NextReadBytes() override { return most_bytes - received.size(); }

  std::unique_ptr<Stream> stream;
  std::string received;
  std::string error;
  size_t most_bytes = SIZE_MAX;
  int ends = 0;
  int drains = 0;
};

TcpListener Listen() {
  return Must(TcpListener::Open("127.0.0.1", 0, TcpListener::Accept::kAtOnce));
}

struct TcpPair {
  TcpPair() {
    std::signal(SIGPIPE, SIG_IGN);
    TcpListener listener = Listen();
    client.emplace(ConnectTcp(loop, listener.address, listener.port, "hello "));
    client->Write("there");
    const auto accepting = AcceptOn(loop, std::move(listener.socket), [&](Descriptor socket) {
      server_socket = socket.get();
      server.emplace(AdoptTcp(loop, std::move(socket)));
    });
    RunUntil(loop, [&] { return server && server->received.size() == 11; });
    REQUIRE(std::exchange(server->received, "") == "hello there");
  }

  UvLoop loop;
  std::optional<End> client;
  std::optional<End> server;
  int server_socket = -1;
};

TEST_CASE("an end-of-turn task runs once, with what it requests, unless it is destroyed") {
  UvLoop loop;
  std::string ran;
  EndOfTurn follower(loop, [&] { ran += "follower "; });
  EndOfTurn leader(loop, [&] {
    ran += "leader ";
    follower.Request();
  });
  EndOfTurn(loop, [&] { ran += "destroyed "; }).Request();
  leader.Request();
  leader.Request();
  CHECK(ran.empty());
  RunOneTurn(loop);
  CHECK(ran == "leader follower ");
  follower.Request();
  RunOneTurn(loop);
  CHECK(ran == "leader follower follower ");
}

TEST_CASE("a pipe holds bytes for a paused reader, and ends after them") {
  UvLoop loop;
  auto [first, second] = MakePipe(loop, loop);
  End writer(std::move(first));
  End reader(std::move(second));
  reader.stream->PauseReading(true);
  writer.Write("one ");
  writer.Write("two");
  writer.stream.reset();
  RunOneTurn(loop);
  CHECK(reader.received.empty());
  CHECK(reader.ends == 0);
  reader.stream->PauseReading(false);
  RunUntil(loop, [&] { return reader.ends > 0; });
  CHECK(reader.received == "one two");
  RunOneTurn(loop);
  CHECK(reader.ends == 1);
}

TEST_CASE("a pipe's backlog is what its reader has not taken") {
  UvLoop loop;
  auto [first, second] = MakePipe(loop, loop);
  End writer(std::move(first));
  const End reader(std::move(second));
  writer.Write("one ");
  writer.Write("two");
  CHECK(writer.stream->backlog() == 7);
  RunUntil(loop, [&] { return reader.received == "one two"; });
  CHECK(writer.stream->backlog() == 0);
}

TEST_CASE("a pipe between threads keeps its bytes in order") {
  UvLoop here;
  UvLoop there;
  auto ends = MakePipe(here, there);
  End reader(std::move(ends.first));
  std::string written;
  std::jthread thread([&] {
    End writer(std::move(ends.second));
    for (int number = 0; number < 50'000; ++number) {
      writer.Write(std::to_string(number));
      written += std::to_string(number);
    }
  });
  RunUntil(here, [&] { return reader.ends > 0; });
  thread.join();
  const bool same = reader.received == written;
  CHECK(same);
}

TEST_CASE_METHOD(TcpPair, "what a paused reader cannot take waits in the backlog, then drains") {
  server->stream->PauseReading(true);
  std::string written;
  for (int number = 0; client->stream->backlog() < size_t{16} << 20; ++number) {
    const std::string chunk(300'001, static_cast<char>(number));
    client->Write(chunk);
    written += chunk;
  }
  RunOneTurn(loop);
  CHECK(server->received.empty());
  client->drains = 0;
  server->stream->PauseReading(false);
  RunUntil(loop, [&] { return server->received.size() >= written.size() && client->drains > 0; });
  const bool same = server->received == written;
  CHECK(same);
  CHECK(client->stream->backlog() == 0);
}

TEST_CASE_METHOD(TcpPair, "a reader gets no more than it asks for") {
  server->most_bytes = 3;
  client->Write("one two");
  RunUntil(loop, [&] { return !server->received.empty(); });
  RunOneTurn(loop);
  CHECK(server->received == "one");
  server->most_bytes = SIZE_MAX;
  RunUntil(loop, [&] { return server->received == "one two"; });
  CHECK(server->error.empty());
}

TEST_CASE_METHOD(TcpPair, "a half-closed connection still carries bytes the other way") {
  REQUIRE(shutdown(server_socket, SHUT_WR) == 0);
  RunUntil(loop, [&] { return client->ends > 0; });
  client->Write("late");
  RunUntil(loop, [&] { return server->received == "late"; });
  CHECK(client->ends == 1);
  CHECK(client->error.empty());
}

TEST_CASE_METHOD(TcpPair, "writing to a closed connection ends in an error") {
  server.reset();
  RunUntil(loop, [&] {
    client->Write("anyone?");
    return !client->error.empty();
  });
  CHECK(client->received.empty());
}

TEST_CASE("a refused connection is reported through the handler") {
  UvLoop loop;
  const uint16_t closed_port = Listen().port;
  End client(ConnectTcp(loop, GENERATE("127.0.0.1", "localhost"), closed_port, ""));
  CHECK(client.error.empty());
  RunUntil(loop, [&] { return !client.error.empty(); });
  CHECK(client.error == "connection refused");
}

TEST_CASE("a host is reached by its name") {
  UvLoop loop;
  TcpListener listener = Listen();
  End client(ConnectTcp(loop, "localhost", listener.port, "hello "));
  client.Write("there");
  std::optional<End> server;
  const auto accepting = AcceptOn(loop, std::move(listener.socket), [&](Descriptor socket) {
    server.emplace(AdoptTcp(loop, std::move(socket)));
  });
  RunUntil(loop, [&] { return server && server->received == "hello there"; });
  CHECK(client.stream->peer_name() == "127.0.0.1:" + std::to_string(listener.port));
}

TEST_CASE("a stream may be destroyed at any point of its dial") {
  UvLoop loop;
  const TcpListener listener = Listen();
  for (int round = 0; round < 20; ++round) {
    End client(ConnectTcp(loop, "localhost", listener.port, "hello"));
    for (int turn = 0; turn < round % 4; ++turn) RunOneTurn(loop);
    client.stream.reset();
    RunOneTurn(loop);
    CHECK(client.error.empty());
  }
}

TEST_CASE("a port that is taken cannot be listened on") {
  const TcpListener first = Listen();
  CHECK_THAT(ErrorOf(TcpListener::Open("127.0.0.1", first.port, TcpListener::Accept::kAtOnce)),
             Catch::Contains("Address already in use"));
}

}  // namespace
}  // namespace ridge
