"""Finds the programs that are measured, and builds or installs those that are missing."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from errors import BenchError

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"

_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "ridge-bench"
_CONDA_PACKAGES = {"valkey": "valkey-server=9.1", "redis": "redis-server=8.8",
                   "kvrocks": "kvrocks=2.14"}


def build_ridge() -> Path:
    _prepare(ROOT / "scripts/build")
    return BUILD / "release/ridge"


def peer(program: str) -> Path:
    """One of the peers' programs, such as valkey-server, redis-cli or kvrocks."""
    package = _CONDA_PACKAGES[program.partition("-")[0]]
    prefix = _CACHE / package.replace("=", "-")
    path = prefix / "bin" / program
    if not path.exists():
        if not shutil.which("micromamba"):
            raise BenchError(f"{package} is installed from conda-forge with micromamba, which is "
                             "not on PATH; install micromamba and run this again")
        print(f"Installing {package} into {prefix}", file=sys.stderr)
        _prepare("micromamba", "create", "--quiet", "--yes", "--prefix", prefix,
                 "-c", "conda-forge", package)
    return path


def twemproxy() -> Path:
    # Debian puts it in a folder that only root has on PATH.
    folders = os.pathsep.join([*os.get_exec_path(), "/usr/sbin"])
    if not shutil.which("nutcracker", path=folders):
        _prepare(ROOT / "scripts/install-packages", "bench")
    if found := shutil.which("nutcracker", path=folders):
        return Path(found)
    raise BenchError("the proxy suite needs twemproxy; put its program, nutcracker, on PATH")


def version(program: Path) -> str:
    answer = subprocess.run([str(program), "--version"], capture_output=True, text=True)
    if number := re.search(r"\d+\.\d+\.\d+", answer.stdout + answer.stderr):
        return number[0]
    raise BenchError(f"{program} --version names no version: {answer.stderr.strip()}")


def _prepare(*argv: str | Path) -> None:
    """Keeps standard output for the tables."""
    if subprocess.run(argv, stdout=sys.stderr).returncode != 0:
        raise BenchError(f"`{' '.join(map(str, argv))}` failed; its messages are above")
