"""Suites that time one task, such as a restart, on Ridge and on Valkey."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median

import sides
from sandbox import Sandbox
from sides import Side
from suite import AddRow, Settings

Start = Callable[[Sandbox], Side]
Task = Callable[[Sandbox, Start], float]  # Starts a side and returns the seconds that count.


@dataclass(frozen=True)
class Timing:
    task: Task
    ridge: Callable[[Sandbox, Path], Side] = sides.ridge_node
    peer: Start = sides.valkey


@dataclass(frozen=True)
class TimingSuite:
    description: str
    cases: Mapping[str, Timing]

    columns = ("Ridge ms", "Valkey ms", "ratio")

    def case_names(self) -> list[str]:
        return list(self.cases)

    def measure(self, names: Sequence[str], settings: Settings, add_row: AddRow) -> None:
        for name in names:
            add_row(name, self._cells(name, settings))

    def _cells(self, name: str, settings: Settings) -> list[str]:
        case = self.cases[name]
        starts: list[Start] = [partial(case.ridge, ridge=settings.ridge), case.peer]
        rounds = [[_time(case.task, start) for start in starts] for _ in range(settings.rounds)]
        ours_s, theirs_s = (median(times) for times in zip(*rounds))
        return [f"{ours_s * 1e3:,.0f}", f"{theirs_s * 1e3:,.0f}", f"{theirs_s / ours_s:.2f}x"]


def _time(task: Task, start: Start) -> float:
    # Fresh files every round: a second recovery from the same crash has less to do.
    with Sandbox(pinned=False) as sandbox:
        return task(sandbox, start)
