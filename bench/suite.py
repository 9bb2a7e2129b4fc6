"""What the command line needs from a suite."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

AddRow = Callable[[str, Sequence[str]], None]  # Takes a case's name and its cells.


@dataclass(frozen=True)
class Settings:
    ridge: Path
    seconds: int
    rounds: int
    keys: int | None  # Replaces the default of a suite that has one size for all its cases.
    soak_seconds: int


class Suite(Protocol):
    @property
    def description(self) -> str:
        """What is compared, and under which conditions."""

    @property
    def columns(self) -> Sequence[str]:
        """The headings of the cells that `measure` gives."""

    def case_names(self) -> list[str]:
        """In the order in which they run."""

    def measure(self, names: Sequence[str], settings: Settings, add_row: AddRow) -> None:
        """Runs these cases. Each has servers of its own, unless filling them takes long."""
