"""The failover and steady suites: what a client sees of a fault, and a cluster that has none."""

import json
import signal
import socket
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from statistics import median
from threading import Event

import sides
from load import INCR_COUNTER, Load, Run, fill_counters
from sandbox import CLIENT_TIMEOUT_S, Sandbox
from server import Server
from sides import Side
from suite import AddRow, Settings

_NODES = 3
_DEFAULT_KEYS = 1_000_000
_PROBE_KEYS = 400
_DOWN_S = 2
# For the primaries to return home.
_RETURN_S = 4
_IDLE_SHARDS = 500
_IDLE_S = 10

# Each takes a node away, and brings it back.
_FAULTS: dict[str, tuple[Callable[[Server], None], Callable[[Server], None]]] = {
    "kill -9": (lambda node: node.process.kill(), Server.start),
    "SIGSTOP": (lambda node: node.process.send(signal.SIGSTOP),
                lambda node: node.process.send(signal.SIGCONT)),
    "SIGTERM": (lambda node: node.process.shut_down(), Server.start),
}


class FailoverSuite:
    description = (
        "Three nodes behind a proxy, with a file map. One client sends pipelines of INCR to every "
        f"shard while a node is taken away for {_DOWN_S} s, brought back, and given its primaries "
        "again; each round takes another node. A round's figure is the client's longest wait, and "
        "an error or a wrong count ends the run. Healing is timed from the node's return. Nothing "
        "is pinned.")
    columns = ("keys", "longest wait ms", "worst round ms", "healthy again ms")

    def case_names(self) -> list[str]:
        return list(_FAULTS)

    def measure(self, names: Sequence[str], settings: Settings, add_row: AddRow) -> None:
        keys = settings.keys or _DEFAULT_KEYS
        for name in names:
            with Sandbox(pinned=False) as sandbox:
                side = sides.ridge_proxy(sandbox, settings.ridge, size=_NODES)
                fill_counters(sandbox, side, keys)
                waits_s, heals_s = zip(*(_round(side, name, number)
                                         for number in range(settings.rounds)))
                times_s = (median(waits_s), max(waits_s), median(heals_s))
                add_row(name, [f"{keys:,}", *(f"{seconds * 1e3:,.0f}" for seconds in times_s)])


def _round(side: Side, fault: str, number: int) -> tuple[float, float]:
    """The longest wait, and the time to heal."""
    take_away, bring_back = _FAULTS[fault]
    node = side.others[number % _NODES]
    done = Event()
    with ThreadPoolExecutor(1) as pool:
        longest_wait = pool.submit(_probe, side.front, f"probe{number}", done)
        try:
            time.sleep(0.5)
            take_away(node)
            time.sleep(_DOWN_S)
            began = time.monotonic()
            bring_back(node)
            sides.wait_until_healthy(side.front)
            healed_s = time.monotonic() - began
            time.sleep(_RETURN_S)
        finally:
            done.set()
        return longest_wait.result(), healed_s


def _probe(server: Server, prefix: str, done: Event) -> float:
    pipeline = "".join(f"INCR {prefix}:{key}\r\n" for key in range(_PROBE_KEYS)).encode()
    longest_s, count = 0.0, 0
    with (socket.create_connection(("127.0.0.1", server.port), CLIENT_TIMEOUT_S) as connection,
          connection.makefile("rb") as replies):
        while not done.wait(0.002):
            count += 1
            began = time.monotonic()
            connection.sendall(pipeline)
            for _ in range(_PROBE_KEYS):
                if (reply := replies.readline()) != b":%d\r\n" % count:
                    raise server.process.failure(f"answered increment {count} with {reply!r}")
            longest_s = max(longest_s, time.monotonic() - began)
    return longest_s


class SteadySuite:
    description = (
        "Three nodes with a file map and no fault. The idle case has 500 shards, with a copy of "
        "each on every node. The saturated case is random INCRs through one node, with all "
        "processes sharing the machine's cores. Any change of the map would be a false alarm.")
    columns = ("seconds", "req/s", "CPU of busiest node", "map changes")

    def case_names(self) -> list[str]:
        return ["idle", "saturated"]

    def measure(self, names: Sequence[str], settings: Settings, add_row: AddRow) -> None:
        for name in names:
            with Sandbox(pinned=False) as sandbox:
                add_row(name, _steady_cells(sandbox, settings, idle=name == "idle"))


def _steady_cells(sandbox: Sandbox, settings: Settings, idle: bool) -> list[str]:
    side = sides.ridge_cluster(sandbox, settings.ridge, ("--shards", _IDLE_SHARDS) if idle else ())
    processes = [server.process for server in (side.front, *side.others)]
    seconds = _IDLE_S if idle else settings.soak_seconds
    side.settle()
    version = _map_version(side)
    cpu_before_s = [process.cpu_seconds() for process in processes]
    rate = 0.0
    if idle:
        time.sleep(seconds)
    else:
        rate, _ = Run(sandbox, side, Load(INCR_COUNTER), seconds).finish()
    cpu_s = max(process.cpu_seconds() - before for process, before in zip(processes, cpu_before_s))
    return [f"{seconds:,}", f"{rate:,.0f}", f"{cpu_s / seconds:.1%}",
            f"{_map_version(side) - version}"]


def _map_version(side: Side) -> int:
    return int(json.loads(side.front.ask("RIDGE STATUS"))["map_version"])
