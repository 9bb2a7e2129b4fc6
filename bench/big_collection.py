"""The big-collection suite: single commands on a cold collection that is larger than memory."""

import os
import random
import shutil
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import disk
import sides
from load import NUMBER, OTHER_NUMBER, Load, fill
from sandbox import Sandbox
from sides import Side
from suite import AddRow, Settings

_DEFAULT_ELEMENTS = 10_000_000


@dataclass(frozen=True)
class _Collection:
    """Its commands. In the last three, `{0}` is the number of a random element."""

    fill: str
    size: str
    read: str
    rank: str
    push: str


_COLLECTIONS = {
    "hash": _Collection(f"HSET big field:{NUMBER} {OTHER_NUMBER}", "HLEN big",
                        "HGET big field:{0:012}", "HRANDFIELD big", "HSET big field:{0:012}+ new"),
    "list": _Collection(f"RPUSH big element:{NUMBER}", "LLEN big",
                        "LINDEX big 0", "LINDEX big {0}", "RPUSH big new"),
    "sorted set": _Collection(f"ZADD big {OTHER_NUMBER} member:{NUMBER}", "ZCARD big",
                              "ZSCORE big member:{0:012}", "ZRANK big member:{0:012}",
                              "ZADD big {0} member:{0:012}+"),
}


class BigCollectionSuite:
    description = (
        "A node with `--memory 256mb` is filled with one collection, in order and an element to a "
        "command. Each timed command is then the first to touch it after a restart, with the files "
        "out of the kernel's page cache; the time includes connecting. Cells are the median and "
        "the worst of the rounds. Reads are HGET, LINDEX 0 and ZSCORE; ranks are HRANDFIELD, "
        "LINDEX at random and ZRANK; pushes are HSET, RPUSH and ZADD of a new element. The peak is "
        "that of filling. Disk is `shards/`, once the node has cut and merged by itself. The "
        "server is pinned to one core.")
    columns = ("elements", "filled/s", *sides.PEAK_COLUMNS,
               *(f"{what} ms, worst" for what in ("read", "rank", "push", "DEL")),
               "disk MiB", "after DEL", "seconds later")

    def case_names(self) -> list[str]:
        return list(_COLLECTIONS)

    def measure(self, names: Sequence[str], settings: Settings, add_row: AddRow) -> None:
        for name in names:
            with Sandbox(pinned=True) as sandbox:
                add_row(name, _cells(sandbox, _COLLECTIONS[name], settings))


def _cells(sandbox: Sandbox, collection: _Collection, settings: Settings) -> list[str]:
    elements = settings.keys or _DEFAULT_ELEMENTS
    side = sides.ridge_node(sandbox, settings.ridge, sides.SMALL_MEMORY)
    began = time.monotonic()
    fill(sandbox, side, Load(collection.read, elements, fill=collection.fill, size=collection.size))
    rate = elements / (time.monotonic() - began)
    disk_before = _disk_at_rest(side)
    cells = [f"{elements:,}", f"{rate:,.0f}", *side.peak_cells()]

    side.front.process.shut_down()
    filled = side.front.folder().rename(sandbox.new_path("filled"))
    numbers = random.Random(0)
    for command in (collection.read, collection.rank, collection.push, "DEL big"):
        times_ms = [_time_cold(side, filled, command.format(numbers.randrange(elements)))
                    for _ in range(settings.rounds)]
        cells.append(f"{median(times_ms):.1f}, {max(times_ms):.1f}")
    deleted = time.monotonic()
    return [*cells, disk_before, _disk_at_rest(side), f"{time.monotonic() - deleted:.0f}"]


def _disk_at_rest(side: Side) -> str:
    side.rest(time.monotonic())
    disk.wait_for_merges(side)
    return f"{disk.shards_and_log(side)[0] / 2**20:,.1f}"


def _time_cold(side: Side, filled: Path, command: str) -> float:
    """In ms, on a copy of `filled`: replaying an earlier write would warm the cache."""
    side.front.process.stop()
    shutil.rmtree(side.front.folder(), ignore_errors=True)
    shutil.copytree(filled, side.front.folder(), copy_function=_copy_uncached)
    side.time_restart(keys=1)
    side.settle()
    began = time.monotonic()
    reply = side.front.ask(command)
    elapsed_ms = (time.monotonic() - began) * 1e3
    if not reply or reply.startswith(("-", "$-1")):
        raise side.front.process.failure(f"answers {command} with {reply or 'nothing'}")
    return elapsed_ms


def _copy_uncached(source: str, target: str) -> None:
    if source.endswith(".sst"):
        os.link(source, target)  # Table files never change, so they can be shared.
    else:
        shutil.copyfile(source, target)
    with open(target, "rb") as file:
        os.fsync(file)
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
