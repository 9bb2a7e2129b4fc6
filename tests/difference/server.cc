#include "tests/difference/server.h"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <random>
#include <sstream>

#include "protocol/limits.h"
#include "tests/difference/command.h"

namespace ridge::difference {
namespace {

constexpr size_t kBallastBytes = size_t{64} << 20;
constexpr size_t kBallastValueBytes = size_t{8} << 10;
constexpr size_t kBallastPerPipeline = 256;
constexpr size_t kLastWordsBytes = 4000;

std::filesystem::path FindProgram(const std::string& program) {
  const char* path = getenv("PATH");
  std::istringstream folders(path != nullptr && program.find('/') == program.npos ? path : "");
  for (std::string folder; std::getline(folders, folder, ':');) {
    std::filesystem::path candidate =
        std::filesystem::absolute(folder / std::filesystem::path(program));
    if (std::filesystem::exists(candidate)) return candidate;
  }
  return std::filesystem::absolute(program);
}

}  // namespace

std::unique_ptr<Server> Server::StartRedis(const std::string& program) {
  auto server = std::make_unique<Server>();
  // Under this name redis-check-rdb is the server, which spares installing a system service.
  const std::string link = server->files_ / "redis-server";
  const std::string socket_file = server->files_ / "socket";
  std::filesystem::create_symlink(FindProgram(program), link);
  // SORT ALPHA follows the locale.
  server->process_.emplace(Words{"env", "LC_ALL=C", link, "--port", "0", "--unixsocket",
                                 socket_file, "--save", "", "--dir", server->files_.path()});
  Eventually([&] {
    server->connection_ = Connection::ToSocketFile(socket_file);
    return server->connection_.open() || !server->process_->Running();
  });
  return server;
}

std::unique_ptr<Server> Server::StartRidge() {
  auto server = std::make_unique<Server>();
  server->own_ridge_ = true;
  server->KillAndRestart();
  return server;
}

std::unique_ptr<Server> Server::Attach(int port) {
  auto server = std::make_unique<Server>();
  server->connection_ = Connection::ToPort(port);
  return server;
}

std::string Server::LastWords() const {
  const std::string log = process_ ? process_->output() : "";
  return log.substr(log.size() - std::min(log.size(), kLastWordsBytes));
}

bool Server::Stop() {
  connection_ = Connection();
  return !process_ || (process_->Running() && process_->SignalAndWait(SIGTERM) == 0);
}

void Server::KillAndRestart() {
  constexpr std::string_view kReady = "node is ready on 127.0.0.1:";
  process_.reset();
  connection_ = Connection();
  process_.emplace(Ridge({"node", "--dir", files_ / "data", "--memory", "64mb", "--log-budget",
                          "32mb", "--threads", "1", "--port", "0"}));
  Eventually([&] {
    const std::string log = process_->output();
    const size_t at = log.find(kReady);
    if (at == log.npos || log.find('\n', at) == log.npos) return !process_->Running();
    connection_ = Connection::ToPort(std::stoi(log.substr(at + kReady.size())));
    return true;
  });
}

void Server::RestartEmpty() {
  process_.reset();
  std::filesystem::remove_all(files_ / "data");
  KillAndRestart();
}

bool Server::PushBallast() {
  const auto is_ok = [](const std::string& reply) { return reply == "+OK\r\n"; };
  if (!is_ok(connection_.Run({"SELECT", std::to_string(kDatabases - 1)}))) return false;
  std::mt19937_64 random;
  Words set{"SET", "", std::string(kBallastValueBytes, '\0')};
  for (size_t key = 0; key < kBallastBytes / kBallastValueBytes;) {
    Pipeline pipeline;
    for (; pipeline.commands < kBallastPerPipeline; ++key) {
      set[1] = fmt::format("{}{}", key % 2 == 0 ? kTag : "", key);
      for (size_t at = 0; at < kBallastValueBytes; at += sizeof(uint64_t)) {
        const uint64_t noise = random();
        std::memcpy(&set[2][at], &noise, sizeof(noise));
      }
      pipeline.Add(set);
    }
    if (!std::ranges::all_of(connection_.Run(pipeline), is_ok)) return false;
  }
  return is_ok(connection_.Run(Words{"FLUSHDB"}));
}

}  // namespace ridge::difference
