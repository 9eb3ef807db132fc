import os
import subprocess
import sys

import pytest

from engine.operations.jobs.idle_search import idle_child
from engine.platform.jobs.priority import LOWEST
from engine.platform.jobs.processes import Child, Crashed

PRIORITIES = """
import os, threading, time
import cv2, numpy
from engine.platform.jobs.priority import LOWEST, lower_compute_threads

def priority(thread):
    return os.getpriority(os.PRIO_PROCESS, int(thread))

lower_compute_threads()
cv2.setNumThreads(2)
cv2.GaussianBlur(numpy.zeros((2000, 2000), "uint8"), (9, 9), 0)
while LOWEST not in map(priority, os.listdir("/proc/self/task")):
    time.sleep(0.1)
print({priority(thread.native_id) for thread in threading.enumerate()})
"""


@pytest.fixture
def child():
    started = Child("test")
    yield started
    started.stop()


def test_a_child_answers_raises_and_says_how_it_crashed(child):
    assert child.call(divmod, 7, 2) == (3, 1)
    with pytest.raises(ZeroDivisionError):
        child.call(divmod, 7, 0)
    with pytest.raises(Crashed, match="3"):
        child.call(os._exit, 3)


def test_a_child_keeps_its_pipes_off_the_standard_streams(child):
    """On Windows, numpy cannot be imported while a thread waits on standard input."""
    assert os.path.samestat(child.call(os.fstat, 0), os.stat(os.devnull))  # noqa: PTH116
    assert child.call(os.write, 1, b"a library's chatter") == 19


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux gives each thread a priority.")
def test_a_job_lowers_its_compute_threads_and_none_that_can_write():
    if os.nice(0) == LOWEST:
        pytest.skip("The tests themselves run at the lowest priority.")
    command = [sys.executable, "-c", PRIORITIES]
    assert subprocess.check_output(command, text=True, timeout=120) == f"{{{os.nice(0)}}}\n"


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux has this policy.")
def test_an_idle_child_runs_only_on_an_idle_core():
    asking = "import os; os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))"
    if subprocess.run([sys.executable, "-c", asking], capture_output=True).returncode:
        pytest.skip("This sandbox forbids the policy.")
    with idle_child("test") as child:
        assert child.call(os.nice, 0) == LOWEST
        assert child.call(os.sched_getscheduler, 0) == os.SCHED_IDLE
