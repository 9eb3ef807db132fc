"""The process in which a lane's tasks run."""

import threading
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial

from db.words import JobKind, Lane
from db.workspace import Workspace
from engine.operations.jobs import tasks
from engine.platform.jobs.processes import Child

WATCH_EVERY_SECONDS = 0.25


class JobProcess:
    """A lane's process. It serves a single job, so a cancel or a memory kill ends no other."""

    def __init__(self, workspace: Workspace, lane: Lane) -> None:
        self._root, self._lane = workspace.root, lane
        self._child: Child | None = None
        self._job_id: int | None = None
        self._busy = threading.Lock()

    def get_ready(self, kind: JobKind) -> None:
        """Start the process ahead of a job, unless there is one."""
        if self._child is None:
            self._child = Child("job")
            self._child.begin(partial(tasks.get_ready, kind))

    def perform(self, job_id: int, model: int | None, is_wanted: Callable[[], bool]) -> list[int]:
        """Run a task, and kill it as soon as it is no longer wanted."""
        with self._busy, ThreadPoolExecutor(1) as caller:
            if self._child and self._job_id not in (None, job_id):
                self._child.stop()
            if self._child is None or self._child.process.poll() is not None:
                self._child = Child("job")
            self._job_id = job_id
            answer = caller.submit(self._child.call, tasks.perform, self._root, job_id, model)
            try:
                while not wait([answer], WATCH_EVERY_SECONDS).done and is_wanted():
                    pass
                return answer.result() if answer.done() else []
            finally:
                if not answer.done():
                    self._child.stop()

    def release(self, active: Collection[int]) -> None:
        """End the process once its job has ended. For training, get a new one ready."""
        if self._busy.acquire(blocking=False):
            try:
                if self._child and self._job_id and self._job_id not in active:
                    self._child.stop()
                    self._child = self._job_id = None
                    if self._lane is Lane.TRAINING:
                        self.get_ready(JobKind.TRAIN)
            finally:
                self._busy.release()
