"""Runs the release build of oplearn as a whole process."""

import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


@dataclass
class Run:
    seconds: float
    megabytes: float
    printed: str


def oplearn(line: str, folder: Path) -> Run:
    """GNU time gives the peak memory: a child of this process would inherit Python's."""
    command = ["time", "--format=%M", str(ROOT / "target/release/oplearn"), *line.split()]
    start = time.perf_counter()
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    seconds = time.perf_counter() - start
    if done.returncode:
        raise RuntimeError(done.stderr)
    return Run(seconds, int(done.stderr.split()[-1]) * 1024 / 1e6, done.stdout)


def median(line: str, folder: Path, repeats: int) -> Run:
    return sorted((oplearn(line, folder) for _ in range(repeats)), key=lambda run: run.seconds)[repeats // 2]


def table(*header: str) -> None:
    """Starts a table in Markdown."""
    print()
    row(*header)
    row(":--", *["--:"] * (len(header) - 1))


def row(*cells: str | float) -> None:
    print("|", " | ".join(cell if isinstance(cell, str) else f"{float(f'{cell:.3g}'):g}" for cell in cells), "|")
