"""Suites whose data is several times the memory that the servers may use."""

import itertools
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import sides
from dataset import Dataset, Kind
from load import Sample, medians_in_turn
from sandbox import Sandbox
from sides import Side
from suite import AddRow, Settings

_DEFAULT_KEYS = 5_000_000

# One timed run, given the number of keys of each kind and the seconds.
Take = Callable[[Sandbox, Side, int, int], Sample]


@dataclass(frozen=True)
class ColdCase:
    data: Sequence[Kind]  # Neighbouring cases with the same data share their servers.
    take: Take


@dataclass(frozen=True)
class ColdSuite:
    description: str
    pinned: bool
    ridge: Callable[[Sandbox, Path, Sequence[object]], Side]
    with_kvrocks: bool
    cases: Mapping[str, ColdCase]

    @property
    def columns(self) -> Sequence[str]:
        peer = ("Kvrocks req/s", "Kvrocks p99 ms", "ratio") if self.with_kvrocks else ()
        return ("keys", "Ridge req/s", "Ridge p99 ms", *peer, *sides.PEAK_COLUMNS)

    def case_names(self) -> list[str]:
        return list(self.cases)

    def measure(self, names: Sequence[str], settings: Settings, add_row: AddRow) -> None:
        keys = settings.keys or _DEFAULT_KEYS
        for data, group in itertools.groupby(names, lambda name: self.cases[name].data):
            with Sandbox(self.pinned) as sandbox:
                filled = self._start_filled(sandbox, settings.ridge, Dataset(sandbox, data, keys))
                for name in group:
                    take = self.cases[name].take
                    medians = medians_in_turn(
                        filled, settings.rounds,
                        lambda side: take(sandbox, side, keys, settings.seconds))
                    add_row(name, [f"{keys * len(data):,}", *_cells(medians),
                                   *filled[0].peak_cells()])

    def _start_filled(self, sandbox: Sandbox, ridge: Path, dataset: Dataset) -> list[Side]:
        """Ridge comes first."""
        filled = [self.ridge(sandbox, ridge, sides.SMALL_MEMORY)]
        dataset.fill(filled[0])
        last_write = time.monotonic()
        if self.with_kvrocks:
            kvrocks = sides.kvrocks(sandbox)
            dataset.fill(kvrocks)
            sides.restart_synced(kvrocks)
            filled.append(kvrocks)
        dataset.remove()
        for side in filled:
            side.rest(last_write)
        return filled


def _cells(medians: Sequence[Sample]) -> list[str]:
    ours, *peers = medians
    cells = [cell for side in medians
             for cell in (f"{side.requests_per_s:,.0f}", f"{side.p99_ms:.2f}")]
    return cells + [f"{ours.requests_per_s / peer.requests_per_s:.2f}x" for peer in peers]
