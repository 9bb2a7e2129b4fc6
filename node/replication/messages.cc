#include "node/replication/messages.h"

namespace ridge::replication {
namespace {

void Put(Buffer& out, LogPosition position) { AppendVarints(out, position.epoch, position.index); }
void Put(Buffer& out, Instant instant) { AppendVarints(out, instant.time_since_epoch().count()); }
void Put(Buffer& out, const Probe& probe) { AppendVarints(out, probe.number); }
void Put(Buffer& out, const Append& append) { AppendEntry(out, append.entry); }
void Put(Buffer& out, const Ack& ack) { Put(out, ack.synced); }
void Put(Buffer&, FetchFiles) {}

void Put(Buffer& out, const Report& report) {
  AppendVarints(out, report.number, report.confirmed, report.outline.committed,
                report.outline.marks.size());
  for (const LogPosition& mark : report.outline.marks) Put(out, mark);
}

void Put(Buffer& out, const Ping& ping) {
  Put(out, ping.sent_at);
  Put(out, ping.committed);
  AppendVarints(out, ping.confirmed);
}

void Put(Buffer& out, const Grant& grant) {
  Put(out, grant.ping_sent_at);
  Put(out, grant.synced);
}

LogPosition ReadPosition(Decoder& in) { return {in.Varint<Epoch>(), in.Varint()}; }
Instant ReadInstant(Decoder& in) { return Instant(Duration(in.Varint<int64_t>())); }

Report ReadReport(Decoder& in) {
  Report report{in.Varint(), in.Varint<bool>(), {.committed = in.Varint()}};
  for (uint64_t left = in.Varint(); left > 0 && in.ok(); --left) {
    report.outline.marks.push_back(ReadPosition(in));
  }
  if (report.outline.marks.empty()) in.Fail();
  return report;
}

Message::Body ReadBody(Decoder& in) {
  switch (in.Varint()) {
    case 0:
      return Probe{in.Varint()};
    case 1:
      return ReadReport(in);
    case 2:
      return Append{ReadEntry(in)};
    case 3:
      return Ack{ReadPosition(in)};
    case 4:
      return Ping{ReadInstant(in), ReadPosition(in), in.Varint<Life>()};
    case 5:
      return Grant{ReadInstant(in), ReadPosition(in)};
    case 6:
      return FetchFiles{};
    default:
      in.Fail();
      return {};
  }
}

}  // namespace

void AppendMessage(Buffer& out, const Message& message) {
  AppendVarints(out, message.epoch, message.life, message.condition, message.ailing,
                message.body.index());
  std::visit([&](const auto& body) { Put(out, body); }, message.body);
}

Message ReadMessage(Decoder& in) {
  Message message{in.Varint<Epoch>(), in.Varint<Life>(), in.Varint<Condition>(), in.Varint<bool>(),
                  ReadBody(in)};
  if (message.condition > Condition::kLost) in.Fail();
  return message;
}

}  // namespace ridge::replication
