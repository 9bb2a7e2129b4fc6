#include <fmt/core.h>

#include <cstdlib>

#include "cli/commands.h"
#include "cli/process.h"

// Read by jemalloc. Records are reached at random, so huge pages save most lookups a TLB miss.
extern "C" const char* const malloc_conf = "thp:always,metadata_thp:auto,background_thread:true";

namespace {

struct Runner {
  int operator()(ridge::Exit exit) const { return exit.status; }
  int operator()(const auto& options) const {
    ridge::PrepareProcess();
    const absl::Status status = ridge::Run(options);
    if (!status.ok()) fmt::print(stderr, "ridge: {}\n", ridge::MessageOf(status));
    return status.ok() ? EXIT_SUCCESS : EXIT_FAILURE;
  }
};

}  // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): an exception here is a broken invariant.
int main(int argc, char** argv) {
  return std::visit(Runner(), ridge::ParseCommandLine(argc, argv));
}
