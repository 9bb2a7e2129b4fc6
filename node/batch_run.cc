#include "node/batch_run.h"

#include "node/commands/call.h"

namespace ridge {
namespace {

// Answers past this size are sent before more join them.
constexpr size_t kAnswerBytes = size_t{256} << 10;

bool IsReport(const CommandSpec& spec) {
  static const CommandSpec* const report = FindCommand("worker.report");
  return &spec == report;
}

}  // namespace

bool BatchRun::Start(std::string_view requests) { return RunAll(requests, nullptr); }

void BatchRun::Resume(ColdLoad& loaded) {
  loaded.Install(missing_);
  const Buffer requests = std::move(parked_requests_);
  const std::vector<Place> places = std::exchange(parked_, {});
  loaded_ = &loaded;
  RunAll(requests.view(), &places);
  loaded_ = nullptr;
  if (parked_.empty()) ForgetMissing();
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
  run_reply_bytes_ = 0;
  RunPrefetched<Request>(decode, [&](const Request& request) {
    --decoded_ahead;
    Run(request);
  });
  detours_.clear();
  if (!refusals_.empty()) context_.answers.Append(std::exchange(refusals_, {}).view());
  SendAnswers();
  return in.ok();
}

void BatchRun::Run(const Request& request) {
  if (IsReport(*request.spec)) [[unlikely]] {
    return Report(request.place.position);
  }
  if (std::exchange(run_, request.place.run) != run_) run_reply_bytes_ = 0;
  const Args args(context_.words.data() + request.first_word, request.words);
  Detour detour = DetourFor(request);
  if (detour == Detour::kNone) [[likely]] {
    detour = Execute(request, args);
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

BatchRun::Detour BatchRun::DetourFor(const Request& request) const {
  if (!detours_.empty()) {
    const auto earlier = detours_.find({request.place.run, request.header.slot});
    if (earlier != detours_.end()) return earlier->second;
  }
  if (run_reply_bytes_ >= kRunReplyBytes) return Detour::kPostpone;
  const Shard* shard = request.shard;
  const bool available =
      context_.taking_requests && shard != nullptr && shard->Serving() &&
      (!request.spec->Has(kWrite) || (context_.taking_writes && shard->CanCommit()));
  return available ? Detour::kNone : Detour::kRefuse;
}

BatchRun::Detour BatchRun::Execute(const Request& request, Args args) {
  Shard& shard = *request.shard;
  Attempt& attempt = context_.attempt;
  Buffer& answers = context_.answers;
  const size_t start = BeginAnswer(answers);
  attempt.Begin(shard.keyspace(), request.header.database, context_.wall_time, request.key,
                loaded_ != nullptr ? loaded_->PageFor(shard, request.place.position) : nullptr);
  Call call(*request.spec, args, attempt, ReplyWriter(answers, request.header.resp()));
  const ShardHandler handler = FindShardHandler(request.header.command);
  handler != nullptr ? handler(call) : call.Fail("ERR the command does not run on a shard");

  const LogIndex newest = shard.keyspace().newest();
  bool waits = attempt.must_wait() && newest > shard.committed();
  if (attempt.doomed()) [[unlikely]] {
    ColdNeeds needs = attempt.Undo();
    answers.Truncate(start);
    const absl::Status status = loaded_ != nullptr ? loaded_->StatusOf(shard) : absl::OkStatus();
    if (status.ok()) {
      wanted_.Add(shard, request.place.position, std::move(needs));
      return Detour::kPark;
    }
    BeginAnswer(answers);
    call.Fail("IOERR " + MessageOf(status));
    waits = false;
  } else if (waits && !request.spec->Has(kWrite) && !shard.CanCommit()) [[unlikely]] {
    // Held answers would pile up for as long as the shard is stuck.
    attempt.Undo();
    answers.Truncate(start);
    return Detour::kRefuse;
  }

  EndAnswer(answers, start, request.place.position, Outcome::kReply);
  const size_t size = answers.size() - start;
  run_reply_bytes_ += size;
  if (waits) {
    held_.push_back({&shard, newest, held_answers_.size(), size});
    held_answers_.Append(answers.view().substr(start));
    answers.Truncate(start);
    shard.Await(serial_);
  }
  return Detour::kNone;
}

void BatchRun::TakeDetour(const Request& request, Args args, Detour detour) {
  const bool first = detours_.try_emplace({request.place.run, request.header.slot}, detour).second;
  if (detour != Detour::kPark) {
    const Outcome outcome = detour == Detour::kRefuse ? Outcome::kUnavailable : Outcome::kPostponed;
    return EndAnswer(refusals_, BeginAnswer(refusals_), request.place.position, outcome);
  }
  parked_.push_back(request.place);
  parked_requests_.Append(request.encoded);
  if (first) return;
  // It waits behind another request. Loading its keys now saves it a round of its own.
  Attempt& attempt = context_.attempt;
  attempt.Begin(request.shard->keyspace(), request.header.database, context_.wall_time);
  const KeyPositions keys = request.spec->KeysIn(args);
  for (size_t at = keys.first; at < keys.end; at += keys.step) attempt.Open(args[at]);
  wanted_.Add(*request.shard, request.place.position, attempt.Undo());
}

void BatchRun::Withdraw() {
  for (const Place place : std::exchange(parked_, {})) {
    EndAnswer(context_.answers, BeginAnswer(context_.answers), place.position,
              Outcome::kUnavailable);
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

void BatchRun::ForgetMissing() {
  for (const auto& [shard, key] : std::exchange(missing_, {})) {
    shard->keyspace().database(key.database).ForgetMissing(HashedKey(key.name));
  }
}

}  // namespace ridge
