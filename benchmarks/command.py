"""Runs the installed command, as a user would."""

import json
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

WARDLENS = Path(sys.executable).with_name("wardlens")


def wardlens(workspace: Path, *arguments: object) -> tuple[Any, float]:
    """The command's JSON answer, and the seconds that it took."""
    command = [WARDLENS, "--workspace", workspace, *arguments]
    started = time.perf_counter()
    result = subprocess.run([*map(str, command), "--json"], capture_output=True, text=True)
    if result.returncode:
        sys.exit(result.stderr)
    return json.loads(result.stdout), time.perf_counter() - started
