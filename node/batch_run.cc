#include "node/batch_run.h"

namespace ridge {
namespace {

// Answers past this size are sent before more join them.
constexpr size_t kAnswerBytes = size_t{256} << 10;

bool IsReport(const CommandSpec& spec) {
  static const CommandSpec* const report = FindCommand("worker.report");
  return &spec == report;
}

}  // namespace

bool BatchRun::Start(std::string_view requests) {
  reply_memory_.router = header_.limits;
  return RunAll(requests, nullptr);
}

void BatchRun::Resume(ColdLoad& loaded) {
  context_.cache.Grew(loaded.Install());
  const Pins earlier = std::move(pins_);
  const Buffer requests = std::move(parked_requests_);
  const std::vector<Place> places = std::exchange(parked_, {});
  wanted_.set_pinned(true);
  loaded_ = &loaded;
  RunAll(requests.view(), &places);
  loaded_ = nullptr;
}

// `places` is null on the first pass, when the requests' own order gives them.
bool BatchRun::RunAll(std::string_view requests, const std::vector<Place>* places) {
  const std::span<const CommandSpec> table = CommandTable();
  Decoder in(requests);
  Place next;
  const auto decode = [&](Request& request) {
    if (in.empty()) return false;
    std::vector<std::string_view>& words = context_.words[next.position / kPrefetchWindow % 2];
    if (next.position % kPrefetchWindow == 0) words.clear();
    request.all_words = &words;
    const std::string_view rest = in.rest();
    request.first_word = words.size();
    request.spec = ReadRequest(in, table, request.header, words);
    if (request.spec == nullptr) return false;
    request.words = words.size() - request.first_word;
    request.encoded = rest.substr(0, rest.size() - in.rest().size());
    next.run += request.header.Has(RequestHeader::kStartsRun) ? 1 : 0;
    request.place = places != nullptr ? (*places)[next.position] : next;
    ++next.position;
    request.copy = &context_.CopyOf(request.header.slot);
    request.ways = {};
    request.shard = request.copy->shard.get();
    const bool keyed = request.shard != nullptr && request.spec->keys.first == 1;
    request.key = keyed ? HashedKey(words[request.first_word + 1]) : HashedKey();
    request.table = keyed ? &request.shard->keyspace().TableFor(request.header.database) : nullptr;
    return true;
  };
  pinned_bytes_ = 0;
  context_.attempt.set_max_effect_bytes(std::min(
      {kMaxReplyBytes, reply_memory_.max_bytes(), context_.worker.node.max_command_bytes}));
  max_kept_bytes_ = context_.worker.transit_share();
  ++context_.run;
  reply_memory_.BeginPass(link_, /*first=*/places == nullptr);
  RunPrefetched<Request>(
      decode, [this](const Request& request) { Run(request); },
      [this](std::span<Request> window) { FindWays(window); });
  reply_memory_.EndPass(held_answers_.size());
  detours_.clear();
  if (!refusals_.empty()) context_.answers.Append(std::exchange(refusals_, {}).view());
  SendAnswers();
  return in.ok();
}

void BatchRun::FindWays(std::span<Request> window) {
  if (window.size() == 1) return;
  const std::span<const ShardBinding> bindings = ShardBindings();
  for (Request& request : window) {
    const Seeks& seeks = bindings[request.header.command].seeks;
    if (seeks.member_at == 0 || request.table == nullptr) continue;
    request.ways = context_.look_ahead.Add(seeks, request.args(), *request.table, request.key,
                                           request.header.slot);
  }
  context_.look_ahead.Run();
}

void BatchRun::Run(const Request& request) {
  if (IsReport(*request.spec)) [[unlikely]] {
    return Report(request.place.position);
  }
  if (std::exchange(run_, request.place.run) != request.place.run) {
    reply_memory_.BeginRun();
    ++context_.run;
  }
  const Args args = request.args();
  reply_memory_.BeginRequest(request.header);
  Detour detour = DetourFor(request);
  KeptReplies::Past past{.never_ran = true};
  if (request.header.Has(RequestHeader::kRetry)) [[unlikely]] {
    past = LookUp(request);
  }
  if (past.never_ran) [[likely]] {
    detour = RunOrFail(request, args, detour);
  } else if (detour == Detour::kNone) {
    detour = Repeat(request, past.reply);
  }
  if (detour != Detour::kNone) [[unlikely]] {
    TakeDetour(request, args, detour, past.never_ran);
  }
  if (context_.answers.size() >= kAnswerBytes) SendAnswers();
}

void BatchRun::Report(uint32_t position) {
  Buffer report;
  AppendWorkerReport(report, context_.report());
  const size_t start = BeginAnswer(context_.answers);
  ReplyWriter(context_.answers, Resp::kV2).Bulk(report.view());
  EndAnswer(context_.answers, start, position, Outcome::kReply);
}

Detour BatchRun::DetourFor(const Request& request) const {
  if (!detours_.empty()) {
    const auto earlier = detours_.find({request.place.run, request.header.slot});
    if (earlier != detours_.end()) return earlier->second;
  }
  if (reply_memory_.RunIsFull()) return Detour::kPostpone;
  return Serves(request) ? Detour::kNone : Detour::kRefuse;
}

// `detour` is DetourFor's.
Detour BatchRun::RunOrFail(const Request& request, Args args, Detour detour) {
  const bool writes = request.spec->Has(kWrite);
  if (detour == Detour::kNone) [[likely]] {
    if (!writes || (context_.intake.Takes(*request.shard, request.growth()) &&
                    HasRoomForReply(request))) [[likely]] {
      return Execute(request, args);
    }
    detour = Detour::kRefuse;
  }
  if (detour != Detour::kRefuse || request.shard == nullptr) return detour;
  return RefuseOrFail(request, request.growth());
}

// For a request that its shard does not take now.
Detour BatchRun::RefuseOrFail(const Request& request, size_t growth) {
  const std::optional<std::string> error =
      context_.intake.ErrorFor(*request.shard, request.spec->Has(kWrite), growth);
  return error ? Fail(request, *error) : Detour::kRefuse;
}

// A request in doubt always has, since the router confirms nothing past it.
bool BatchRun::HasRoomForReply(const Request& request) const {
  return !request.shard->keyspace().kept().IsFull(header_.router, max_kept_bytes_) ||
         request.header.Has(RequestHeader::kRetry);
}

Detour BatchRun::Execute(const Request& request, Args args) {
  Shard& shard = *request.shard;
  Attempt& attempt = context_.attempt;
  Buffer& answers = context_.answers;
  const size_t start = BeginAnswer(answers);
  attempt.Begin(shard.keyspace(), request.header.database, context_.wall_time, request.key,
                loaded_ != nullptr ? loaded_->PageFor(shard, request.place.position) : nullptr);
  if (loaded_ != nullptr) attempt.MarkRetry();
  attempt.set_ways(request.ways);
  Call call(*request.spec, args, attempt, ReplyWriter(answers, request.header.resp()),
            reply_memory_, header_.router + request.header.id);
  call.Run();
  if (call.must_retry() && !attempt.doomed()) [[unlikely]] {
    answers.Truncate(start);
    if (!context_.intake.Takes(shard, /*growth=*/0)) return Unfinished(request, Detour::kRefuse);
    context_.intake.Took(attempt.Keep());
    shard.NoteEffects();
    return Detour::kPostpone;
  }
  // A small command may store a large result, or move a large value. Deleting takes no room.
  if (const size_t growth = request.growth() > 0 ? attempt.effect_bytes() : attempt.added_bytes();
      growth > Intake::kSmallBytes && !attempt.doomed() && !context_.intake.HasDiskFor(growth))
      [[unlikely]] {
    answers.Truncate(start);
    attempt.Undo();
    reply_memory_.TakeDetour();
    return RefuseOrFail(request, growth);
  }

  Keyspace& keyspace = shard.keyspace();
  const bool writes = request.spec->Has(kWrite);
  const bool keeps = request.header.Has(RequestHeader::kKeep);
  bool waits =
      keyspace.newest() > shard.committed() && (attempt.must_wait() || FollowsHeld(request));
  Detour detour = reply_memory_.TakeDetour();
  // Held answers would pile up for as long as the shard cannot commit.
  if (waits && !writes &&
      !(keeps ? context_.intake.Takes(shard, /*growth=*/0) : context_.intake.Commits(shard)))
      [[unlikely]] {
    detour = Detour::kRefuse;
  }
  if (attempt.doomed() || detour != Detour::kNone) [[unlikely]] {
    answers.Truncate(start);
    return Unfinished(request, detour);
  }
  context_.intake.Took(attempt.Keep());

  if (keeps) {
    const std::string_view reply = answers.view().substr(start + Answer::kHeaderBytes);
    if (writes || waits || MustKeepRead(request, reply.size())) {
      keyspace.KeepReply(header_.router, request.header.id, reply);
      context_.intake.Took(reply.size());
      waits = true;
    }
  }
  Finish(request, start, waits);
  return Detour::kNone;
}

// Ends the answer at `start`. If it `waits`, it is held until the shard's newest entry commits.
void BatchRun::Finish(const Request& request, size_t start, bool waits) {
  Buffer& answers = context_.answers;
  EndAnswer(answers, start, request.place.position, Outcome::kReply);
  const size_t size = answers.size() - start;
  reply_memory_.Answered(size);
  Shard& shard = *request.shard;
  if (!waits || shard.keyspace().newest() <= shard.committed()) return;
  held_.push_back({&shard, shard.keyspace().newest(), held_answers_.size(), size});
  held_answers_.Append(answers.view().substr(start));
  answers.Truncate(start);
  shard.Await(serial_);
  request.copy->held_in_run = context_.run;
}

void BatchRun::Release() {
  std::erase_if(held_, [this](const Held& held) {
    if (held.index > held.shard->committed()) return false;
    context_.answers.Append(held_answers_.view().substr(held.start, held.size));
    if (context_.answers.size() >= kAnswerBytes) SendAnswers();
    return true;
  });
  SendAnswers();
}

void BatchRun::Abandon(const Shard& shard) {
  std::erase_if(held_, [&](const Held& held) { return held.shard == &shard; });
}

void BatchRun::SendAnswers() {
  if (context_.answers.empty()) return;
  link_.Send(MessageType::kReplies, [this](Buffer& out) {
    AppendVarints(out, header_.id);
    out.Append(context_.answers.view());
  });
  context_.answers.Clear();
}

}  // namespace ridge
