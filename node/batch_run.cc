#include "node/batch_run.h"

#include "protocol/errors.h"

namespace ridge {
namespace {

// Answers past this size are sent before more join them.
constexpr size_t kAnswerBytes = size_t{256} << 10;

bool IsReport(const CommandSpec& spec) {
  static const CommandSpec* const report = FindCommand("worker.report");
  return &spec == report;
}

void AppendRefusal(Buffer& out, uint32_t position, Outcome outcome) {
  EndAnswer(out, BeginAnswer(out), position, outcome);
}

}  // namespace

bool BatchRun::Start(ReplyLimits limits, std::string_view requests) {
  reply_memory_.router = limits;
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
  std::vector<std::string_view>& words = context_.words;
  Decoder in(requests);
  Place next;
  size_t decoded_ahead = 0;
  const auto decode = [&](Request& request) {
    if (in.empty()) return false;
    if (decoded_ahead++ == 0) words.clear();
    const std::string_view rest = in.rest();
    request.first_word = words.size();
    request.spec = ReadRequest(in, table, request.header, words);
    if (request.spec == nullptr) return false;
    request.words = words.size() - request.first_word;
    request.encoded = rest.substr(0, rest.size() - in.rest().size());
    next.run += (request.header.flags & RequestHeader::kStartsRun) != 0 ? 1 : 0;
    request.place = places != nullptr ? (*places)[next.position] : next;
    ++next.position;
    request.shard = context_.shards[context_.slots.NumberOf(request.header.slot)];
    const bool keyed = request.shard != nullptr && request.spec->keys.first == 1;
    request.key = keyed ? HashedKey(words[request.first_word + 1]) : HashedKey();
    request.table =
        keyed ? &request.shard->keyspace().database(request.header.database).table() : nullptr;
    return true;
  };
  pinned_bytes_ = 0;
  reply_memory_.BeginPass(link_, /*first=*/places == nullptr);
  RunPrefetched<Request>(decode, [&](const Request& request) {
    --decoded_ahead;
    Run(request);
  });
  reply_memory_.EndPass(held_answers_.size());
  detours_.clear();
  if (!refusals_.empty()) context_.answers.Append(std::exchange(refusals_, {}).view());
  SendAnswers();
  return in.ok();
}

void BatchRun::Run(const Request& request) {
  if (IsReport(*request.spec)) [[unlikely]] {
    return Report(request.place.position);
  }
  if (std::exchange(run_, request.place.run) != run_) reply_memory_.BeginRun();
  const Args args(context_.words.data() + request.first_word, request.words);
  reply_memory_.BeginRequest(request.header);
  Detour detour = DetourFor(request);
  if (detour == Detour::kNone) [[likely]] {
    detour = Execute(request, args);
  } else if (detour == Detour::kRefuse && request.shard != nullptr) {
    const std::optional<std::string> error =
        context_.intake.ErrorFor(*request.shard, request.spec->Has(kWrite), request.growth());
    if (error) detour = Fail(request, *error);
  }
  if (detour != Detour::kNone) [[unlikely]] {
    TakeDetour(request, args, detour);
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
  const Shard* shard = request.shard;
  const bool available =
      context_.taking_requests && shard != nullptr && shard->Serving() &&
      (!request.spec->Has(kWrite) || context_.intake.Takes(*shard, request.growth()));
  return available ? Detour::kNone : Detour::kRefuse;
}

Detour BatchRun::Execute(const Request& request, Args args) {
  Shard& shard = *request.shard;
  Attempt& attempt = context_.attempt;
  Buffer& answers = context_.answers;
  const size_t start = BeginAnswer(answers);
  attempt.Begin(shard.keyspace(), request.header.database, context_.wall_time, request.key,
                loaded_ != nullptr ? loaded_->PageFor(shard, request.place.position) : nullptr);
  if (loaded_ != nullptr) attempt.MarkRetry();
  Call call(*request.spec, args, attempt, ReplyWriter(answers, request.header.resp()),
            reply_memory_);
  const ShardHandler handler = FindShardHandler(request.header.command);
  handler != nullptr ? handler(call) : call.Fail("ERR the command does not run on a shard");

  const LogIndex newest = shard.keyspace().newest();
  const bool waits = attempt.must_wait() && newest > shard.committed();
  Detour detour = reply_memory_.TakeDetour();
  // Held answers would pile up for as long as the shard cannot commit.
  if (waits && !request.spec->Has(kWrite) && !context_.intake.Commits(shard)) [[unlikely]] {
    detour = Detour::kRefuse;
  }
  if (attempt.doomed() || detour != Detour::kNone) [[unlikely]] {
    answers.Truncate(start);
    return Unfinished(request, detour);
  }
  context_.intake.Took(attempt.Keep());

  EndAnswer(answers, start, request.place.position, Outcome::kReply);
  const size_t size = answers.size() - start;
  reply_memory_.Answered(size);
  if (waits) {
    held_.push_back({&shard, newest, held_answers_.size(), size});
    held_answers_.Append(answers.view().substr(start));
    answers.Truncate(start);
    shard.Await(serial_);
  }
  return Detour::kNone;
}

// Undoes the attempt, and decides what becomes of its request.
Detour BatchRun::Unfinished(const Request& request, Detour detour) {
  ColdNeeds needs = context_.attempt.Undo();
  if (detour == Detour::kRefuse || detour == Detour::kPostpone) return detour;
  if (loaded_ != nullptr && !needs.empty()) {
    const absl::Status status = loaded_->StatusOf(*request.shard);
    if (!status.ok()) return Fail(request, StoreError(*request.shard, status));
    if (const size_t limit = reply_memory_.max_bytes(); needs.found_bytes > limit) {
      return Fail(request, TooLargeForMemory("data that the command opens", limit));
    }
  }
  reply_memory_.Parked();
  Want(request, std::move(needs));
  return Detour::kPark;
}

Detour BatchRun::Fail(const Request& request, std::string_view error) {
  const size_t start = BeginAnswer(context_.answers);
  ReplyWriter(context_.answers, request.header.resp()).Error(error);
  EndAnswer(context_.answers, start, request.place.position, Outcome::kReply);
  return Detour::kNone;
}

void BatchRun::Want(const Request& request, ColdNeeds needs) {
  pins_.Add(request.shard->keyspace().pins(), needs.opened);
  pinned_bytes_ += needs.found_bytes;
  wanted_.Add(*request.shard, request.place.position, std::move(needs));
}

void BatchRun::TakeDetour(const Request& request, Args args, Detour detour) {
  const bool first = detours_.try_emplace({request.place.run, request.header.slot}, detour).second;
  if (detour != Detour::kPark) {
    const Outcome outcome = detour == Detour::kRefuse ? Outcome::kUnavailable : Outcome::kPostponed;
    return AppendRefusal(refusals_, request.place.position, outcome);
  }
  parked_.push_back(request.place);
  parked_requests_.Append(request.encoded);
  if (first || pinned_bytes_ > context_.worker.transit_share()) return;
  // It waits behind another request. Loading its keys now saves it a round of its own.
  Attempt& attempt = context_.attempt;
  attempt.Begin(request.shard->keyspace(), request.header.database, context_.wall_time);
  if (loaded_ != nullptr) attempt.MarkRetry();
  const KeyPositions keys = request.spec->KeysIn(args);
  for (size_t at = keys.first; at < keys.end; at += keys.step) attempt.Open(args[at]);
  Want(request, attempt.Undo());
}

void BatchRun::Withdraw() {
  for (const Place place : std::exchange(parked_, {})) {
    AppendRefusal(context_.answers, place.position, Outcome::kUnavailable);
  }
  parked_requests_ = Buffer();
  SendAnswers();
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

void BatchRun::SendAnswers() {
  if (context_.answers.empty()) return;
  link_.Send(MessageType::kReplies, [this](Buffer& out) {
    AppendVarints(out, batch_id_);
    out.Append(context_.answers.view());
  });
  context_.answers.Clear();
}

}  // namespace ridge
