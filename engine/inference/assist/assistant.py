"""The server's side of the inference process, which keeps torch out of the server."""

import multiprocessing
import os
import signal
import threading
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from db.errors import UserError
from db.workspace import Workspace
from engine.inference.recognition.recogniser import Detection
from engine.ml.masks.rle import Rle
from engine.ml.segmenters.contract import Prompt
from engine.platform.jobs.processes import SHARE_THE_PROCESSOR
from engine.platform.logs import log_to_workspace


@dataclass(frozen=True)
class Attention:
    """What a user is about to need, the soonest first."""

    dataset_id: int
    images: tuple[int, ...] = ()  # to get label suggestions
    pictures: tuple[str, ...] = ()  # to be prepared for clicks
    compare_all: bool = False


@dataclass(frozen=True)
class AssistantStatus:
    prepared: list[str]
    activity: str | None  # a download or a start-up that is under way
    problems: list[str]


@dataclass(frozen=True)
class Similar:
    image_ids: list[int]  # the image itself, and then the most alike
    compared: float  # the share of the dataset, which grows for as long as it is asked for
    activity: str | None
    problem: str | None


class Assistant:
    """Starts the process when it is first needed, and again if it has died."""

    def __init__(self, workspace: Workspace) -> None:
        self._root = workspace.root
        self._pool: ProcessPoolExecutor | None = None
        self._starting = threading.Lock()

    def attend(self, attention: Attention) -> AssistantStatus:
        answer: AssistantStatus = self._ask("attend", attention)
        return answer

    def outline(self, picture_digest: str, prompt: Prompt) -> Rle | None:
        answer: Rle | None = self._ask("outline", picture_digest, prompt)
        return answer

    def similar(self, dataset_id: int, image_id: int) -> Similar:
        answer: Similar = self._ask("similar", dataset_id, image_id)
        return answer

    def recognise(self, run_id: int, data: bytes) -> list[Detection]:
        answer: list[Detection] = self._ask("recognise", run_id, data)
        return answer

    def heat_picture(self, run_id: int, data: bytes, label: int) -> bytes:
        answer: bytes = self._ask("heat_picture", run_id, data, label)
        return answer

    def export_model(self, run_id: int) -> bytes:
        answer: bytes = self._ask("export_model", run_id)
        return answer

    def forget(self) -> None:
        """Drop every photo that is held in memory, as after an erasure."""
        self.close()

    def close(self) -> None:
        """End the process, and with it whatever it held in memory."""
        with self._starting:
            if self._pool:
                # A tidy exit would wait for every request, and for the network in mid-step.
                for process in multiprocessing.active_children():
                    process.kill()
                self._pool.shutdown()
            self._pool = None

    def _ask(self, method: str, *arguments: object) -> Any:
        try:
            with self._starting:
                pool = self._pool = self._pool or ProcessPoolExecutor(
                    1, multiprocessing.get_context("spawn"), _set_up
                )
                answer = pool.submit(_answer, self._root, method, *arguments)
            return answer.result()
        except BrokenProcessPool as error:
            with self._starting:
                self._pool = None if self._pool is pool else self._pool
            raise UserError(
                "The part of Wardlens that suggests masks and labels stopped: try again."
            ) from error


def _set_up() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.environ.update(SHARE_THE_PROCESSOR | os.environ)
    parent = multiprocessing.parent_process()
    assert parent is not None

    def exit_with_parent() -> None:
        parent.join()
        os._exit(1)

    threading.Thread(target=exit_with_parent, daemon=True).start()


@cache
def _resident(root: Path) -> Any:
    workspace = Workspace(root)
    log_to_workspace(workspace)
    return resolve_name("engine.inference.assist.resident:Resident")(workspace)


def _answer(root: Path, method: str, *arguments: object) -> Any:
    return getattr(_resident(root), method)(*arguments)
