"""The cli suite: the waits that a person at a terminal meets. A case is a name and a task."""

import time
from collections.abc import Callable
from functools import partial

import sides
from dataset import redis_cli
from errors import BenchError
from load import fill_counters
from process import Process
from sandbox import Sandbox
from sides import Side
from timing import Start, Timing, TimingSuite

_MILLION = 1_000_000


def _first_start(sandbox: Sandbox, start: Start) -> float:
    began = time.monotonic()
    start(sandbox)
    return time.monotonic() - began


def _restart(stop: Callable[[Process], None], keys: int, sandbox: Sandbox, start: Start) -> float:
    side = _with_counters(sandbox, start, keys)
    stop(side.front.process)
    return side.time_restart(keys)


def _pipe(sandbox: Sandbox, start: Start) -> float:
    commands = sandbox.new_path("commands")
    with commands.open("wb") as file:
        file.writelines(b"*3\r\n$3\r\nSET\r\n$12\r\nkey:%08d\r\n$5\r\nvalue\r\n" % number
                        for number in range(_MILLION))
    side = start(sandbox)
    began = time.monotonic()
    sandbox.run_client(redis_cli(side, "--pipe"), stdin=commands)
    elapsed_s = time.monotonic() - began
    side.require_keys(_MILLION)
    return elapsed_s


def _scan(sandbox: Sandbox, start: Start) -> float:
    side = _with_counters(sandbox, start, _MILLION)
    side.settle()
    began = time.monotonic()
    listing = sandbox.run_client(redis_cli(side, "--scan"))
    elapsed_s = time.monotonic() - began
    if (found := len(set(listing.splitlines()))) != _MILLION:
        raise BenchError(f"a scan of {side.name} found {found} of {_MILLION} keys")
    return elapsed_s


def _with_counters(sandbox: Sandbox, start: Start, keys: int) -> Side:
    side = start(sandbox)
    fill_counters(sandbox, side, keys)
    return side


CLI = TimingSuite(
    "Time taken, against Valkey with `appendfsync always`; a ratio above 1 means that Ridge is "
    "faster. A start ends at `PONG`, and a restart at the `DBSIZE` after it, which must count "
    "every key. `ridge local` is timed until it is healthy, beside Valkey until two replicas are "
    "in sync. Nothing is pinned.",
    cases={
        "start, empty": Timing(_first_start),
        "restart after SIGTERM, 1M keys": Timing(partial(_restart, Process.shut_down, _MILLION)),
        "restart after kill -9, 1M keys": Timing(partial(_restart, Process.kill, _MILLION)),
        "restart after SIGTERM, 10M keys": Timing(
            partial(_restart, Process.shut_down, 10 * _MILLION)),
        "restart after kill -9, 10M keys": Timing(partial(_restart, Process.kill, 10 * _MILLION)),
        "redis-cli --pipe, 1M SETs": Timing(_pipe),
        "redis-cli --scan, 1M keys": Timing(_scan),
        "ridge local --nodes 3": Timing(_first_start, sides.ridge_local,
                                        sides.valkey_with_replicas),
    })
