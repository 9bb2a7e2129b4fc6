"""One child process, together with whatever it forks."""

import contextlib
import os
import select
import signal
import subprocess
from collections.abc import Sequence
from pathlib import Path

from errors import BenchError

_TICKS_PER_SECOND = os.sysconf("SC_CLK_TCK")
_STOP_TIMEOUT_S = 5
_SHUTDOWN_TIMEOUT_S = 120
_LOG_LINES_SHOWN = 8


class Process:
    """Leads a process group of its own, so that a signal or a CPU count covers its children."""

    def __init__(self, argv: Sequence[object], log: Path, core: int | None, stdin: Path) -> None:
        self.name = Path(str(argv[0])).name
        self._log = log
        # The kernel ends the child even if the benchmark is killed with no chance to clean up.
        prefix = ["setpriv", "--pdeathsig", "TERM"]
        if core is not None:
            prefix += ["taskset", "--cpu-list", str(core)]
        with stdin.open("rb") as source, log.open("wb") as sink:
            self._child = subprocess.Popen([*prefix, *map(str, argv)], stdin=source, stdout=sink,
                                           stderr=sink, process_group=0)

    def output(self) -> str:
        return self._log.read_text(errors="replace")

    def failure(self, what: str) -> BenchError:
        """An error that quotes the log, which is about to be removed."""
        tail = self.output().splitlines()[-_LOG_LINES_SHOWN:]
        return BenchError("\n  ".join([f"{self.name} {what}", *tail]))

    def require_running(self) -> None:
        if self._child.poll() is not None:
            raise self.failure(f"ended with status {self._child.returncode}")

    def finish(self, timeout_s: float) -> None:
        """Waits for a successful exit."""
        # Popen.wait with a timeout polls every 50 ms, which is too coarse for a timed task.
        with open(os.pidfd_open(self._child.pid), "rb", buffering=0) as exit_event:
            if not select.select([exit_event], [], [], timeout_s)[0]:
                raise self.failure(f"did not end within {timeout_s:g} s")
        if (status := self._child.wait()) != 0:
            raise self.failure(f"ended with status {status}")

    def shut_down(self) -> None:
        """Requires a clean exit."""
        self._child.terminate()
        self.finish(_SHUTDOWN_TIMEOUT_S)

    def send(self, number: signal.Signals) -> None:
        self._child.send_signal(number)

    def kill(self) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self._child.pid, signal.SIGKILL)
        self._child.wait()

    def stop(self) -> None:
        """Asks first, so that a process that supervises others can take them along."""
        if self._child.returncode is not None:
            return  # Already reaped: its id may belong to a stranger by now.
        self._child.terminate()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._child.wait(_STOP_TIMEOUT_S)
        self.kill()

    def resident_bytes(self) -> int:
        return self._status_bytes("VmRSS")

    def peak_resident_bytes(self) -> int:
        return self._status_bytes("VmHWM")

    def _status_bytes(self, field: str) -> int:
        """Of this process alone."""
        self.require_running()
        status = Path(f"/proc/{self._child.pid}/status").read_text()
        return int(status.partition(f"{field}:")[2].split()[0]) * 1024

    def cpu_seconds(self) -> float:
        """User and system time of the group, with ended children such as an AOF rewrite."""
        ticks = 0
        for pid in filter(str.isdecimal, os.listdir("/proc")):
            with contextlib.suppress(OSError):
                # Counted from the state, which follows the name; proc(5) calls that field 3.
                fields = Path("/proc", pid, "stat").read_bytes().rpartition(b")")[2].split()
                group, times = fields[2], fields[11:15]
                if int(group) == self._child.pid:
                    ticks += sum(map(int, times))
        return ticks / _TICKS_PER_SECOND
