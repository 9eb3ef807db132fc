"""Runs the installed command, as a user would, and measures time and memory."""

import json
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil

WARDLENS = Path(sys.executable).with_name("wardlens")


def wardlens(workspace: Path, *arguments: object) -> tuple[Any, float]:
    """The command's JSON answer, and the seconds that it took."""
    command = [WARDLENS, "--workspace", workspace, *arguments]
    started = time.perf_counter()
    result = subprocess.run([*map(str, command), "--json"], capture_output=True, text=True)
    if result.returncode:
        sys.exit(result.stderr)
    return json.loads(result.stdout), time.perf_counter() - started


@contextmanager
def peak_megabytes() -> Iterator[list[float]]:
    """Its one item is the most memory that this process's descendants held together."""
    peak, done = [0.0], threading.Event()

    def watch() -> None:
        while not done.wait(0.2):
            with suppress(psutil.Error):
                held = sum(p.memory_info().rss for p in psutil.Process().children(recursive=True))
                peak[0] = max(peak[0], held / 2**20)

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield peak
    finally:
        done.set()


def timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started
