#include "tests/support/client.h"

#include <fmt/format.h>
#include <sys/socket.h>

#include <array>
#include <catch2/catch.hpp>
#include <csignal>

#include "protocol/inline_words.h"

namespace ridge {
namespace {

using Reply = std::unique_ptr<redisReply, void (*)(void*)>;

// Null if the other side has closed.
Reply NextReply(redisContext& context) {
  void* reply = nullptr;
  if (redisGetReply(&context, &reply) != REDIS_OK &&
      (context.err == REDIS_ERR_PROTOCOL || (context.err == REDIS_ERR_IO && errno == EAGAIN))) {
    FAIL("no reply: " << context.errstr);
  }
  return {static_cast<redisReply*>(reply), freeReplyObject};
}

std::string Print(const redisReply& reply) {
  if (reply.type == REDIS_REPLY_NIL) return "nil";
  if (reply.type == REDIS_REPLY_INTEGER) return fmt::format(":{}", reply.integer);
  if (reply.type == REDIS_REPLY_STATUS) return fmt::format("+{}", reply.str);
  if (reply.type == REDIS_REPLY_ERROR) return fmt::format("-{}", reply.str);
  if (reply.type == REDIS_REPLY_STRING) return {reply.str, static_cast<size_t>(reply.len)};
  Words elements(reply.elements);
  for (size_t at = 0; at < reply.elements; ++at) elements[at] = Print(*reply.element[at]);
  return fmt::format("[{}]", fmt::join(elements, " "));
}

void Flatten(const redisReply& reply, Words& out) {
  if (reply.type != REDIS_REPLY_ARRAY) return out.push_back(Print(reply));
  for (size_t at = 0; at < reply.elements; ++at) Flatten(*reply.element[at], out);
}

Words Split(std::string_view line) {
  std::string storage;
  std::vector<std::string_view> words;
  RIDGE_CHECK(SplitInlineWords(line, storage, words));
  return {words.begin(), words.end()};
}

}  // namespace

Client::Client(int port) : context_(redisConnect("127.0.0.1", port), redisFree) {
  std::signal(SIGPIPE, SIG_IGN);
  if (context_->err != 0) FAIL("cannot connect to port " << port << ": " << context_->errstr);
  redisSetTimeout(context_.get(), {kPatience.count(), 0});
}

int Client::socket() const { return context_->fd; }

void Client::Send(const Words& words) {
  std::vector<const char*> starts;
  std::vector<size_t> sizes;
  for (const std::string& word : words) {
    starts.push_back(word.data());
    sizes.push_back(word.size());
  }
  redisAppendCommandArgv(context_.get(), words.size(), starts.data(), sizes.data());
}

std::string Client::Receive() {
  const Reply reply = NextReply(*context_);
  return reply ? Print(*reply) : std::string(kClosed);
}

std::string Client::RunWords(const Words& words) {
  Send(words);
  return Receive();
}

std::string Client::Run(std::string_view line) { return RunWords(Split(line)); }

Words Client::List(std::string_view line) {
  Send(Split(line));
  const Reply reply = NextReply(*context_);
  if (!reply) FAIL("the connection closed on " << line);
  Words elements;
  Flatten(*reply, elements);
  return elements;
}

bool RawClient::Write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = send(socket(), bytes.data(), bytes.size(), 0);
    if (sent < 0 && errno == EAGAIN) FAIL("the server has stopped reading");
    if (sent < 0) return false;
    bytes.remove_prefix(sent);
  }
  return true;
}

void RawClient::EndWriting() { shutdown(socket(), SHUT_WR); }

std::string RawClient::Read(size_t size) {
  std::string bytes;
  std::array<char, 65536> room;
  while (bytes.size() < size) {
    const ssize_t got = recv(socket(), room.data(), std::min(room.size(), size - bytes.size()), 0);
    if (got < 0 && errno == EAGAIN) FAIL("the server is silent after: " << bytes.substr(0, 200));
    if (got <= 0) break;
    bytes.append(room.data(), got);
  }
  return bytes;
}

std::string RawClient::Run(std::string_view line) {
  constexpr std::string_view kMark = "$7\r\nthe-end\r\n";
  Write(fmt::format("{}\r\nECHO the-end\r\n", line));
  std::string bytes;
  while (!bytes.ends_with(kMark)) {
    const std::string next = Read(1);
    if (next.empty()) return bytes + std::string(kClosed);
    bytes += next;
  }
  return bytes.substr(0, bytes.size() - kMark.size());
}

}  // namespace ridge
