#include "node/identity.h"

#include <nlohmann/json.hpp>

#include "base/envelope.h"

namespace ridge {
namespace {

constexpr std::string_view kKind = "ridge-data";

std::string PathIn(const std::string& directory) { return directory + "/identity"; }

}  // namespace

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Identity, disk_id, cluster_id, copies, dropped, last_dropped,
                                   keeps_map)

absl::StatusOr<Identity> ReadIdentity(FileSystem& files, const std::string& directory) {
  const std::string path = PathIn(directory);
  RIDGE_ASSIGN_OR_RETURN(const std::string text, files.Read(path));
  RIDGE_ASSIGN_OR_RETURN(const std::string_view body,
                         OpenEnvelope(kKind, Identity::kFormatVersion, text, path));
  try {
    return nlohmann::json::parse(body).get<Identity>();
  } catch (const nlohmann::json::exception& error) {
    return absl::DataLossError(path + " is malformed: " + error.what());
  }
}

absl::Status WriteIdentity(FileSystem& files, const std::string& directory,
                           const Identity& identity) {
  const std::string body = nlohmann::json(identity).dump() + "\n";
  return ReplaceFile(files, PathIn(directory),
                     WrapInEnvelope(kKind, Identity::kFormatVersion, body));
}

}  // namespace ridge
