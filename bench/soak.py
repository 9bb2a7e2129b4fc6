"""The soak suite: whether writes stay steady while the data outgrows memory."""

import time
from collections.abc import Iterator, Sequence
from statistics import median

import sides
from load import INCR_COUNTER, NUMBER, VALUE, Load, Run
from sandbox import Sandbox
from server import Server
from sides import Side
from suite import AddRow, Settings

_DEFAULT_KEYS = 50_000_000
_WRITES = f"SET string:{NUMBER} {VALUE} ; {INCR_COUNTER}"
# The load runs this long before the first reading and after the last.
_MARGIN_S = 1
_INTERVAL_S = 1


class SoakSuite:
    description = (
        "One long run on a node with `--memory 256mb` that starts empty: SETs of 100 bytes and "
        "INCRs in turn, on random keys. Throughput is read every second from `INFO`. The server "
        "is pinned to one core and the load to another.")
    columns = ("key range", "seconds", "median req/s", "worst req/s", "of median", "at second",
               *sides.PEAK_COLUMNS)

    def case_names(self) -> list[str]:
        return ["SET and INCR"]

    def measure(self, names: Sequence[str], settings: Settings, add_row: AddRow) -> None:
        keys = settings.keys or _DEFAULT_KEYS
        with Sandbox(pinned=True) as sandbox:
            side = sides.ridge_node(sandbox, settings.ridge, sides.SMALL_MEMORY)
            load = Load(_WRITES, keys, pipeline=Load.pipeline // 2)
            rates = list(rates_under(sandbox, side, load, settings.soak_seconds))
            usual, worst = median(rates), min(rates)
            add_row(names[0], [f"{2 * keys:,}", str(len(rates)), f"{usual:,.0f}", f"{worst:,.0f}",
                               f"{worst / usual:.0%}", str(_MARGIN_S + rates.index(worst)),
                               *side.peak_cells()])


def rates_under(sandbox: Sandbox, side: Side, load: Load, seconds: int) -> Iterator[float]:
    """Commands a second. A late answer stretches its interval; none is shorter than a second."""
    run = Run(sandbox, side, load, seconds + 2 * _MARGIN_S)
    time.sleep(_MARGIN_S)
    at, count = _reading(side.front)
    end = at + seconds
    while at < end - _INTERVAL_S / 2:
        run.generator.require_running()
        time.sleep(_INTERVAL_S)
        earlier_at, earlier_count = at, count
        at, count = _reading(side.front)
        yield (count - earlier_count) / (at - earlier_at)
    run.finish()


def _reading(server: Server) -> tuple[float, int]:
    info = server.ask("INFO stats")
    if not (rest := info.partition("total_commands_processed:")[2]):
        raise server.process.failure(f"answers INFO with {info[:200]}")
    return time.monotonic(), int(rest.split()[0])
