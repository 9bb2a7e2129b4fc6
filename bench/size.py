"""The size suite: what a counter costs in memory and on disk."""

import time
from collections.abc import Callable, Sequence
from functools import partial

import disk
import sides
from dataset import Dataset, Kind
from load import COUNTER, fill_counters
from sandbox import Sandbox
from sides import Side
from suite import AddRow, Settings

_DEFAULT_KEYS = 10_000_000
_AMPLE_BYTES_PER_KEY = 400


def _resident_growth(sandbox: Sandbox, side: Side, keys: int) -> int:
    side.settle()
    before = side.front.process.resident_bytes()
    fill_counters(sandbox, side, keys)
    side.rest(time.monotonic())
    return side.front.process.resident_bytes() - before


def _valkey_memory(sandbox: Sandbox, keys: int) -> int:
    return _resident_growth(sandbox, sides.valkey(sandbox), keys)


def _kvrocks_disk(flags: Sequence[object], sandbox: Sandbox, keys: int) -> int:
    side = sides.kvrocks(sandbox, *flags)
    Dataset(sandbox, [Kind(COUNTER, lambda: b"1")], keys).fill(side)
    if (reply := side.front.ask("COMPACT")) != "+OK":
        raise side.front.process.failure(f"answers COMPACT with {reply}")
    side.front.wait_until("INFO rocksdb", lambda info: "is_compacting:no" in info)
    side.front.process.shut_down()
    return disk.bytes_of(side.front.folder().rglob("*.sst"))


_MEMORY_CASE = "memory, beside Valkey"
_PEER_BYTES: dict[str, Callable[[Sandbox, int], int]] = {
    _MEMORY_CASE: _valkey_memory,
    "disk, beside Kvrocks": partial(_kvrocks_disk, ()),
    "disk, beside Kvrocks with LZ4 on every level": partial(
        _kvrocks_disk, ("--rocksdb.compression_start_level", 0)),
}


class SizeSuite:
    description = (
        "Bytes for each counter, which has a 20-byte key and the value 1; a ratio above 1 means "
        "that Ridge is smaller. Memory is the growth of RSS, with room for every key. Disk is "
        "Ridge's `shards/` once it has cut and merged by itself, and Kvrocks' table files after "
        "`COMPACT`; by default, Kvrocks does not compress its first two levels. Ridge's `log/` "
        "is bounded, and is shown apart. Each figure is taken once. The servers are pinned to one "
        "core.")
    columns = ("keys", "Ridge B", "peer B", "ratio", "Ridge log MiB")

    def case_names(self) -> list[str]:
        return list(_PEER_BYTES)

    def measure(self, names: Sequence[str], settings: Settings, add_row: AddRow) -> None:
        keys = settings.keys or _DEFAULT_KEYS
        with Sandbox(pinned=True) as sandbox:
            ample_mib = 1024 + keys * _AMPLE_BYTES_PER_KEY // 2**20
            side = sides.ridge_node(sandbox, settings.ridge, ("--memory", f"{ample_mib}mb"))
            memory = _resident_growth(sandbox, side, keys)
            disk.wait_for_merges(side)
            shards, log = disk.shards_and_log(side)
        for name in names:
            with Sandbox(pinned=True) as sandbox:
                theirs = _PEER_BYTES[name](sandbox, keys)
            ours, apart = (memory, "") if name == _MEMORY_CASE else (shards, f"{log / 2**20:,.0f}")
            add_row(name, [f"{keys:,}", f"{ours / keys:.1f}", f"{theirs / keys:.1f}",
                           f"{theirs / ours:.2f}x", apart])
