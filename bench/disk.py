"""What a server's files take on disk."""

import contextlib
import time
from collections.abc import Iterable
from pathlib import Path

from sides import Side

_UNCHANGED_S = 5


def bytes_of(files: Iterable[Path]) -> int:
    """Leaves out a file that its server removes meanwhile."""
    total = 0
    for file in files:
        with contextlib.suppress(FileNotFoundError):
            total += file.stat().st_blocks * 512
    return total


def shards_and_log(ridge: Side) -> tuple[int, int]:
    """The bytes in a node's two folders."""
    folder = ridge.front.folder()
    return bytes_of(folder.glob("shards/**/*")), bytes_of(folder.glob("log/**/*"))


def wait_for_merges(side: Side) -> None:
    """They are rate-limited, so an idle CPU does not show that they are over."""
    before, tables = None, set(side.front.folder().rglob("*.sst"))
    while tables != before:
        time.sleep(_UNCHANGED_S)
        side.settle()
        before, tables = tables, set(side.front.folder().rglob("*.sst"))
