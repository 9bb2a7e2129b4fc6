"""Drives valkey-benchmark."""

import csv
from dataclasses import dataclass

import programs
from errors import BenchError
from sandbox import Sandbox
from sides import Side

# valkey-benchmark replaces these with a key's twelve-digit number and with the value.
NUMBER = "__rand_int__"
VALUE = "__data__"


@dataclass(frozen=True)
class Load:
    command: str
    keys: int = 1_000_000
    value_bytes: int = 100
    clients: int = 50
    pipeline: int = 32
    fill: str = ""  # Runs once for every key beforehand, so that reads hit.


@dataclass(frozen=True)
class Sample:
    requests_per_s: float
    p99_ms: float
    cpu_us_per_request: float


def fill(sandbox: Sandbox, side: Side, load: Load) -> None:
    """Runs `load.fill` on an empty store."""
    # One client, because the generator stops at its count while others have requests in flight.
    _generate(sandbox, side, load, load.fill, "-c", 1, "-P", 1000, "--sequential", "-n", load.keys)
    side.require_keys(load.keys)


def sample(sandbox: Sandbox, side: Side, load: Load, seconds: int) -> Sample:
    """One timed run. The CPU time includes the work that the servers put off until after it."""
    command, pipeline, counted_share = load.command, load.pipeline, 1.0
    if side.barrier:
        # A leading number repeats a command, and the whole sequence is sent as one pipeline.
        command, pipeline = f"{load.pipeline} {load.command} ; {side.barrier}", 1
        counted_share = load.pipeline / (load.pipeline + 1)

    cpu_before_s = side.cpu_seconds()
    result = _generate(sandbox, side, load, command, "-c", load.clients, "-P", pipeline,
                       "--duration", seconds, extra_s=seconds)
    cpu_s = side.settle() - cpu_before_s

    rate = float(result["rps"]) * counted_share
    if not rate > 0:
        raise BenchError(f"{side.name} answered no {load.command} in {seconds} s")
    return Sample(rate, float(result["p99_latency_ms"]), cpu_s * 1e6 / (rate * seconds))


def _generate(sandbox: Sandbox, side: Side, load: Load, command: str, *flags: object,
              extra_s: int = 0) -> dict[str, str]:
    """The generator's result by column. It fails at the first error reply."""
    output = sandbox.run_client(
        [programs.peer("valkey-benchmark"), "-h", "127.0.0.1", "-p", side.front.port, "--csv",
         "-r", load.keys, "-d", load.value_bytes, *flags, "--", *command.split()], extra_s=extra_s)
    # Warnings, such as that a proxy has no CONFIG, are the lines without quotes.
    rows = list(csv.DictReader(line for line in output.splitlines() if line.startswith('"')))
    if not rows:
        raise BenchError(f"valkey-benchmark gave no result for {side.name}: {output.strip()}")
    return rows[-1]
