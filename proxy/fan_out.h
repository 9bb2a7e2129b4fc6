#pragma once

#include <absl/functional/any_invocable.h>

#include <string>
#include <vector>

#include "cluster/shard_client.h"
#include "proxy/router_call.h"

namespace ridge {

// Where a client's replies go.
class ClientSink : public ReplySink {
 public:
  // A fan-out now holds this much for the reply that it has yet to give.
  virtual void OnGathered(size_t bytes) = 0;
};

// One command that the router carries out in steps, each of which asks some shards and then looks
// at all their replies. The command ends with the first step that asks nothing, which writes the
// reply. One object serves a client's commands in turn.
class FanOut final : private ReplySink {
 public:
  using Replies = std::vector<std::string>;  // In the order asked.
  using Step = absl::AnyInvocable<void(Replies&)>;
  using Handler = void (*)(FanOut&, const RouterCall&);

  FanOut(ShardClient& shards, const ServerInfo& server, const Connection& connection,
         ClientSink& client)
      : shards_(shards), server_(server), connection_(connection), client_(client) {}

  // Runs `handler` as the first step. The reply goes to the client under `tag`, perhaps at once.
  void Start(Handler handler, const RouterCall& call, uint32_t tag);

  // For the steps.
  const std::shared_ptr<const ShardMap>& map() const { return shards_.map(); }
  size_t ShardNumberOf(Slot slot) const { return shards_.ShardNumberOf(slot); }
  // `args` start with the name of a row of the command table.
  void Send(Slot slot, Args args);
  void Ask(Endpoint endpoint, std::string_view command);
  // As MapEditor::Apply.
  void Edit(std::vector<ShardConfig> drafts) {
    shards_.editor().Apply(std::move(drafts), *this, Expect());
  }
  // Sets the next step. If any reply is an error, the command ends with an error instead.
  void Then(Step step);
  // The same, but the step gets the errors.
  void ThenWhatever(Step step) { next_ = std::move(step); }
  ReplyWriter reply() { return {reply_, connection_.resp}; }

 private:
  uint32_t Expect();
  void OnReply(uint32_t tag, std::string_view reply) override;
  SinkRoom room() const override { return client_.room(); }
  void NeedRoom(SinkRoom needed) override { client_.NeedRoom(needed); }
  bool HasWaitedEnough() const override { return client_.HasWaitedEnough(); }
  bool IsNext(uint32_t tag) const override { return tag == next_tag_; }
  // A write that has begun in some shards goes on in the others.
  bool IsGone() const override { return !writes_ && client_.IsGone(); }
  void BeginStep();
  void EndStep();
  bool FailOnError(const Replies& replies);

  ShardClient& shards_;
  const ServerInfo& server_;
  const Connection& connection_;
  ClientSink& client_;
  uint32_t tag_ = 0;
  Replies replies_;
  size_t awaited_ = 0;
  uint32_t next_tag_ = 0;  // The first with no reply.
  SinkRoom step_room_ = SinkRoom::kNone;
  size_t reply_bytes_ = 0;  // From all steps. Past the limit, errors take the replies' place.
  bool writes_ = false;     // This step does.
  Step next_;
  Buffer reply_;
};

// Each of `replies` is an integer.
int64_t SumOf(const FanOut::Replies& replies);

}  // namespace ridge
