// Commands about the client's own connection.

#include <fmt/core.h>

#include <algorithm>

#include "protocol/arg_reader.h"
#include "proxy/handlers.h"

namespace ridge {
namespace {

constexpr size_t kMaxNameBytes = 1024;

// Empty if `name` can stand in a line of CLIENT INFO.
std::string ObjectionTo(std::string_view name, std::string_view what) {
  if (name.size() > kMaxNameBytes)
    return fmt::format("ERR {} cannot be longer than {} bytes.", what, kMaxNameBytes);
  if (std::ranges::all_of(name, [](char c) { return c >= '!' && c <= '~'; })) return "";
  return fmt::format("ERR {} cannot contain spaces, newlines or special characters.", what);
}

void Ping(const RouterCall& call) {
  if (call.args.size() > 2) return call.Fail(WrongArity(call.spec));
  if (call.map == nullptr) return call.Fail(kLoading);
  call.args.size() == 2 ? call.reply().Bulk(call.args[1]) : call.reply().Simple("PONG");
}

void Echo(const RouterCall& call) { call.reply().Bulk(call.args[1]); }

void Select(const RouterCall& call) {
  ArgReader reader(call.args);
  const int number = reader.DatabaseNumber();
  if (!reader.ok()) return call.Fail(reader.error());
  call.connection.database = number;
  call.reply().Ok();
}

void Quit(const RouterCall& call) {
  call.connection.quitting = true;
  call.reply().Ok();
}

void Reset(const RouterCall& call) {
  call.connection.name.clear();
  call.connection.database = 0;
  call.connection.resp = Resp::kV2;
  call.reply().Simple("RESET");
}

void DescribeServer(const RouterCall& call) {
  ReplyWriter reply = call.reply();
  const auto text = [&](std::string_view name, std::string_view value) {
    reply.Bulk(name);
    reply.Bulk(value);
  };
  reply.Map(7);
  text("server", "redis");
  text("version", kRedisVersion);
  reply.Bulk("proto");
  reply.Integer(static_cast<int>(call.connection.resp));
  reply.Bulk("id");
  reply.Integer(call.connection.id);
  text("mode", "standalone");
  text("role", "master");
  reply.Bulk("modules");
  reply.Array(0);
}

void Greet(const RouterCall& call) {
  if (call.args.size() == 1) return DescribeServer(call);
  ArgReader reader(call.args);
  const int64_t version = reader.Integer("ERR Protocol version is not an integer or out of range");
  if (version != 2 && version != 3) reader.Fail("NOPROTO unsupported protocol version");
  std::string_view name = call.connection.name;
  while (!reader.done()) {
    if (reader.rest().size() >= 3 && reader.Accept("auth")) {
      reader.Fail("ERR Ridge has no users or passwords; connect without them");
    } else if (reader.rest().size() >= 2 && reader.Accept("setname")) {
      name = reader.Word();
    } else {
      return call.Fail(
          fmt::format("ERR Syntax error in HELLO option '{}'", Excerpt(reader.Word(), 128)));
    }
  }
  if (!reader.ok()) return call.Fail(reader.error());
  if (const std::string error = ObjectionTo(name, "Client names"); !error.empty())
    return call.Fail(error);
  call.connection.name = std::string(name);
  call.connection.resp = static_cast<Resp>(version);
  DescribeServer(call);
}

void ClientId(const RouterCall& call) { call.reply().Integer(call.connection.id); }

void SetLabel(const RouterCall& call, std::string& label, std::string_view what) {
  if (const std::string error = ObjectionTo(call.args.back(), what); !error.empty())
    return call.Fail(error);
  label = call.args.back();
  call.reply().Ok();
}

void ClientSetname(const RouterCall& call) { SetLabel(call, call.connection.name, "Client names"); }

void ClientGetname(const RouterCall& call) {
  call.connection.name.empty() ? call.reply().Null() : call.reply().Bulk(call.connection.name);
}

void ClientSetinfo(const RouterCall& call) {
  const std::string_view attribute = call.args[2];
  if (EqualsIgnoreCase(attribute, "lib-name"))
    return SetLabel(call, call.connection.library_name, attribute);
  if (EqualsIgnoreCase(attribute, "lib-ver"))
    return SetLabel(call, call.connection.library_version, attribute);
  call.Fail(fmt::format("ERR Unrecognized option '{}'", Excerpt(attribute, 128)));
}

void ClientInfo(const RouterCall& call) {
  const Connection& client = call.connection;
  call.reply().Text(fmt::format(
      "id={} addr={} name={} age={} db={} resp={} lib-name={} lib-ver={}\n", client.id,
      client.address, client.name, (call.clock.Now() - client.opened_at).count() / 1000,
      client.database, static_cast<int>(client.resp), client.library_name, client.library_version));
}

}  // namespace

std::span<const RouterBinding> ConnectionCommands() {
  static constexpr RouterBinding kBindings[] = {
      {"ping", Ping},
      {"echo", Echo},
      {"select", Select},
      {"quit", Quit},
      {"reset", Reset},
      {"hello", Greet},
      {"client|id", ClientId},
      {"client|setname", ClientSetname},
      {"client|getname", ClientGetname},
      {"client|setinfo", ClientSetinfo},
      {"client|info", ClientInfo},
  };
  return kBindings;
}

}  // namespace ridge
