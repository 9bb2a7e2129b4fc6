"""Suites that put Ridge and its peers under the same load."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import astuple, dataclass
from pathlib import Path
from statistics import median

from load import Load, Sample, fill, sample
from sandbox import Sandbox
from sides import Side
from suite import Settings


@dataclass(frozen=True)
class ThroughputSuite:
    description: str
    pinned: bool
    ridge: Callable[[Sandbox, Path], Side]
    peers: Sequence[Callable[[Sandbox], Side]]
    cases: Mapping[str, Load]

    columns = ("Ridge req/s", "peer req/s", "best peer", "ratio", "Ridge p99 ms", "peer p99 ms",
               "Ridge CPU us", "peer CPU us")

    def case_names(self) -> list[str]:
        return list(self.cases)

    def measure(self, name: str, settings: Settings) -> list[str]:
        (_, ours), *peers = self._run(self.cases[name], settings)
        peer_name, best = max(peers, key=lambda peer: peer[1].requests_per_s)
        return [f"{ours.requests_per_s:,.0f}", f"{best.requests_per_s:,.0f}", peer_name,
                f"{ours.requests_per_s / best.requests_per_s:.2f}x",
                f"{ours.p99_ms:.2f}", f"{best.p99_ms:.2f}",
                f"{ours.cpu_us_per_request:.2f}", f"{best.cpu_us_per_request:.2f}"]

    def _run(self, load: Load, settings: Settings) -> list[tuple[str, Sample]]:
        """Each side's name and medians, Ridge's first."""
        with Sandbox(self.pinned) as sandbox:
            sides = [self.ridge(sandbox, settings.ridge), *(start(sandbox) for start in self.peers)]
            for side in sides:
                if load.fill:
                    fill(sandbox, side, load)
                side.settle()
            # Interleaved, so that a slow spell of the machine falls on every side.
            rounds = [[sample(sandbox, side, load, settings.seconds) for side in sides]
                      for _ in range(settings.rounds)]
        return [(side.name, _medians(samples)) for side, samples in zip(sides, zip(*rounds))]


def _medians(samples: Sequence[Sample]) -> Sample:
    return Sample(*(median(figures) for figures in zip(*map(astuple, samples))))
