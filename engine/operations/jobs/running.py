"""How a worker runs one job: in a child process, which it watches."""

import shutil
import subprocess
import threading

from db.words import JobKind, JobState
from db.workspace import Workspace
from engine.platform.jobs import processes, queue
from engine.platform.jobs.queue import JobInfo

POLL_SECONDS = 0.25
STARTS_OF_A_CRASHING_JOB = 3
CHILD = "engine.operations.jobs.child"


class Runner:
    """After a run it keeps a process ready for the next, which saves seconds of loading."""

    def __init__(self, workspace: Workspace, worker: str, stopping: threading.Event) -> None:
        self._workspace, self._worker, self._stopping = workspace, worker, stopping
        self._spares: list[subprocess.Popen[bytes]] = []

    def run(self, job_id: int) -> None:
        workspace = self._workspace
        if job := queue.claim(workspace, job_id, self._worker):
            for _ in range(STARTS_OF_A_CRASHING_JOB):
                child = self._start(job)
                try:
                    crash = self._watch(job, child)
                finally:
                    processes.stop(child, patience=2)
                if crash is None:
                    break
            else:
                queue.fail(workspace, job, _crash_reason(crash))
            if self._stopping.is_set():
                queue.put_back(workspace, job)
        if not (ended := queue.get(workspace, job_id)).active:
            shutil.rmtree(queue.scratch_folder(workspace, ended.key), ignore_errors=True)
        if (ended.kind, ended.state) == (JobKind.TRAIN, JobState.DONE) and not self._spares:
            self._spares.append(processes.spawn(CHILD, workspace.root))

    def close(self) -> None:
        for spare in self._spares:
            processes.stop(spare, patience=0)

    def _start(self, job: JobInfo) -> subprocess.Popen[bytes]:
        if job.kind is JobKind.TRAIN and self._spares:
            processes.tell(spare := self._spares.pop(), job.id, job.attempt)
            return spare
        return processes.spawn(CHILD, self._workspace.root, job.id, job.attempt)

    def _watch(self, job: JobInfo, child: subprocess.Popen[bytes]) -> int | None:
        """Return when the child has ended, or should: with its code, if it left the job undone."""
        while not self._stopping.wait(POLL_SECONDS):
            code, latest = child.poll(), queue.get(self._workspace, job.id)
            if latest.state is not JobState.RUNNING or latest.attempt != job.attempt:
                break
            if code is not None:
                return code
        return None


def _crash_reason(code: int | None) -> str:
    if code == -9:  # the memory killer's signal
        return (
            "Its process was killed each time, most likely for lack of memory: close other "
            "programs, and start it again."
        )
    return f"Its process crashed each time (code {code}): see the workspace's logs folder."
