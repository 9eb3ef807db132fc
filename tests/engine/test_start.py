"""Slow libraries are loaded by the work that needs them, and never by a process's start."""

import subprocess
import sys

SLOW = {
    *("torch", "timm", "transformers", "onnxruntime", "sklearn", "pandas", "matplotlib"),
    *("scipy.optimize", "scipy.spatial", "scipy.stats", "pydicom", "alembic", "dbos"),
}
OPENING = """
import sys
import dashboard.cli.main, wardlens
from db.words import JobKind
from engine.operations.jobs import tasks

wardlens.open(sys.argv[1])
tasks._starter(JobKind.IMPORT), tasks._starter(JobKind.TRAIN)
print(*sys.modules)
"""


def test_a_command_an_open_workspace_and_a_job_start_without_slow_libraries(workspace):
    loaded = subprocess.check_output([sys.executable, "-c", OPENING, workspace.root], text=True)
    assert SLOW.intersection(loaded.split()) == set()
