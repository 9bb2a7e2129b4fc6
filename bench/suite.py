"""What the command line needs from a suite."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol


@dataclass(frozen=True)
class Settings:
    ridge: Path
    seconds: int
    rounds: int


class Suite(Protocol):
    @property
    def description(self) -> str:
        """What is compared, and under which conditions."""

    @property
    def columns(self) -> Sequence[str]:
        """The headings of the cells that `measure` returns."""

    def case_names(self) -> list[str]:
        """In the order in which they run."""

    def measure(self, name: str, settings: Settings) -> list[str]:
        """Runs one case on servers of its own, so that no case depends on another."""
