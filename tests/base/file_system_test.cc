#include "base/file_system.h"

#include <absl/cleanup/cleanup.h>

#include <array>
#include <catch2/catch.hpp>

#include "tests/support/scratch_directory.h"
#include "tests/support/status_checks.h"

namespace ridge {
namespace {

namespace fs = std::filesystem;
using Access = FileSystem::Access;

TEST_CASE("opening a file keeps its contents, and writes land at their offset") {
  const ScratchDirectory scratch;
  scratch.Put("file", "hello world");
  const auto file = Must(SystemFiles().Open(scratch / "file", Access::kBuffered));
  Must(file->Write(6, "there"));
  Must(file->Write(200'000, "!"));
  Must(file->Sync());
  CHECK(Must(SystemFiles().Read(scratch / "file")) ==
        "hello there" + std::string(200'000 - 11, '\0') + "!");
}

TEST_CASE("a direct write can be read back") {
  const ScratchDirectory scratch;
  alignas(kBlockBytes) std::array<char, kBlockBytes> block;
  block.fill('x');
  const auto file = Must(SystemFiles().Open(scratch / "file", Access::kDirect));
  Must(file->Write(0, {block.data(), block.size()}));
  Must(file->Sync());
  CHECK(Must(SystemFiles().Read(scratch / "file")) == std::string(kBlockBytes, 'x'));
}

TEST_CASE("new files and directories are private, and paths may be relative") {
  const ScratchDirectory scratch;
  const absl::Cleanup go_back = [before = fs::current_path()] { fs::current_path(before); };
  fs::current_path(scratch.path());
  Must(SystemFiles().CreateDirectories("a/b/"));
  Must(SystemFiles().CreateDirectories("./a/b"));
  Must(ReplaceFile(SystemFiles(), "file", "contents"));
  CHECK(fs::status(scratch / "a").permissions() == fs::perms::owner_all);
  CHECK(fs::status(scratch / "a/b").permissions() == fs::perms::owner_all);
  CHECK(fs::status(scratch / "file").permissions() ==
        (fs::perms::owner_read | fs::perms::owner_write));
}

TEST_CASE("a file in the way of a directory is an error") {
  const ScratchDirectory scratch;
  scratch.Put("file", "");
  const std::string path = scratch / GENERATE("file", "file/below");
  CHECK_THAT(MessageOf(SystemFiles().CreateDirectories(path)),
             Catch::EndsWith(path + ": Not a directory"));
}

TEST_CASE("a missing path is NotFound, and the error names it") {
  const ScratchDirectory scratch;
  FileSystem& files = SystemFiles();
  const std::string path = scratch / "no/such";
  for (const absl::Status& status :
       {files.Open(path, Access::kBuffered).status(), files.Read(path).status(),
        files.List(path).status(), files.Rename(path, scratch / "to"),
        files.Link(path, scratch / "to"), files.Remove(path), files.SyncDirectory(path)}) {
    CHECK(absl::IsNotFound(status));
    CHECK_THAT(MessageOf(status),
               Catch::Contains(path) && Catch::EndsWith(": No such file or directory"));
  }
}

TEST_CASE("a rename replaces its target, and a link refuses to") {
  const ScratchDirectory scratch;
  FileSystem& files = SystemFiles();
  scratch.Put("a", "first");
  scratch.Put("b", "second");
  CHECK(absl::IsAlreadyExists(files.Link(scratch / "a", scratch / "b")));
  Must(files.Link(scratch / "b", scratch / "c"));
  Must(files.Rename(scratch / "a", scratch / "b"));
  CHECK(Must(files.Read(scratch / "b")) == "first");
  CHECK(Must(files.Read(scratch / "c")) == "second");
  Must(files.Remove(scratch / "b"));
  CHECK(Must(files.List(scratch.path())) == std::vector<std::string>{"c"});
}

TEST_CASE("replacing a file keeps nothing of a longer leftover") {
  const ScratchDirectory scratch;
  scratch.Put("file", "old");
  scratch.Put("file.tmp", "left behind by a crash");
  Must(ReplaceFile(SystemFiles(), scratch / "file", "new"));
  CHECK(Must(SystemFiles().Read(scratch / "file")) == "new");
  CHECK(Must(SystemFiles().List(scratch.path())) == std::vector<std::string>{"file"});
}

}  // namespace
}  // namespace ridge
