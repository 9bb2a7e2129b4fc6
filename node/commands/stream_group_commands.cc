// XGROUP.

#include <optional>

#include "node/commands/families.h"
#include "node/commands/key_rules.h"
#include "node/commands/stream_words.h"

namespace ridge {
namespace {

struct XGroupOptions {
  bool makes_stream = false;
  uint64_t entries_read = StreamPosition::kUnknown;

  // Gives nothing after answering with an error.
  static std::optional<XGroupOptions> Read(Call& call, bool creates) {
    XGroupOptions options;
    ArgReader reader(call.args(), 5);
    for (;;) {
      if (creates && reader.Accept("mkstream")) {
        options.makes_stream = true;
      } else if (reader.Accept("entriesread", 1)) {
        options.entries_read =
            reader.IntegerIn(-1, INT64_MAX, "ERR value for ENTRIESREAD must be positive or -1");
      } else {
        break;
      }
    }
    if (reader.ok() && reader.done()) return options;
    call.Fail(reader.ok() ? BadStreamSubcommand(call) : reader.error());
    return std::nullopt;
  }
};

std::optional<StreamTree> OpenForXGroup(Call& call, bool may_be_missing = false) {
  std::optional<StreamTree> stream = OpenAs<StreamTree>(call, call.args()[2]);
  if (!stream || stream->exists() || may_be_missing) return stream;
  call.Fail(
      "ERR The XGROUP subcommand requires the key to exist. Note that for CREATE you may want to "
      "use the MKSTREAM option to create an empty stream automatically.");
  return std::nullopt;
}

void WithXGroup(Call& call, absl::FunctionRef<void(StreamGroup&)> act) {
  std::optional<StreamTree> stream = OpenForXGroup(call);
  if (!stream) return;
  if (std::optional<StreamGroup> group = RequireGroupOfSubcommand(call, *stream)) act(*group);
}

void XGroupCreate(Call& call) {
  const std::optional<XGroupOptions> options = XGroupOptions::Read(call, /*creates=*/true);
  if (!options) return;
  std::optional<StreamTree> stream = OpenForXGroup(call, options->makes_stream);
  if (!stream) return;
  if (call.args().size() > 8) return call.Fail(BadStreamSubcommand(call));
  const std::string_view word = call.args()[4];
  const std::optional<StreamId> id =
      IsStreamSign(word, '$') ? stream->state().last_id : ParseStreamId(word);
  if (!id) return call.Fail(kInvalidStreamId);
  if (!StreamGroup::Create(*stream, call.args()[3], {*id, options->entries_read})) {
    return call.Fail("BUSYGROUP Consumer Group name already exists");
  }
  call.reply().Ok();
}

void XGroupSetId(Call& call) {
  const std::optional<XGroupOptions> options = XGroupOptions::Read(call, /*creates=*/false);
  if (!options) return;
  WithXGroup(call, [&](StreamGroup& group) {
    if (call.args().size() > 7) return call.Fail(BadStreamSubcommand(call));
    const std::string_view word = call.args()[4];
    const std::optional<StreamId> id =
        IsStreamSign(word, '$') ? group.stream().state().last_id : ParseStreamBound(word);
    if (!id) return call.Fail(kInvalidStreamId);
    group.SetPosition({*id, options->entries_read});
    call.reply().Ok();
  });
}

void XGroupDestroy(Call& call) {
  std::optional<StreamTree> stream = OpenForXGroup(call);
  if (!stream) return;
  std::optional<StreamGroup> group = StreamGroup::Find(*stream, call.args()[3]);
  if (group) group->Destroy();
  call.reply().Integer(group ? 1 : 0);
}

void XGroupCreateConsumer(Call& call) {
  WithXGroup(call, [&](StreamGroup& group) {
    const std::string_view name = call.args()[4];
    if (group.FindConsumer(name)) return call.reply().Integer(0);
    group.SaveConsumer(name, group.Meet(name, call.keys().now()));
    call.reply().Integer(1);
  });
}

void XGroupDelConsumer(Call& call) {
  WithXGroup(
      call, [&](StreamGroup& group) { call.reply().Integer(group.EraseConsumer(call.args()[4])); });
}

}  // namespace

std::span<const ShardBinding> StreamGroupCommands() {
  static constexpr ShardBinding kBindings[] = {
      {"xgroup|create", XGroupCreate},           {"xgroup|setid", XGroupSetId},
      {"xgroup|destroy", XGroupDestroy},         {"xgroup|createconsumer", XGroupCreateConsumer},
      {"xgroup|delconsumer", XGroupDelConsumer},
  };
  return kBindings;
}

}  // namespace ridge
