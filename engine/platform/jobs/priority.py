"""Lets people have the processor before a job, without starving anything that they wait for.

A thread that runs Python can hold the database's write lock, or the GIL that the lock's holder
needs, so it keeps its priority. The threads that libraries start to compute in hold neither,
and only those are lowered. That takes Linux, where each thread has a priority of its own.
"""

import os
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil

LOWEST = 19
LOOK_EVERY_SECONDS = 0.5


def run_only_when_idle() -> None:
    """Give this thread, and all that it starts, the lowest priority that there is."""
    psutil.Process().nice(getattr(psutil, "IDLE_PRIORITY_CLASS", LOWEST))
    if sys.platform == "linux":
        # It counts a core with a merely nice process as busy, and crowds others' threads together.
        with suppress(OSError):  # some sandboxes forbid this
            os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))


def lower_compute_threads() -> None:
    """From now on, give this process's compute threads the lowest priority."""
    if sys.platform == "linux":
        threading.Thread(target=_keep_lowering, daemon=True).start()


def _keep_lowering() -> None:
    own = Path("/proc/self")
    while True:
        threads = list((own / "task").iterdir())
        pythons = {thread.native_id for thread in threading.enumerate()}
        for thread in () if None in pythons else threads:  # None: one is only just starting
            with suppress(OSError):
                # Those with names of their own, such as a download's, may call back into Python.
                unnamed = (thread / "comm").read_text() == (own / "comm").read_text()
                if unnamed and int(thread.name) not in pythons:
                    os.setpriority(os.PRIO_PROCESS, int(thread.name), LOWEST)
        time.sleep(LOOK_EVERY_SECONDS)
