"""The queue suite: whether a list that is pushed and popped for long slows down or grows."""

from collections.abc import Sequence
from statistics import mean

import disk
import sides
from load import VALUE, Load, fill
from sandbox import Sandbox
from soak import rates_under
from suite import AddRow, Settings

_PUSH = f"LPUSH queue {VALUE}"
_LOAD = Load(f"{_PUSH} ; RPOP queue", keys=100_000, pipeline=Load.pipeline // 2,
             fill=_PUSH, size="LLEN queue")
# How far through the run each part lies.
_TENTHS = {"first tenth": 0, "middle tenth": 0.5, "last tenth": 1}


class QueueSuite:
    description = (
        f"One long run of LPUSH and RPOP on a list with a backlog of {_LOAD.keys:,} elements of "
        f"{_LOAD.value_bytes} bytes. Throughput and the sizes of `shards/` and `log/` are read "
        "every second; a size is the largest in its part of the run. The server is pinned to one "
        "core and the load to another.")
    columns = ("seconds", "mean req/s", "worst req/s", "shards MiB", "log MiB", "RSS MiB")

    def case_names(self) -> list[str]:
        return list(_TENTHS)

    def measure(self, names: Sequence[str], settings: Settings, add_row: AddRow) -> None:
        with Sandbox(pinned=True) as sandbox:
            side = sides.ridge_node(sandbox, settings.ridge)
            fill(sandbox, side, _LOAD)
            readings = [(rate, *disk.shards_and_log(side), side.front.process.resident_bytes())
                        for rate in rates_under(sandbox, side, _LOAD, settings.soak_seconds)]
        length = max(1, round(len(readings) / 10))
        for name in names:
            first = int((len(readings) - length) * _TENTHS[name])
            rates, *sizes = zip(*readings[first:first + length])
            add_row(name, [f"{first}-{first + length}", f"{mean(rates):,.0f}", f"{min(rates):,.0f}",
                           *(f"{max(each) / 2**20:,.1f}" for each in sizes)])
