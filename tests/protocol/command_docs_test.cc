// docs/command-table.md is made from the command table.

#include <fmt/core.h>

#include <algorithm>
#include <catch2/catch.hpp>
#include <cstdlib>
#include <fstream>
#include <map>
#include <sstream>
#include <string>

#include "protocol/command_table.h"
#include "protocol/text.h"

namespace ridge {
namespace {

std::string CommandTablePage() {
  std::map<std::string_view, std::map<std::string, std::string_view>> groups;
  for (const CommandSpec& spec : CommandTable()) {
    if (spec.Has(kInternal)) continue;
    std::string name = Uppercase(spec.name);
    std::ranges::replace(name, '|', ' ');
    groups[spec.group][name] = spec.summary;
  }
  std::string page =
      "# Command table\n\n"
      "Every command that Ridge has, by the group that `COMMAND DOCS` gives it.\n"
      "[commands.md](commands.md) has the limits, and the differences from Valkey.\n\n"
      "This page is made from `protocol/command_rows.h`. To make it again, run the tests with\n"
      "`RIDGE_WRITE_DOCS=1` in the environment.\n";
  for (const auto& [group, commands] : groups) {
    page += fmt::format("\n## {}\n\n| command | summary |\n|---|---|\n", group);
    for (const auto& [name, summary] : commands) {
      page += fmt::format("| `{}` | {} |\n", name, summary);
    }
  }
  return page;
}

TEST_CASE("the table of commands in the docs is up to date") {
  constexpr const char* kPath = RIDGE_DOCS "/command-table.md";
  const std::string page = CommandTablePage();
  if (std::getenv("RIDGE_WRITE_DOCS") != nullptr) std::ofstream(kPath) << page;
  std::ostringstream file;
  file << std::ifstream(kPath).rdbuf();
  INFO(kPath << " differs from the command table; run this test with RIDGE_WRITE_DOCS=1");
  CHECK((file.str() == page));
}

}  // namespace
}  // namespace ridge
