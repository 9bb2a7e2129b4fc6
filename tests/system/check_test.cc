#include <filesystem>

#include "tests/system/deployment.h"

namespace ridge {
namespace {

std::string OutputOfCheck(const std::string& directory, int status) {
  Process check(Ridge({"check", directory}));
  const int actual = check.Wait();
  CAPTURE(check.output());
  CHECK(actual == status);
  return check.output();
}

TEST_CASE("ridge check refuses a running node, passes a killed one, and names what is lost") {
  const Layout layout = EachLayout();
  Deployment store(layout);
  const bool lone = layout == Layout::kLoneNode;
  const std::string node = store.folder() / (lone ? "lone" : "n2");
  const std::string checked = lone ? node : store.folder().path();
  Client client(store.port());
  Fill(client, 100);
  CHECK_THAT(OutputOfCheck(checked, 1), Contains("locked by a running Ridge"));

  store.front().Kill();
  for (int number = 1; !lone && number <= 3; ++number) store.node(number).Kill();
  CHECK_THAT(OutputOfCheck(checked, 0), Contains("checking ") && Contains("no damage found"));

  std::filesystem::resize_file(node + "/log/roll", 5);
  CHECK_THAT(OutputOfCheck(checked, 1),
             Contains(node + "/log/roll is damaged") && Contains("is damaged: 1 finding;"));

  CHECK_THAT(OutputOfCheck(node + "/absent", 1), Contains("No such file"));
  CHECK_FALSE(std::filesystem::exists(node + "/absent"));
}

}  // namespace
}  // namespace ridge
