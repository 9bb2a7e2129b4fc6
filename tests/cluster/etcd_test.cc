#include <poll.h>
#include <sys/socket.h>

#include <catch2/catch.hpp>
#include <random>
#include <thread>

#include "base/tcp_listener.h"
#include "cluster/etcd/packed_map.h"
#include "tests/cluster/store_helpers.h"

namespace ridge {
namespace {

using Catch::Contains;

constexpr std::string_view kPassword = "s3cret \"päss\"";

// Connections to it succeed, and get no answer.
struct SilentPort {
  std::string endpoint() const { return fmt::format("127.0.0.1:{}", listener.port); }

  TcpListener listener = Must(TcpListener::Open("127.0.0.1", 0, TcpListener::Accept::kAtOnce));
};

// Gives one connection this answer.
struct CannedPort : SilentPort {
  explicit CannedPort(const std::string& answer)
      : thread([this, answer] {
          pollfd waiting{listener.socket.get(), POLLIN};
          poll(&waiting, 1, Duration(kPatience).count());
          const Descriptor client(accept4(waiting.fd, nullptr, nullptr, SOCK_CLOEXEC));
          std::array<char, 4096> request;
          recv(client.get(), request.data(), request.size(), 0);
          send(client.get(), answer.data(), answer.size(), MSG_NOSIGNAL);
          shutdown(client.get(), SHUT_WR);
          while (recv(client.get(), request.data(), request.size(), 0) > 0) continue;
        }) {}

  std::jthread thread;
};

// The message of a failure that is not worth repeating.
std::string RefusalOf(const MapAccess& access) {
  const auto store = OpenMapStore(access, SystemFiles());
  const absl::Status status = store.ok() ? (*store)->ReadNewer(0).status() : store.status();
  CAPTURE(status.ToString());
  CHECK_FALSE(absl::IsUnavailable(status));
  CHECK_THAT(MessageOf(status), !Contains("s3cret"));
  return MessageOf(status);
}

// Writes one more version, through whatever elections there are.
ShardMap WriteEventually(MapStore& store) {
  ShardMap map;
  REQUIRE(Eventually([&] {
    const auto newest = store.ReadNewer(0);
    if (!newest.ok()) return false;
    map = newest->value_or(SampleMap());
    const absl::StatusOr<uint64_t> version = store.CompareAndSwap(map);
    map.version = version.value_or(0);
    return version.ok();
  }));
  return map;
}

std::string Noise(size_t size) {
  std::mt19937 random(size);
  std::string text(size, '\0');
  for (char& c : text) c = static_cast<char>('#' + random() % 57);
  return text;
}

TEST_CASE("an etcd URL is endpoints and a name, and no error repeats it") {
  const EtcdConfig config =
      Must(ReadEtcdConfig({"etcds://localhost:1,[::1]:2/a.b"}, SystemFiles()));
  CHECK(config.tls);
  CHECK(config.endpoints == Words{"localhost:1", "[::1]:2"});
  CHECK(config.key == "/ridge/a.b/map");
  for (const std::string rest :
       {"", "/x", "localhost:1", "localhost:1/", "localhost/x", "localhost:/x", "localhost:0/x",
        "localhost:65537/x", "localhost:1,/x", "::1:1/x", "localhost:1/x?password=s3cret"}) {
    CHECK_THAT(RefusalOf({"etcd://" + rest}), Contains("etcd://host:port[,host:port]/name"));
  }
  CHECK_THAT(RefusalOf({"etcd://me:s3cret@localhost:1/x"}), Contains("--map-password-file"));
  CHECK_THAT(RefusalOf({"http://me:s3cret@localhost:1/x"}), Contains("--map must be"));
}

TEST_CASE("access flags that cannot work are refused by name") {
  const std::string url = "etcds://localhost:1/x";
  CHECK_THAT(RefusalOf({"file:///some/folder", "me"}), Contains("leave them out"));
  CHECK_THAT(RefusalOf({url, "me"}), Contains("--map-password-file go together"));
  CHECK_THAT(RefusalOf({url, "me:s3cret", "file"}), Contains("--map-user takes a name"));
  CHECK_THAT(RefusalOf({url, "me", "s3cret"}), Contains("--map-password-file cannot be read"));
  CHECK_THAT(RefusalOf({.url = url, .cert_file = "c"}), Contains("--map-key go together"));
  CHECK_THAT(RefusalOf({.url = url, .ca_file = "missing"}), Contains("--map-ca: cannot open"));
  CHECK_THAT(RefusalOf({.url = "etcd://localhost:1/x", .ca_file = "c"}), Contains("etcds://"));
}

TEST_CASE("a password file is one line, however an editor saved it") {
  const ScratchDirectory scratch;
  const MapAccess access{"etcd://localhost:1/x", "me", scratch / "password"};
  for (const char* text : {" a b ", " a b \n", " a b \r\n\r\n", "\xef\xbb\xbf a b \r\n"}) {
    scratch.Put("password", text);
    CHECK(Must(ReadEtcdConfig(access, SystemFiles())).password == " a b ");
  }
  for (const std::string& text :
       Words{"", "\n", "s3cret\nmore", std::string("\xff\xfes\0", 4), std::string(5000, 'x')}) {
    scratch.Put("password", text);
    CHECK_THAT(RefusalOf(access), Contains("one line of UTF-8"));
  }
}

TEST_CASE("a packed map comes back whole, and a damaged one never as another map") {
  const ShardMap map = SampleMap();
  const std::string value = Must(PackMap(EncodeMap(map)));
  CHECK(Must(UnpackMap(value, "key")) == EncodeMap(map));
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    std::string damaged = value;
    damaged[random() % value.size()] ^= static_cast<char>(1 << random() % 8);
    if (round % 4 == 0) damaged.resize(random() % value.size());
    const absl::StatusOr<std::string> text = UnpackMap(damaged, "key");
    const absl::StatusOr<ShardMap> read = text.ok() ? DecodeMap(*text, "key") : text.status();
    REQUIRE((read.ok() ? *read == map : absl::IsDataLoss(read.status())));
  }
}

TEST_CASE("a map with a shard for every slot fits in etcd's default request") {
  CHECK(Must(PackMap(EncodeMap(SampleMap({5, 3, kSlots})))).size() < size_t{1} << 20);
}

TEST_CASE("something that is not etcd is refused as such, and no redirect is followed") {
  const SilentPort elsewhere;
  const std::string ok = "HTTP/1.1 200 OK\r\n\r\n";
  for (const std::string& answer :
       Words{"-ERR unknown command\r\n", "HTTP/1.1 404 Not Found\r\n\r\n", ok + "<html>", ok + "[]",
             ok + R"({"header":{},"responses":[7]})", ok + std::string(100'000, '['),
             ok + std::string(HttpPost::kMaxResponseBytes + 1, ' '),
             "HTTP/1.1 307 Moved\r\nLocation: http://" + elsewhere.endpoint() + "/\r\n\r\n"}) {
    const CannedPort port(answer);
    CHECK_THAT(RefusalOf({"etcd://" + port.endpoint() + "/x"}),
               Contains("does not answer as etcd"));
  }
}

TEST_CASE("an etcd that is down, silent or behind an empty balancer is unavailable") {
  const std::string closed = SilentPort().endpoint();
  const SilentPort silent;
  const CannedPort balancer("HTTP/1.1 503 Service Unavailable\r\n\r\n");
  const auto store =
      Open({fmt::format("etcd://{},{},{}/x", closed, silent.endpoint(), balancer.endpoint())});
  const absl::Status status = store->CompareAndSwap(SampleMap()).status();
  CHECK(absl::IsUnavailable(status));
  CHECK_THAT(MessageOf(status), Contains(closed + " cannot be reached") &&
                                    Contains(silent.endpoint() + " did not answer") &&
                                    Contains("status 503"));
}

TEST_CASE("a silent endpoint is passed over and then left alone, as is a proxy") {
  const EtcdServer etcd;
  const SilentPort silent;
  const MapAccess access{fmt::format("etcd://{},{}/test", silent.endpoint(), etcd.endpoint())};
  const auto store = Open(access);
  setenv("http_proxy", ("http://" + silent.endpoint()).c_str(), 1);
  const ShardMap map = WriteVersions(*store, 1);
  unsetenv("http_proxy");
  // The copy that went to the silent endpoint might be what has won.
  CHECK(absl::IsUnavailable(Open(access)->CompareAndSwap(SampleMap()).status()));
  CHECK(absl::IsAborted(store->CompareAndSwap(SampleMap()).status()));
  CHECK(Must(store->ReadNewer(0)) == map);
}

TEST_CASE("a store and its watch outlast a member that hangs, and the loss of the majority") {
  EtcdServer etcd(3);
  const auto store = Open({etcd.url()});
  Follower follower({etcd.url()});
  CHECK(follower.Reaches(WriteEventually(*store)));
  etcd.Pause(0);
  CHECK(follower.Reaches(WriteEventually(*store)));
  etcd.Kill(0);
  etcd.Kill(1);
  CHECK(absl::IsUnavailable(store->ReadNewer(0).status()));
  etcd.Restart(0);
  CHECK(follower.Reaches(WriteEventually(*store)));
}

TEST_CASE("a watch tells of what it missed, though etcd restarted and compacted that away") {
  EtcdServer etcd;
  const auto store = Open({etcd.url()});
  Follower follower({etcd.url()});
  CHECK(follower.Reaches(WriteVersions(*store, 1)));
  etcd.Kill();
  CHECK(absl::IsUnavailable(store->ReadNewer(1).status()));
  etcd.Restart();
  const ShardMap map = WriteVersions(*store, 3, WriteEventually(*store));
  const Json put = Administer({etcd.url()}, "kv/put", {{"key", ToBase64("other")}});
  Administer({etcd.url()}, "kv/compaction", {{"revision", At(put, {"header", "revision"})}});
  CHECK(follower.Reaches(map));
  CHECK(follower.Reaches(WriteVersions(*store, 1, map)));
}

TEST_CASE("etcd's limits, and a key that holds something else, are told apart") {
  const EtcdServer etcd(1, {"--max-request-bytes=100000", "--quota-backend-bytes=300000"});
  const auto store = Open({etcd.url()});
  ShardMap map = SampleMap();
  for (const size_t size : {150'000, 800'000}) {
    map.nodes[0].name = Noise(size);
    CHECK_THAT(ErrorOf(store->CompareAndSwap(map)), Contains("--max-request-bytes"));
  }

  Administer({etcd.url()}, "kv/put", {{"key", ToBase64("/ridge/x/map")}, {"value", "AAAA"}});
  CHECK_THAT(RefusalOf({etcd.url("x")}), Contains("is not a map"));

  map.nodes[0].name = Noise(90'000);
  absl::StatusOr<uint64_t> version = 0;
  REQUIRE(Eventually([&] {
    map.version = *version;
    version = store->CompareAndSwap(map);
    return !version.ok();
  }));
  CHECK(absl::IsUnavailable(version.status()));
  CHECK_THAT(ErrorOf(version), Contains("out of space"));
  const uint64_t newest = Must(store->ReadNewer(0)).value().version;
  CHECK(Must(store->ReadNewer(newest - 1)));
  CHECK_FALSE(Must(store->ReadNewer(newest)));
}

// Adds a user "ridge" who may use the test's key alone.
void RequireUsers(const MapAccess& access) {
  for (const char* name : {"root", "ridge"}) {
    Administer(access, "auth/user/add", {{"name", name}, {"password", kPassword}});
    Administer(access, "auth/role/add", {{"name", name}});
    Administer(access, "auth/user/grant", {{"user", name}, {"role", name}});
  }
  Administer(access, "auth/role/grant",
             {{"name", "ridge"}, {"perm", {{"permType", "READWRITE"}, {"key", TestKey()}}}});
  Administer(access, "auth/enable", Json::object());
}

TEST_CASE("a store logs in when etcd asks, and again when its token lapses") {
  EtcdServer etcd;
  const ScratchDirectory scratch;
  scratch.Put("right", std::string(kPassword) + "\r\n");
  scratch.Put("wrong", "s3cret");
  const MapAccess access{etcd.url(), "ridge", scratch / "right"};
  const MapAccess root{etcd.url(), "root", scratch / "right"};
  const auto store = Open(access);
  ShardMap map = WriteVersions(*store, 1);
  RequireUsers(root);
  Follower follower(access);
  CHECK(follower.Reaches(map = WriteVersions(*store, 1, map)));

  CHECK_THAT(RefusalOf({etcd.url()}), Contains("give --map-user"));
  CHECK_THAT(RefusalOf({etcd.url(), "ridge", scratch / "wrong"}), Contains("user or password"));
  CHECK_THAT(RefusalOf({etcd.url("x"), "ridge", scratch / "right"}), Contains("key /ridge/x/map"));

  // This ends the user's tokens, as their expiry does.
  Administer(root, "auth/user/changepw", {{"name", "ridge"}, {"password", kPassword}});
  CHECK(follower.Reaches(WriteVersions(*store, 1, map)));
  etcd.Restart();
  CHECK(follower.Reaches(WriteEventually(*store)));
  Administer(root, "auth/disable", Json::object());
  CHECK(follower.Reaches(WriteEventually(*store)));
}

// Writes NAME.crt and NAME.key, for 127.0.0.1. Without a signer it signs itself.
void MakeCertificate(const ScratchDirectory& folder, const std::string& name,
                     const std::string& subject, const std::string& signer = "") {
  Words command = {"openssl", "req",     "-x509", "-noenc",   "-subj",
                   subject,   "-newkey", "ec",    "-pkeyopt", "ec_paramgen_curve:P-256"};
  command.insert(command.end(), {"-out", folder / name + ".crt", "-keyout", folder / name + ".key",
                                 "-addext", "subjectAltName=IP:127.0.0.1"});
  if (!signer.empty()) {
    command.insert(command.end(),
                   {"-CA", folder / signer + ".crt", "-CAkey", folder / signer + ".key"});
  }
  Process openssl(command);
  if (openssl.Wait() != 0) FAIL(openssl.output());
}

TEST_CASE("over TLS, each side must trust the other's certificate") {
  const ScratchDirectory files;
  MakeCertificate(files, "ca", "/CN=ca");
  MakeCertificate(files, "stranger", "/CN=stranger");
  MakeCertificate(files, "server", "/CN=server", "ca");
  MakeCertificate(files, "client", "/O=ridge", "ca");
  const EtcdServer etcd(1, {"--cert-file", files / "server.crt", "--key-file", files / "server.key",
                            "--trusted-ca-file", files / "ca.crt", "--client-cert-auth"});
  const auto as = [&](const std::string& name, const char* authority = "ca.crt") {
    return MapAccess{etcd.url(),           "", "", files / authority, files / name + ".crt",
                     files / name + ".key"};
  };
  Follower follower(as("client"));
  const ShardMap map = WriteVersions(*Open(as("client")), 2);
  CHECK(follower.Reaches(map));

  CHECK_THAT(RefusalOf({etcd.url()}), Contains("not trusted") && Contains("--map-ca"));
  CHECK_THAT(RefusalOf(as("client", "stranger.crt")), Contains("not trusted"));
  CHECK_THAT(RefusalOf(as("client", "ca.key")), Contains("--map-ca must be"));
  MapAccess access = as("client");
  access.url.replace(access.url.find("127.0.0.1"), 9, "localhost");
  CHECK_THAT(RefusalOf(access), Contains("not trusted"));
  access = as("client");
  access.key_file = files / "server.key";
  CHECK_THAT(RefusalOf(access), Contains("must be a pair"));
  CHECK_THAT(RefusalOf(as("stranger")), Contains("wants a client certificate"));
  CHECK_THAT(RefusalOf({.url = etcd.url(), .ca_file = files / "ca.crt"}), Contains("--map-cert"));
  CHECK_THAT(ErrorOf(Open({"etcd://" + etcd.endpoint() + "/test"})->ReadNewer(0)),
             Contains("use etcds://"));

  RequireUsers(as("client"));
  CHECK_THAT(RefusalOf(as("server")), Contains("common name"));
  files.Put("password", kPassword);
  access = as("client");
  access.user = "ridge";
  access.password_file = files / "password";
  CHECK(Must(Open(access)->ReadNewer(0)) == map);
}

}  // namespace
}  // namespace ridge
