"""The restart suite: recovery from a crash under heavy writes, and the offline check."""

import time
from collections.abc import Sequence
from statistics import median

import sides
from load import INCR_COUNTER, Load, Run, fill_counters
from sandbox import Sandbox
from suite import AddRow, Settings

_DEFAULT_KEYS = 10_000_000
_FLAGS = {"default memory": (), "256 MiB of memory": sides.SMALL_MEMORY}


class RestartSuite:
    description = (
        "One node is filled with counters. Each round is a run of random INCRs, `kill -9` straight "
        "after it, and a start that is timed until `DBSIZE` has counted every key. `ridge check` "
        "is timed once, after a last such crash. The files are in the kernel's page cache. Nothing "
        "is pinned.")
    columns = ("keys", "restart ms", "slowest ms", "ridge check ms")

    def case_names(self) -> list[str]:
        return list(_FLAGS)

    def measure(self, names: Sequence[str], settings: Settings, add_row: AddRow) -> None:
        for name in names:
            with Sandbox(pinned=False) as sandbox:
                add_row(name, _cells(sandbox, _FLAGS[name], settings))


def _cells(sandbox: Sandbox, flags: Sequence[object], settings: Settings) -> list[str]:
    keys = settings.keys or _DEFAULT_KEYS
    side = sides.ridge_node(sandbox, settings.ridge, flags)
    fill_counters(sandbox, side, keys)

    def crash() -> None:
        Run(sandbox, side, Load(INCR_COUNTER, keys), settings.seconds).finish()
        side.front.process.kill()

    restarts_s = []
    for _ in range(settings.rounds):
        crash()
        restarts_s.append(side.time_restart(keys))
    crash()
    began = time.monotonic()
    sandbox.run_client([settings.ridge, "check", side.front.folder()])
    times_s = (median(restarts_s), max(restarts_s), time.monotonic() - began)
    return [f"{keys:,}", *(f"{seconds * 1e3:,.0f}" for seconds in times_s)]
