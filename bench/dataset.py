"""Fills stores from a file of MSETs, which Kvrocks takes several times faster than SETs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import programs
from load import NUMBER
from sandbox import Sandbox
from sides import Side

_KEYS_PER_COMMAND = 1000


@dataclass(frozen=True)
class Kind:
    """Keys that differ in their number alone."""

    key: str  # Has `NUMBER` where the number goes, as the key of a `Load` does.
    value: Callable[[], bytes]  # Always of one length.


class Dataset:
    """`keys` keys of each kind, the same for every side that is filled."""

    def __init__(self, sandbox: Sandbox, kinds: Sequence[Kind], keys: int) -> None:
        self._sandbox = sandbox
        self._total_keys = len(kinds) * keys
        self._commands = sandbox.new_path("commands")
        for kind in kinds:
            _append_msets(self._commands, kind, keys)

    def fill(self, side: Side) -> None:
        self._sandbox.run_client(redis_cli(side, "--pipe"), stdin=self._commands)
        side.require_keys(self._total_keys)

    def remove(self) -> None:
        """Spares the disk from writing the file out during a timed run."""
        self._commands.unlink()


def redis_cli(side: Side, mode: str) -> list[object]:
    return [programs.peer("redis-cli"), "-h", "127.0.0.1", "-p", side.front.port, mode]


def _append_msets(commands: Path, kind: Kind, keys: int) -> None:
    key = kind.key.replace(NUMBER, "%012d").encode()
    pair = b"$%d\r\n%b\r\n$%d\r\n%%b\r\n" % (len(key % 0), key, len(kind.value()))
    with commands.open("ab") as file:
        for first in range(0, keys, _KEYS_PER_COMMAND):
            numbers = range(first, min(first + _KEYS_PER_COMMAND, keys))
            file.write(b"*%d\r\n$4\r\nMSET\r\n" % (1 + 2 * len(numbers)))
            file.write(b"".join([pair % (number, kind.value()) for number in numbers]))
