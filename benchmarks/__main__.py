"""`python -m benchmarks DATA [NAME...]`: all of them in turn, or those that are named."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

with TemporaryDirectory() as folder:
    data, *wanted = sys.argv[1:]
    workspaces = Path(folder)
    benchmarks: dict[str, list[str | Path]] = {
        "speed": [data, workspaces / "speed"],
        "predict": [data, workspaces / "predict"],
        "again": [data, workspaces / "again"],
        "imports": [data],
        "uploads": [data],
        "burned_in": [data],
        "scale": [],
        "copies": [data],
        "upkeep": [],
        "classes": [],
        "simulations": [],
        "editor": [data],
        "masks": [data],
        "equipment": [data, workspaces / "equipment"],
        "tables": [data, workspaces / "tables"],
        "inspections": [data, workspaces / "inspections"],
        "learning": [data, workspaces / "tables"],
        "first_kit": [data],
        "radiographs": [data, workspaces / "radiographs"],
        "hospitals": [data, workspaces / "hospitals"],
        "review": [data, workspaces / "review"],
        "findings": [data, workspaces / "findings"],
    }
    if unknown := set(wanted) - set(benchmarks):
        sys.exit(f"There is no benchmark {unknown.pop()}: there are {', '.join(benchmarks)}.")
    for name in wanted or benchmarks:
        print(f"\n# {name}", flush=True)
        command = [sys.executable, "-u", "-m", f"benchmarks.{name}", *benchmarks[name]]
        subprocess.run(command, check=True)
