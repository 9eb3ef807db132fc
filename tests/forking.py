"""Processes that start at once, as forks of one that has imported Wardlens and done no more."""

import multiprocessing
import os
import sys
from pathlib import Path
from subprocess import CompletedProcess
from tempfile import TemporaryDirectory

from dashboard.cli.main import main

PATIENCE_SECONDS = 900
STREAMS = ("stdin", "stdout", "stderr")

PROCESSES = multiprocessing.get_context("forkserver" if sys.platform == "linux" else "spawn")
PROCESSES.set_forkserver_preload(
    [
        "pytest",
        "alembic.command",
        "dashboard.cli.main",
        "dashboard.server.app",
        "engine.api.workspace",
    ]
)


def exit_code_of(function, *arguments):
    """Call a function in a process of its own, with this one's environment."""
    process = PROCESSES.Process(target=_call, args=[dict(os.environ), function, *arguments])
    process.start()
    try:
        process.join(PATIENCE_SECONDS)
        return process.exitcode
    finally:
        process.kill()


def _call(environment, function, *arguments):
    os.environ.clear()
    os.environ.update(environment)
    function(*arguments)


def run_command(arguments, typed):
    with TemporaryDirectory() as folder:
        files = [Path(folder, name) for name in STREAMS]
        files[0].write_text(typed, encoding="utf-8")
        code = exit_code_of(_command, arguments, files)
        return CompletedProcess(arguments, code, *(f.read_text("utf-8") for f in files[1:]))


def _command(arguments, files):
    for number, (name, file) in enumerate(zip(STREAMS, files, strict=True)):
        setattr(sys, name, file.open("a" if number else "r", encoding="utf-8", buffering=1))
        os.dup2(getattr(sys, name).fileno(), number)  # for the processes that it starts
    sys.argv = ["wardlens", *arguments]
    main()
