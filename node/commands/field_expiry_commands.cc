// The commands that name a hash's fields after FIELDS: most are about their deadlines.

#include <algorithm>
#include <optional>

#include "node/commands/expiry_rules.h"
#include "node/commands/families.h"
#include "node/commands/hash_rules.h"

namespace ridge {
namespace {

constexpr std::string_view kWrongFieldCount =
    "ERR numfields should be greater than 0 and match the provided number of fields";
constexpr int kNoSuchField = -2, kFieldHasNoDeadline = -1;

// The position of FIELDS, which has a word after it, or 0.
size_t FindFieldsWord(Args args, size_t from) {
  for (size_t at = from; at + 1 < args.size(); ++at) {
    if (EqualsIgnoreCase(args[at], "fields")) return at;
  }
  return 0;
}

// What follows the word at `at` and the count. Gives none after answering with an error.
Args ReadFields(Call& call, size_t at, size_t words_each = 1,
                std::string_view wrong_count = kWrongFieldCount) {
  const std::optional<int64_t> count = at == 0 ? 0 : ParseInteger(call.args()[at + 1]);
  const Args fields = call.args().subspan(at + 2);
  if (count > 0 && CheckedMultiply(*count, words_each) == std::ssize(fields)) return fields;
  call.Fail(count ? wrong_count : kNotAnInteger);
  return {};
}

// Gives nothing after answering with an error.
std::optional<UnixMs> ReadFieldDeadline(Call& call, std::string_view word, TimeScale scale) {
  const std::optional<int64_t> amount = ParseInteger(word);
  const std::optional<UnixMs> deadline =
      amount >= 0 ? scale.ToDeadline(*amount, call.keys().now()) : std::nullopt;
  if (!deadline) call.Fail(amount ? InvalidExpireTime(call.spec()) : std::string(kNotAnInteger));
  return deadline;
}

// Gives an existing field a deadline, or deletes it if that moment has come. Returns which.
int ExpireField(Call& call, HashFields& hash, std::string_view field, UnixMs deadline) {
  const bool deletes = deadline <= call.keys().now();
  deletes ? hash.Erase(field) : hash.SetDeadline(field, deadline);
  return deletes ? 2 : 1;
}

// Answers for each of `fields` with what `answer` gives for it, if it exists.
void AnswerForEach(Call& call, Args fields,
                   absl::FunctionRef<int64_t(HashFields&, std::string_view)> answer) {
  if (fields.empty()) return;
  std::optional<HashFields> hash = OpenHash(call);
  if (!hash) return;
  call.reply().Array(fields.size());
  for (const std::string_view field : fields) {
    call.reply().Integer(hash->Find(field) ? answer(*hash, field) : kNoSuchField);
  }
}

template <const TimeScale& kScale>
void HExpire(Call& call) {
  const size_t at = FindFieldsWord(call.args(), 3);
  const std::optional<ExpireConditions> conditions =
      ExpireConditions::Read(call, at == 0 ? Args() : call.args().subspan(3, at - 3));
  if (!conditions) return;
  const Args fields = ReadFields(call, at);
  if (fields.empty()) return;
  const std::optional<UnixMs> deadline = ReadFieldDeadline(call, call.args()[2], kScale);
  if (!deadline) return;
  AnswerForEach(call, fields, [&](HashFields& hash, std::string_view field) {
    return conditions->Allow(hash.DeadlineOf(field), *deadline)
               ? ExpireField(call, hash, field, *deadline)
               : 0;
  });
}

template <const TimeScale& kScale>
void HReadDeadline(Call& call) {
  AnswerForEach(call, ReadFields(call, 2, 1, kSyntaxError),
                [&](HashFields& hash, std::string_view field) {
                  const UnixMs deadline = hash.DeadlineOf(field);
                  return deadline == kNoDeadline ? kFieldHasNoDeadline
                                                 : TimeUntil(deadline, kScale, call.keys().now());
                });
}

void HPersist(Call& call) {
  AnswerForEach(call, ReadFields(call, 2), [](HashFields& hash, std::string_view field) {
    return hash.SetDeadline(field, kNoDeadline) ? 1 : kFieldHasNoDeadline;
  });
}

void HGetDel(Call& call) {
  const Args fields = ReadFields(call, 2);
  if (fields.empty()) return;
  std::optional<HashFields> hash = OpenHash(call);
  if (!hash) return;
  call.reply().Array(fields.size());
  for (const std::string_view field : fields) {
    if (ReplyWithField(call, *hash, field)) hash->Erase(field);
  }
}

// The words of HGETEX and HSETEX.
struct FieldOptions {
  std::string_view of_key;     // "nx", "xx" or empty.
  std::string_view of_fields;  // "fnx", "fxx" or empty.
  std::string_view expiry;     // One of its options, or empty.
  const TimeScale* scale = nullptr;
  std::string_view time;
  Args fields;  // None after an error, which has been answered.

  FieldOptions(Call& call, bool sets) {
    const size_t at = FindFieldsWord(call.args(), 2);
    ArgReader reader(call.args().first(std::max<size_t>(at, 2)), 2);
    // An option may be repeated, but not contradicted.
    const auto choose = [&](std::string_view& chosen, std::string_view option, size_t values = 0) {
      if ((!chosen.empty() && chosen != option) || !reader.Accept(option, values)) return false;
      chosen = option;
      return true;
    };
    while (!reader.done()) {
      if (choose(expiry, sets ? "keepttl" : "persist")) continue;
      if (sets && (choose(of_key, "nx") || choose(of_key, "xx") || choose(of_fields, "fnx") ||
                   choose(of_fields, "fxx"))) {
        continue;
      }
      scale = choose(expiry, "ex", 1)     ? &kSecondsFromNow
              : choose(expiry, "px", 1)   ? &kMillisecondsFromNow
              : choose(expiry, "exat", 1) ? &kUnixSeconds
              : choose(expiry, "pxat", 1) ? &kUnixMilliseconds
                                          : nullptr;
      scale != nullptr ? void(time = reader.Word()) : reader.Fail(kSyntaxError);
    }
    reader.ok() ? void(fields = ReadFields(call, at, sets ? 2 : 1)) : call.Fail(reader.error());
  }
};

void HGetEx(Call& call) {
  const FieldOptions options(call, /*sets=*/false);
  if (options.fields.empty()) return;
  std::optional<HashFields> hash = OpenHash(call);
  if (!hash) return;
  std::optional<UnixMs> deadline;
  if (options.scale != nullptr) {
    deadline = ReadFieldDeadline(call, options.time, *options.scale);
    if (!deadline) return;
  }
  call.reply().Array(options.fields.size());
  for (const std::string_view field : options.fields) {
    if (!ReplyWithField(call, *hash, field)) continue;
    if (deadline) ExpireField(call, *hash, field, *deadline);
    if (options.expiry == "persist") hash->SetDeadline(field, kNoDeadline);
  }
}

void HSetEx(Call& call) {
  const FieldOptions options(call, /*sets=*/true);
  const Args pairs = options.fields;
  if (pairs.empty()) return;
  std::optional<HashFields> hash = OpenHash(call);
  if (!hash) return;
  if (options.of_key == (hash->tree().exists() ? "nx" : "xx")) return call.reply().Integer(0);
  std::optional<UnixMs> deadline;
  if (options.scale != nullptr) {
    deadline = ReadFieldDeadline(call, options.time, *options.scale);
    if (!deadline) return;
  }
  bool allowed = true;
  for (size_t at = 0; at < pairs.size() && !options.of_fields.empty(); at += 2) {
    allowed &= hash->Find(pairs[at]).has_value() == (options.of_fields == "fxx");
  }
  for (size_t at = 0; at < pairs.size() && allowed; at += 2) {
    hash->Set(pairs[at], pairs[at + 1]);
    if (deadline) ExpireField(call, *hash, pairs[at], *deadline);
    if (options.expiry.empty()) hash->SetDeadline(pairs[at], kNoDeadline);
  }
  call.reply().Integer(allowed);
}

}  // namespace

std::span<const ShardBinding> FieldExpiryCommands() {
  static constexpr ShardBinding kBindings[] = {
      {"hexpire", HExpire<kSecondsFromNow>},
      {"hpexpire", HExpire<kMillisecondsFromNow>},
      {"hexpireat", HExpire<kUnixSeconds>},
      {"hpexpireat", HExpire<kUnixMilliseconds>},
      {"httl", HReadDeadline<kSecondsFromNow>},
      {"hpttl", HReadDeadline<kMillisecondsFromNow>},
      {"hexpiretime", HReadDeadline<kUnixSeconds>},
      {"hpexpiretime", HReadDeadline<kUnixMilliseconds>},
      {"hpersist", HPersist},
      {"hgetdel", HGetDel},
      {"hgetex", HGetEx},
      {"hsetex", HSetEx},
  };
  return kBindings;
}

}  // namespace ridge
