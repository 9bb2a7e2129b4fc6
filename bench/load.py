"""Drives valkey-benchmark."""

import csv
import random
from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass, replace
from statistics import median

import programs
from process import Process
from sandbox import CLIENT_TIMEOUT_S, Sandbox
from sides import Side

# valkey-benchmark replaces these with a key's twelve-digit number and with the value.
NUMBER = "__rand_int__"
VALUE = "__data__"
# Drawn apart from `NUMBER`, except in a sweep, where the two are equal.
OTHER_NUMBER = "__rand_1st__"

COUNTER = f"counter:{NUMBER}"
INCR_COUNTER = f"INCR {COUNTER}"

# The generator overflows its stack on a `VALUE` of 8 MiB, so it reads long ones from its input.
_LONG_VALUE_BYTES = 2**20
_SWEEP_PIPELINE_BYTES = 16 * 2**20
_SLOWEST_SWEEP_PER_S = 100_000


@dataclass(frozen=True)
class Load:
    command: str
    keys: int = 1_000_000
    value_bytes: int = 100
    clients: int = 50
    pipeline: int = 32
    fill: str = ""  # Runs once for every key beforehand, so that reads hit.
    size: str = ""  # Counts the elements, if `fill` makes those of one collection and not keys.
    scattered: bool = False  # `fill` gets random numbers, so some repeat and nothing is counted.


@dataclass(frozen=True)
class Sample:
    requests_per_s: float
    p99_ms: float
    cpu_us_per_request: float


def fill(sandbox: Sandbox, side: Side, load: Load) -> None:
    """Runs `load.fill` on an empty store."""
    sweep(sandbox, side, replace(load, command=load.fill))
    if load.size:
        side.front.require_count(load.size, load.keys)
    elif not load.scattered:
        side.require_keys(load.keys)


def fill_counters(sandbox: Sandbox, side: Side, keys: int) -> None:
    fill(sandbox, side, Load(INCR_COUNTER, keys, fill=INCR_COUNTER))


def sweep(sandbox: Sandbox, side: Side, load: Load) -> None:
    """Runs the command once for every key."""
    pipeline = max(1, min(1000, _SWEEP_PIPELINE_BYTES // load.value_bytes))
    # One client, because the generator stops at its count while others have requests in flight.
    generator = _start(sandbox, side, replace(load, clients=1, pipeline=pipeline),
                       "-n", load.keys, *([] if load.scattered else ["--sequential"]))
    generator.finish(CLIENT_TIMEOUT_S + load.keys / _SLOWEST_SWEEP_PER_S)


class Run:
    """A timed load that goes on in the background. It fails at the first error reply."""

    def __init__(self, sandbox: Sandbox, side: Side, load: Load, seconds: int) -> None:
        self._seconds = seconds
        self.generator = _start(sandbox, side, load, "--duration", seconds)

    def finish(self) -> tuple[float, float]:
        """Commands a second, each of a sequence counting as one, and their p99 in ms."""
        self.generator.finish(CLIENT_TIMEOUT_S + self._seconds)
        # Warnings, such as that a proxy has no CONFIG, are the lines without quotes.
        rows = list(csv.DictReader(
            line for line in self.generator.output().splitlines() if line.startswith('"')))
        if not rows or not float(rows[-1]["rps"]) > 0:
            raise self.generator.failure(f"counted no reply in {self._seconds} s")
        return float(rows[-1]["rps"]), float(rows[-1]["p99_latency_ms"])


def sample(sandbox: Sandbox, side: Side, load: Load, seconds: int) -> Sample:
    if not side.barrier:
        return sample_together(sandbox, side, [load], seconds)
    # A leading number repeats a command, and the whole sequence is sent as one pipeline.
    sequence = replace(load, command=f"{load.pipeline} {load.command} ; {side.barrier}", pipeline=1)
    return sample_together(sandbox, side, [sequence], seconds,
                           counted_share=load.pipeline / (load.pipeline + 1))


def sample_together(sandbox: Sandbox, side: Side, loads: Sequence[Load], seconds: int,
                    counted_share: float = 1) -> Sample:
    """One timed run, with a generator for each load: their total rate, and their median p99.

    The CPU time includes the work that the servers put off until after the run.
    """
    cpu_before_s = side.cpu_seconds()
    runs = [Run(sandbox, side, load, seconds) for load in loads]
    rates, p99s_ms = zip(*(run.finish() for run in runs))
    cpu_s = side.settle() - cpu_before_s
    rate = sum(rates) * counted_share
    return Sample(rate, median(p99s_ms), cpu_s * 1e6 / (rate * seconds))


def medians_in_turn(sides: Sequence[Side], rounds: int,
                    take: Callable[[Side], Sample]) -> list[Sample]:
    """Each side's medians. They take turns, so that a slow spell of the machine falls on all."""
    by_round = [[take(side) for side in sides] for _ in range(rounds)]
    return [Sample(*(median(figures) for figures in zip(*map(astuple, samples))))
            for samples in zip(*by_round)]


def _start(sandbox: Sandbox, side: Side, load: Load, *flags: object) -> Process:
    argv = [programs.peer("valkey-benchmark"), "-h", "127.0.0.1", "-p", side.front.port, "--csv",
            "-r", load.keys, "-c", load.clients, "-P", load.pipeline, *flags]
    words = load.command.split()
    if words[-1] != VALUE or load.value_bytes < _LONG_VALUE_BYTES:
        return sandbox.start_client([*argv, "-d", load.value_bytes, "--", *words])
    value = sandbox.new_path("value")
    value.write_bytes(random.Random(0).randbytes(load.value_bytes))
    return sandbox.start_client([*argv, "-x", "--", *words[:-1]], stdin=value)
