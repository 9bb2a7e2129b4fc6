#include "tests/support/sim_client.h"

#include <algorithm>

#include "base/logging.h"
#include "protocol/reply_writer.h"

namespace ridge {
namespace {

constexpr int kClientHost = -1;

std::string TextOf(const redisReply& reply) {
  if (reply.type == REDIS_REPLY_NIL) return SimClient::kNil;
  if (reply.type == REDIS_REPLY_INTEGER) return std::to_string(reply.integer);
  std::string text = reply.type == REDIS_REPLY_ERROR ? "-" : "";
  if (reply.type != REDIS_REPLY_ARRAY) return text.append(reply.str, reply.len);
  for (size_t at = 0; at < reply.elements; ++at) {
    text += (at > 0 ? " " : "") + TextOf(*reply.element[at]);
  }
  return text;
}

}  // namespace

std::vector<std::string> WordsOf(std::string_view text) {
  std::vector<std::string> words;
  while (!text.empty()) {
    words.emplace_back(text.substr(0, text.find(' ')));
    text.remove_prefix(std::min(words.back().size() + 1, text.size()));
  }
  return words;
}

SimClient::SimClient(SimCluster& cluster, int node)
    : scheduler_(cluster.scheduler()),
      loop_(scheduler_),
      reader_(redisReaderCreate(), redisReaderFree),
      stream_(cluster.network().Connect(
          kClientHost, loop_,
          {node, SimNode::kFirstClientPort +
                     scheduler_.Below(cluster.IsUp(node) ? cluster.node(node).lanes() : 1)})) {
  stream_->Start(*this);
}

SimClient::~SimClient() = default;

void SimClient::SendAll(const std::vector<std::string>& commands) {
  Buffer bytes;
  ReplyWriter writer(bytes, Resp::kV2);
  for (const std::string& command : commands) {
    const std::vector<std::string> words = WordsOf(command);
    writer.Array(words.size());
    for (const std::string& word : words) writer.Bulk(word);
  }
  stream_->Write(bytes);
}

void SimClient::OnData(std::string_view bytes) {
  RIDGE_CHECK(redisReaderFeed(reader_.get(), bytes.data(), bytes.size()) == REDIS_OK);
  while (true) {
    void* reply = nullptr;
    RIDGE_CHECK(redisReaderGetReply(reader_.get(), &reply) == REDIS_OK);
    if (reply == nullptr) break;
    replies_.push_back(TextOf(*static_cast<redisReply*>(reply)));
    freeReplyObject(reply);
  }
  if (listener_) listener_();
}

void SimClient::OnEnd() {
  closed_ = true;
  if (listener_) listener_();
}

std::string SimClient::Receive() {
  scheduler_.RunUntil([this] { return !replies_.empty(); });
  std::string reply = std::move(replies_.front());
  replies_.pop_front();
  return reply;
}

std::vector<std::string> SimClient::Receive(size_t count) {
  std::vector<std::string> replies(count);
  for (std::string& reply : replies) reply = Receive();
  return replies;
}

std::string SimClient::Call(std::string_view command) {
  Send(command);
  return Receive();
}

std::vector<std::string> SimClient::CallAll(const std::vector<std::string>& commands) {
  SendAll(commands);
  return Receive(commands.size());
}

void SimClient::Await(std::string_view command, std::string_view reply) {
  scheduler_.RunUntil([&] { return Call(command) == reply; });
}

}  // namespace ridge
