#pragma once

#include <cstdint>
#include <cstdlib>

#include "proxy/connection.h"

namespace ridge {

// What one router's sessions hold. It tells the budget in lumps, so small rounds cost no atomic
// write.
class RouterMemory {
 public:
  // `on_relief` is called when a lump has been freed.
  RouterMemory(ServerInfo& server, Task on_relief);
  ~RouterMemory() { server_.memory.AddTransit(-published_); }

  ServerInfo& server() const { return server_; }
  size_t held() const { return held_; }
  void Add(int64_t bytes) {
    held_ += bytes;
    if (std::abs(held_ - published_) >= lump_bytes_) Publish();
  }
  void Publish();
  // Publishes, and adjusts the figures below to the number of clients.
  void Refresh();

  // The sessions, apart from the first in line, hold all that they may share.
  bool crowded() const {
    return server_.memory.transit() > server_.memory.transit_limit() + server_.line.first_bytes();
  }
  // The input, and the replies, that a session may hold however crowded it is.
  size_t share() const { return share_; }
  // The memory that each of a session's empty buffers may keep.
  size_t keep_bytes() const { return keep_bytes_; }

 private:
  ServerInfo& server_;
  Task on_relief_;
  const int64_t lump_bytes_;
  int64_t held_ = 0;
  int64_t published_ = 0;
  size_t share_ = 0;
  size_t keep_bytes_ = 0;
};

// What one session holds, and its place in the line.
class MemoryClaim {
 public:
  explicit MemoryClaim(RouterMemory& memory) : memory_(memory) {}
  MemoryClaim(const MemoryClaim&) = delete;
  MemoryClaim& operator=(const MemoryClaim&) = delete;
  ~MemoryClaim();

  size_t bytes() const { return bytes_; }
  void Set(size_t bytes) {
    memory_.Add(static_cast<int64_t>(bytes - std::exchange(bytes_, bytes)));
    if (first_) ShowAsFirst();
  }

  bool in_line() const { return place_ != 0; }
  bool first() const { return first_; }
  void Join(Instant now, Task on_first);
  // Whether what it joined for has been answered.
  void set_served(bool served) { served_ = served; }
  // While it is in line: notices that it is first, or leaves if it is served and has given back
  // what it took.
  void Review();

 private:
  void ShowAsFirst();

  RouterMemory& memory_;
  size_t bytes_ = 0;
  size_t brought_bytes_ = 0;  // What it held on becoming first.
  MemoryLine::Place place_ = 0;
  bool first_ = false;
  bool served_ = false;
};

}  // namespace ridge
