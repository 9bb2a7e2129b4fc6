"""Suites that put Ridge and its peers under the same load."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from load import Load, Sample, fill, medians_in_turn, sample
from sandbox import Sandbox
from sides import Side
from suite import AddRow, Settings

OneOff = Callable[[Side], Sample]  # Runs once on each side, whatever the settings.


@dataclass(frozen=True)
class ThroughputSuite:
    description: str
    pinned: bool
    ridge: Callable[[Sandbox, Path], Side]
    peers: Sequence[Callable[[Sandbox], Side]]
    cases: Mapping[str, Load | OneOff]

    columns = ("Ridge req/s", "peer req/s", "best peer", "ratio", "Ridge p99 ms", "peer p99 ms",
               "Ridge CPU us", "peer CPU us")

    def case_names(self) -> list[str]:
        return list(self.cases)

    def measure(self, names: Sequence[str], settings: Settings, add_row: AddRow) -> None:
        for name in names:
            add_row(name, self._cells(name, settings))

    def _cells(self, name: str, settings: Settings) -> list[str]:
        (_, ours), *peers = self._run(self.cases[name], settings)
        peer_name, best = max(peers, key=lambda peer: peer[1].requests_per_s)
        return [_rate_cell(ours), _rate_cell(best), peer_name,
                f"{ours.requests_per_s / best.requests_per_s:.2f}x",
                f"{ours.p99_ms:.2f}", f"{best.p99_ms:.2f}",
                f"{ours.cpu_us_per_request:.2f}", f"{best.cpu_us_per_request:.2f}"]

    def _run(self, case: Load | OneOff, settings: Settings) -> list[tuple[str, Sample]]:
        """Each side's name and medians, Ridge's first."""
        with Sandbox(self.pinned) as sandbox:
            sides = [self.ridge(sandbox, settings.ridge), *(start(sandbox) for start in self.peers)]
            if not isinstance(case, Load):
                return [(side.name, case(side)) for side in sides]
            load = case
            for side in sides:
                if load.fill:
                    fill(sandbox, side, load)
                side.settle()
            medians = medians_in_turn(
                sides, settings.rounds, lambda side: sample(sandbox, side, load, settings.seconds))
        return [(side.name, figures) for side, figures in zip(sides, medians)]


def _rate_cell(figures: Sample) -> str:
    return f"{figures.requests_per_s:,.{2 if figures.requests_per_s < 10 else 0}f}"
