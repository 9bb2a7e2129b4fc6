#include "base/directory_watch.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>

#include <array>
#include <filesystem>
#include <system_error>
#include <thread>

#include "base/descriptor.h"
#include "base/logging.h"
#include "base/thread_executor.h"

namespace ridge {
namespace {

constexpr uint32_t kEvents = IN_CREATE | IN_MOVED_TO | IN_DELETE_SELF | IN_MOVE_SELF | IN_ONLYDIR;

class DirectoryWatch final : public Subscription {
 public:
  DirectoryWatch(std::filesystem::path directory, std::string prefix, Task on_change)
      : directory_(std::move(directory)),
        prefix_(std::move(prefix)),
        on_change_(std::move(on_change)) {}

  ~DirectoryWatch() override { eventfd_write(stop_.get(), 1); }

  // Leaves the reason for a failure in errno.
  bool Start() {
    if (!stop_.valid() || !events_.valid()) return false;
    Aim();
    if (watch_ < 0) return false;
    thread_ = std::jthread([this] { Run(); });
    return true;
  }

 private:
  // Watches the directory, or else its nearest ancestor. Returns whether the watch moved. It looks
  // again after each move, as the next folder down may have appeared just before it.
  bool Aim() {
    for (bool moved = false;; moved = true) {
      std::filesystem::path path = directory_;
      int watch = -1;
      while ((watch = inotify_add_watch(events_.get(), path.c_str(), kEvents)) < 0 &&
             path.has_relative_path()) {
        path = path.parent_path();
      }
      if (watch == watch_) return moved;
      inotify_rm_watch(events_.get(), std::exchange(watch_, watch));
    }
  }

  // Returns whether any of them matters.
  bool ReadEvents() {
    alignas(inotify_event) std::array<char, 4096> bytes;
    const ssize_t size = read(events_.get(), bytes.data(), bytes.size());
    bool matters = false;
    for (ssize_t at = 0; at < size;) {
      const auto* event = reinterpret_cast<const inotify_event*>(&bytes[at]);
      matters |= event->len == 0 || std::string_view(event->name).starts_with(prefix_);
      at += sizeof *event + event->len;
    }
    return matters;
  }

  void Run() {
    NameThisThread("folder-watch");
    on_change_();
    std::array<pollfd, 2> waits{{{stop_.get(), POLLIN}, {events_.get(), POLLIN}}};
    while (poll(waits.data(), waits.size(), -1) < 0 || waits[0].revents == 0) {
      const bool matters = ReadEvents();
      if (Aim() || matters) on_change_();
    }
  }

  const std::filesystem::path directory_;
  const std::string prefix_;
  Task on_change_;
  const Descriptor stop_{eventfd(0, EFD_CLOEXEC)};
  const Descriptor events_{inotify_init1(IN_CLOEXEC | IN_NONBLOCK)};
  int watch_ = -1;
  std::jthread thread_;
};

}  // namespace

std::unique_ptr<Subscription> WatchDirectory(const std::string& directory, std::string prefix,
                                             Task on_change) {
  auto watch = std::make_unique<DirectoryWatch>(std::filesystem::absolute(directory),
                                                std::move(prefix), std::move(on_change));
  if (watch->Start()) return watch;
  Log(Severity::kWarning,
      "cannot watch {}, so changes there are noticed late: {}; raise the fs.inotify limits",
      directory, std::generic_category().message(errno));
  return nullptr;
}

}  // namespace ridge
