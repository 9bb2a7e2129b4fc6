#include "tests/support/test_store.h"

#include <fmt/format.h>

#include <cstdlib>

#include "base/logging.h"
#include "protocol/inline_words.h"

namespace ridge::test_store {

Answer::Answer(const std::string& bytes)
    : resp(fmt::format("${}\r\n{}\r\n", bytes.size(), bytes)) {}

std::ostream& operator<<(std::ostream& out, const Answer& answer) {
  return out << fmt::format("{:?}", answer.resp);
}

Answer Wire(std::string_view resp) {
  Answer answer;
  answer.resp = resp;
  return answer;
}

Answer Simple(std::string_view text) { return Wire(fmt::format("+{}\r\n", text)); }

Answer Error(std::string_view text) { return Wire(fmt::format("-{}\r\n", text)); }

Answer Array(std::initializer_list<Answer> elements) {
  Answer array = Wire(fmt::format("*{}\r\n", elements.size()));
  for (const Answer& element : elements) array.resp += element.resp;
  return array;
}

TestStore::TestStore(Resp resp) : resp_(resp) {
  if (std::getenv("RIDGE_TEST_COLD") != nullptr) keys_.cache_bytes = 0;
}

Answer TestStore::Run(std::string_view line) {
  std::string storage;
  std::vector<std::string_view> words;
  RIDGE_CHECK(SplitInlineWords(line, storage, words));
  return RunWords({words.begin(), words.end()});
}

Answer TestStore::RunWords(const std::vector<std::string>& words) {
  const std::vector<std::string_view> args(words.begin(), words.end());
  logged_bytes_ = 0;
  Buffer out;
  ReplyWriter reply(out, resp_);
  if (const CommandSpec* spec = ResolveCommand(args, reply)) {
    RIDGE_CHECK(ShardBindings()[spec->id()].handler != nullptr);
    ++calls_;
    for (bool again = true; again;) {
      logged_bytes_ += keys_.Run(now_, [&](Attempt& attempt) {
        out.Clear();
        attempt.set_max_effect_bytes(max_bytes_);
        Call call(*spec, args, attempt, reply, *this, calls_);
        call.Run();
        again = call.must_retry();
      });
    }
  }
  if (keys_.cache_bytes == 0) {
    keys_.Settle();
    RIDGE_CHECK(keys_.keyspace().usage().clean == 0);
  }
  return Wire(out.view());
}

}  // namespace ridge::test_store
