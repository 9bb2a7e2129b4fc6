"""The arrangements of servers that are compared. Each function returns one that is ready."""

import json
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import programs
from sandbox import Sandbox, free_port
from server import Server

# The ceiling in the suites whose data does not fit in memory.
SMALL_MEMORY_MIB = 256
SMALL_MEMORY = ("--memory", f"{SMALL_MEMORY_MIB}mb")
PEAK_COLUMNS = ("Ridge peak MiB", "of --memory")

# Ridge cuts a shard that has had no write for 20 s, and then merges its files.
_IDLE_CUT_S = 25
_IDLE_WINDOW_S = 0.5
_IDLE_CPU_SHARE = 0.1
_IDLE_TIMEOUT_S = 60


@dataclass(frozen=True)
class Side:
    name: str
    front: Server  # Takes the load.
    others: Sequence[Server] = ()
    barrier: str = ""  # Follows each pipeline to make it durable; is not counted as a request.
    store: Server | None = None  # Answers DBSIZE for a front that does not.
    recount: str = ""  # Starts the count that DBSIZE reports, for a store that keeps none.

    def require_keys(self, count: int) -> None:
        if self.recount:
            self.front.ask(self.recount)
            self.front.wait_until("DBSIZE", lambda reply: reply != ":0")
        (self.store or self.front).require_count("DBSIZE", count)

    def time_restart(self, keys: int) -> float:
        """Starts the stopped front, and returns the seconds until it has counted its keys."""
        began = time.monotonic()
        self.front.start()
        self.front.wait_for_pong()
        self.require_keys(keys)
        return time.monotonic() - began

    def peak_cells(self) -> list[str]:
        """For `PEAK_COLUMNS`: the most that any one server has had resident since it started."""
        mib = max(s.process.peak_resident_bytes() for s in (self.front, *self.others)) / 2**20
        return [f"{mib:,.0f}", f"{mib / SMALL_MEMORY_MIB:.0%}"]

    def cpu_seconds(self) -> float:
        processes = [server.process for server in (self.front, *self.others)]
        for process in processes:
            process.require_running()
        return sum(process.cpu_seconds() for process in processes)

    def settle(self) -> float:
        """Waits for background work, which would slow the next side. Returns `cpu_seconds`."""
        deadline = time.monotonic() + _IDLE_TIMEOUT_S
        before = self.cpu_seconds()
        while time.monotonic() < deadline:
            time.sleep(_IDLE_WINDOW_S)
            after = self.cpu_seconds()
            if after - before <= _IDLE_WINDOW_S * _IDLE_CPU_SHARE:
                return after
            before = after
        raise self.front.process.failure(f"is still busy {_IDLE_TIMEOUT_S} s after its load ended")

    def rest(self, last_write: float) -> None:
        """Settles, after the work that Ridge starts once writes have ceased."""
        time.sleep(max(0, last_write + _IDLE_CUT_S - time.monotonic()))
        self.settle()


def ridge_node(sandbox: Sandbox, ridge: Path, flags: Sequence[object] = ()) -> Side:
    node = _start_ridge(sandbox, ridge, "node", "--dir", sandbox.new_folder("ridge"), *flags)
    node.wait_for_pong()
    return Side("Ridge", node)


def ridge_cluster(sandbox: Sandbox, ridge: Path, flags: Sequence[object] = ()) -> Side:
    first, *others = _form_cluster(sandbox, ridge, sandbox.new_folder("map"), flags, size=3)
    return Side("Ridge", first, others)


def ridge_proxy(sandbox: Sandbox, ridge: Path, flags: Sequence[object] = (),
                size: int = 1) -> Side:
    map_folder = sandbox.new_folder("map")
    nodes = _form_cluster(sandbox, ridge, map_folder, flags, size)
    proxy = _start_ridge(sandbox, ridge, "proxy", "--map", f"file://{map_folder}", *flags)
    proxy.wait_for_pong()
    return Side("Ridge", proxy, nodes)


def ridge_local(sandbox: Sandbox, ridge: Path) -> Side:
    local = _start_ridge(sandbox, ridge, "local", "--nodes", 3, "--dir", sandbox.new_path("local"))
    wait_until_healthy(local)
    return Side("Ridge", local)


def valkey(sandbox: Sandbox) -> Side:
    return Side("Valkey", _start_synced(sandbox, "valkey-server"))


def redis(sandbox: Sandbox) -> Side:
    return Side("Redis", _start_synced(sandbox, "redis-server"))


def kvrocks(sandbox: Sandbox, *flags: object) -> Side:
    """It does not sync, so that it fills quickly; `restart_synced` changes that."""
    port = free_port()
    server = Server(sandbox, port, [
        programs.peer("kvrocks"), "--port", port, "--bind", "127.0.0.1",
        "--dir", sandbox.new_folder("kvrocks"), "--log-dir", "stdout",
        "--rocksdb.compression", "lz4", "--rocksdb.block_cache_size", SMALL_MEMORY_MIB // 2,
        *flags])
    server.wait_for_pong()
    return Side("Kvrocks", server, recount="DBSIZE SCAN")


def restart_synced(kvrocks: Side) -> None:
    kvrocks.front.process.shut_down()
    kvrocks.front.start("--rocksdb.write_options.sync", "yes")
    kvrocks.front.wait_for_pong()


def valkey_with_replicas(sandbox: Sandbox) -> Side:
    primary = _start_synced(sandbox, "valkey-server", "--repl-diskless-sync-delay", 0)
    replicas = [_start_synced(sandbox, "valkey-server", "--replicaof", "127.0.0.1", primary.port)
                for _ in range(2)]
    primary.wait_until("INFO replication", lambda info: info.count("state=online") == len(replicas))
    for replica in replicas:
        replica.wait_until("INFO", _replica_is_logging)
    return Side("Valkey", primary, replicas, barrier=f"WAITAOF 1 {len(replicas)} 0")


def twemproxy(sandbox: Sandbox) -> Side:
    store = _start_synced(sandbox, "valkey-server")
    port = free_port()
    config = sandbox.new_path("twemproxy.yml")
    config.write_text("bench:\n"
                      "  redis: true\n"
                      f"  listen: 127.0.0.1:{port}\n"
                      "  servers:\n"
                      f"    - 127.0.0.1:{store.port}:1\n")
    proxy = Server(sandbox, port, [programs.twemproxy(), "--conf-file", config,
                                   "--stats-addr", "127.0.0.1", "--stats-port", free_port()])
    proxy.wait_for_pong()
    return Side("twemproxy", proxy, [store], store=store)


def _start_ridge(sandbox: Sandbox, ridge: Path, *arguments: object) -> Server:
    port = free_port()
    return Server(sandbox, port, [ridge, *arguments, "--port", port])


def _form_cluster(sandbox: Sandbox, ridge: Path, map_folder: Path, flags: Sequence[object],
                  size: int) -> list[Server]:
    """Every node holds a copy of every shard."""
    nodes = [_start_ridge(sandbox, ridge, "node", "--dir", sandbox.new_folder("ridge"),
                          "--map", f"file://{map_folder}", "--name", f"node{number}",
                          "--peer-port", free_port(), "--expect", size, "--copies", size, *flags)
             for number in range(size)]
    for node in nodes:
        wait_until_healthy(node)
    return nodes


def wait_until_healthy(server: Server) -> None:
    server.wait_until("RIDGE STATUS",
                      lambda reply: reply.startswith("{") and json.loads(reply)["healthy"])


def _start_synced(sandbox: Sandbox, program: str, *flags: object) -> Server:
    port = free_port()
    server = Server(sandbox, port, [
        programs.peer(program), "--port", port, "--bind", "127.0.0.1",
        "--dir", sandbox.new_folder(program),
        "--appendonly", "yes", "--appendfsync", "always", "--save", "", *flags])
    server.wait_for_pong()
    return server


def _replica_is_logging(info: str) -> bool:
    """A replica restarts its AOF after the first sync, and WAITAOF stalls until it has."""
    return all(field in info for field in (
        "master_link_status:up", "aof_enabled:1", "aof_rewrite_in_progress:0"))
