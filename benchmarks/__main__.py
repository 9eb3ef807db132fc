"""`python -m benchmarks DATA`: all of them in turn."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

with TemporaryDirectory() as folder:
    data, workspaces = sys.argv[1], Path(folder)
    for name, *arguments in [
        ("speed", data, workspaces / "speed"),
        ("imports", data),
        ("scale",),
        ("editor", data),
        ("masks", data),
        ("equipment", data, workspaces / "equipment"),
        ("recognition", data, workspaces / "equipment"),
        ("radiographs", data, workspaces / "radiographs"),
        ("review", data, workspaces / "review"),
    ]:
        print(f"\n# {name}", flush=True)
        subprocess.run([sys.executable, "-u", "-m", f"benchmarks.{name}", *arguments], check=True)
