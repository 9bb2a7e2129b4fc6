"""Prints the conditions of a run, and its tables a row at a time."""

import os
import platform
import re
import subprocess
import textwrap
from collections.abc import Sequence
from pathlib import Path

import programs
from load import Load
from suite import Settings

_TEXT_WIDTH = 100
_MIN_CELL_WIDTH = 9


def print_conditions(settings: Settings, with_twemproxy: bool, with_kvrocks: bool) -> None:
    """Asking for the versions also installs the peers, before anything is timed."""
    measured = {"Ridge": settings.ridge,
                "Valkey and valkey-benchmark": programs.peer("valkey-server"),
                "Redis": programs.peer("redis-server")}
    if with_twemproxy:
        measured["twemproxy"] = programs.twemproxy()
    if with_kvrocks:
        measured["Kvrocks"] = programs.peer("kvrocks")
    versions = ", ".join(f"{name} {programs.version(path)}" for name, path in measured.items())
    print(f"- Machine: {_machine()}")
    print(f"- Versions: {versions}")
    print(f"- Load: {Load.clients} clients, pipelines of {Load.pipeline} and {Load.keys:,} keys, "
          "unless a case says otherwise")
    print(f"- Figures: medians of {settings.rounds} x {settings.seconds} s; CPU is per request, "
          "over all of a side's servers")


class Table:
    def __init__(self, columns: Sequence[str], cases: Sequence[str], markdown: bool) -> None:
        self._columns = columns
        self._markdown = markdown
        self._case_width = max(map(len, ["case", *cases]))
        self._widths = [max(len(column), _MIN_CELL_WIDTH) for column in columns]

    def print_head(self, title: str, description: str) -> None:
        print(f"\n{'###' if self._markdown else '=='} {title}\n")
        print(textwrap.fill(description, _TEXT_WIDTH), end="\n\n")
        self.print_row("case", self._columns)
        end = ":" if self._markdown else "-"
        self.print_row("-" * self._case_width, [end.rjust(width, "-") for width in self._widths])

    def print_row(self, case: str, cells: Sequence[str]) -> None:
        padded = [case.ljust(self._case_width), *map(str.rjust, cells, self._widths)]
        print(f"| {' | '.join(padded)} |" if self._markdown else "  ".join(padded), flush=True)


def _machine() -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    memory_gib = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    programs.BUILD.mkdir(exist_ok=True)
    file_system = subprocess.check_output(["df", "--output=fstype", programs.BUILD], text=True)
    return (f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} cores, "
            f"{memory_gib:.0f} GiB, {file_system.split()[-1]}, Linux {platform.release()}")
