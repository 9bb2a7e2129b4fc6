#include "node/replication/messages.h"

namespace ridge::replication {
namespace {

void Put(Buffer& out, const Probe& probe) { AppendVarints(out, probe.number); }
void Put(Buffer& out, const Fetch& fetch) { AppendVarints(out, fetch.after); }
void Put(Buffer& out, const Supply& supply) { AppendEntry(out, supply.entry); }
void Put(Buffer& out, const Append& append) { AppendEntry(out, append.entry); }
void Put(Buffer& out, const Ack& ack) { AppendVarints(out, ack.through); }
void Put(Buffer& out, const Commit& commit) { AppendVarints(out, commit.through); }
void Put(Buffer& out, const Report& report) {
  AppendVarints(out, report.number, report.outline.marks.size());
  for (const LogPosition& mark : report.outline.marks) AppendVarints(out, mark.epoch, mark.index);
}

Report ReadReport(Decoder& in) {
  Report report{.number = in.Varint()};
  for (uint64_t left = in.Varint(); left > 0 && in.ok(); --left) {
    report.outline.marks.push_back({in.Varint<Epoch>(), in.Varint()});
  }
  if (report.outline.marks.empty()) in.Fail();
  return report;
}

}  // namespace

void AppendMessage(Buffer& out, const Message& message) {
  AppendVarints(out, message.epoch, message.body.index());
  std::visit([&](const auto& body) { Put(out, body); }, message.body);
}

Message ReadMessage(Decoder& in) {
  const auto epoch = in.Varint<Epoch>();
  switch (in.Varint()) {
    case 0:
      return {epoch, Probe{in.Varint()}};
    case 1:
      return {epoch, ReadReport(in)};
    case 2:
      return {epoch, Fetch{in.Varint()}};
    case 3:
      return {epoch, Supply{ReadEntry(in)}};
    case 4:
      return {epoch, Append{ReadEntry(in)}};
    case 5:
      return {epoch, Ack{in.Varint()}};
    case 6:
      return {epoch, Commit{in.Varint()}};
    default:
      in.Fail();
      return {};
  }
}

}  // namespace ridge::replication
