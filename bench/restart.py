"""The restart suite: recovery from a crash under heavy writes, and the offline check."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import median

import sides
from load import INCR_COUNTER, NUMBER, Load, Run, fill
from sandbox import Sandbox
from suite import AddRow, Settings

_DEFAULT_KEYS = 10_000_000
_HINCRBY = f"HINCRBY hash field:{NUMBER} 1"


@dataclass(frozen=True)
class _Case:
    flags: Sequence[object]
    loads: Sequence[Load]  # They run together. The first one fills the node.
    key_count: int | None = None  # For loads whose `keys` are the elements of collections.


_COUNTERS = [Load(INCR_COUNTER, fill=INCR_COUNTER)]
_COLLECTIONS = [Load(_HINCRBY, fill=_HINCRBY, size="HLEN hash"),
                Load(f"LPUSH list element:{NUMBER}")]
_CASES = {
    "default memory": _Case((), _COUNTERS),
    "256 MiB of memory": _Case(sides.SMALL_MEMORY, _COUNTERS),
    "collections, 256 MiB of memory": _Case(sides.SMALL_MEMORY, _COLLECTIONS, key_count=2),
}


class RestartSuite:
    description = (
        "One node is filled with counters. Each round is a run of random INCRs, `kill -9` straight "
        "after it, and a start that is timed until `DBSIZE` has counted every key. `ridge check` "
        "is timed once, after a last such crash. The files are in the kernel's page cache. Nothing "
        "is pinned. With collections, the counters are the fields of one hash, and the run is of "
        "random HINCRBYs beside LPUSHes to one list: replaying such edits reads pages.")
    columns = ("keys", "restart ms", "slowest ms", "ridge check ms")

    def case_names(self) -> list[str]:
        return list(_CASES)

    def measure(self, names: Sequence[str], settings: Settings, add_row: AddRow) -> None:
        for name in names:
            with Sandbox(pinned=False) as sandbox:
                add_row(name, _cells(sandbox, _CASES[name], settings))


def _cells(sandbox: Sandbox, case: _Case, settings: Settings) -> list[str]:
    keys = settings.keys or _DEFAULT_KEYS
    side = sides.ridge_node(sandbox, settings.ridge, case.flags)
    loads = [replace(load, keys=keys) for load in case.loads]
    fill(sandbox, side, loads[0])

    def crash() -> None:
        for run in [Run(sandbox, side, load, settings.seconds) for load in loads]:
            run.finish()
        side.front.process.kill()

    restarts_s = []
    for _ in range(settings.rounds):
        crash()
        restarts_s.append(side.time_restart(case.key_count or keys))
    crash()
    began = time.monotonic()
    sandbox.run_client([settings.ridge, "check", side.front.folder()])
    times_s = (median(restarts_s), max(restarts_s), time.monotonic() - began)
    return [f"{keys:,}", *(f"{seconds * 1e3:,.0f}" for seconds in times_s)]
