"""A scratch folder and the processes that use it. Neither outlives the `with` block."""

import contextlib
import itertools
import os
import shutil
import signal
import socket
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from errors import BenchError
from process import Process
from programs import BUILD

CLIENT_TIMEOUT_S = 600

_EXIT_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_NO_INPUT = Path(os.devnull)

# Below the ports that Linux gives to outgoing connections, and spaced because `ridge local` takes
# more than one.
_PORTS = range(20000, 30000, 20)
_next_port = itertools.islice(itertools.cycle(_PORTS), os.getpid() % len(_PORTS), None)


def exit_on_signals() -> None:
    """Turns a signal into an exception, which unwinds every sandbox."""
    for number in _EXIT_SIGNALS:
        signal.signal(number, lambda received, _: sys.exit(128 + received))


def free_port() -> int:
    for port in itertools.islice(_next_port, len(_PORTS)):
        with contextlib.suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise BenchError(f"no free port between {_PORTS.start} and {_PORTS.stop}")


class Sandbox:
    """With `pinned`, all servers share one core and clients get another."""

    def __init__(self, pinned: bool) -> None:
        cores = sorted(os.sched_getaffinity(0))
        if pinned and len(cores) < 2:
            raise BenchError("this suite needs two cores: one for the servers, one for the load")
        self._server_core = cores[0] if pinned else None
        self._client_core = cores[-1] if pinned else None
        self._processes: list[Process] = []
        self._serial = itertools.count()

    def __enter__(self) -> "Sandbox":
        # Not in /tmp, which is often held in memory, where a sync costs nothing.
        BUILD.mkdir(exist_ok=True)
        self._root = Path(tempfile.mkdtemp(prefix="bench-", dir=BUILD))
        return self

    def __exit__(self, *_: object) -> None:
        # A second Ctrl-C waits until everything is gone.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, _EXIT_SIGNALS)
        try:
            for process in reversed(self._processes):
                process.stop()
            shutil.rmtree(self._root)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def new_path(self, name: str) -> Path:
        return self._root / f"{next(self._serial)}-{name}"

    def new_folder(self, name: str) -> Path:
        folder = self.new_path(name)
        folder.mkdir()
        return folder

    def start_server(self, argv: Sequence[object]) -> Process:
        return self._start(argv, self._server_core, _NO_INPUT)

    def start_client(self, argv: Sequence[object], stdin: Path = _NO_INPUT) -> Process:
        return self._start(argv, self._client_core, stdin)

    def run_client(self, argv: Sequence[object], stdin: Path = _NO_INPUT) -> str:
        """Runs a program to its successful end and returns what it printed."""
        client = self.start_client(argv, stdin)
        client.finish(CLIENT_TIMEOUT_S)
        return client.output()

    def _start(self, argv: Sequence[object], core: int | None, stdin: Path) -> Process:
        self._processes.append(Process(argv, self.new_path("log"), core, stdin))
        return self._processes[-1]
