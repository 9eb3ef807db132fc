"""The server's side of the inference process, which keeps the networks out of the server."""

import threading
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path

from db.errors import UserError
from db.workspace import Workspace
from engine.datasets.pictures.regions import Region
from engine.inference.assist.resident import AssistantStatus, Attention, Resident, Similar
from engine.inference.recognition.findings import FindingAnswer
from engine.inference.recognition.recogniser import Detection
from engine.ml.arrays import Floats
from engine.ml.masks.rle import Rle
from engine.ml.segmenters.contract import Prompt, Proposal
from engine.platform.jobs.processes import Answer, Child, Crashed
from engine.platform.logs import log_to_workspace

__all__ = ["Assistant", "Attention"]


class Assistant:
    """The server's client of the inference process, which it starts whenever that is needed."""

    def __init__(self, workspace: Workspace) -> None:
        self._root = workspace.root
        self._child: Child | None = None
        self._starting = threading.Lock()

    def attend(self, attention: Attention) -> AssistantStatus:
        return self._ask(partial(Resident.attend, attention=attention))

    def outline(self, picture_digest: str, prompt: Prompt) -> Rle | None:
        return self._ask(partial(Resident.outline, picture_digest=picture_digest, prompt=prompt))

    def similar(self, dataset_id: int, image_id: int) -> Similar:
        return self._ask(partial(Resident.similar, dataset_id=dataset_id, image_id=image_id))

    def recognise(self, run_id: int, data: bytes) -> list[Detection]:
        return self._ask(partial(Resident.recognise, run_id=run_id, data=data))

    def recognise_findings(self, run_id: int, data: bytes) -> list[FindingAnswer]:
        return self._ask(partial(Resident.recognise_findings, run_id=run_id, data=data))

    def recognise_each(self, run_id: int, files: list[bytes]) -> list[list[Detection] | UserError]:
        return self._ask(partial(Resident.recognise_each, run_id=run_id, files=files))

    def findings_of_each(
        self, run_id: int, files: list[bytes]
    ) -> list[list[FindingAnswer] | UserError]:
        return self._ask(partial(Resident.findings_of_each, run_id=run_id, files=files))

    def get_ready(self, run_id: int) -> None:
        self._ask(partial(Resident.get_ready, run_id=run_id))

    def identify(self, run_id: int, picture_file: str, mask: Rle) -> Detection:
        return self._ask(partial(Resident.identify, run_id=run_id, file=picture_file, mask=mask))

    def scores(self, run_id: int, regions: Sequence[Region]) -> Floats:
        return self._ask(partial(Resident.scores, run_id=run_id, regions=regions))

    def recognise_stored(self, run_id: int, picture_digest: str) -> list[Detection]:
        request = partial(Resident.recognise_stored, run_id=run_id, picture_digest=picture_digest)
        return self._ask(request)

    def outline_region(self, region: Region) -> Proposal | None:
        return self._ask(partial(Resident.outline_region, region=region))

    def heat_picture(self, run_id: int, data: bytes, label: int) -> bytes:
        return self._ask(partial(Resident.heat_picture, run_id=run_id, data=data, label=label))

    def export_model(self, run_id: int) -> bytes:
        return self._ask(partial(Resident.export_model, run_id=run_id))

    def forget(self) -> None:
        """Drop erased photos from memory. Requests that are under way go on."""
        if child := self._child:
            child.begin(partial(_answer, self._root, Resident.forget))

    def close(self) -> None:
        """End the process. Requests that are waiting get an error."""
        if child := self._child:
            child.stop()

    def _ask(self, request: Callable[[Resident], Answer]) -> Answer:
        with self._starting:
            if self._child is None or self._child.process.poll() is not None:
                self._child = Child("inference")
            child = self._child
        try:
            return child.call(_answer, self._root, request)
        except Crashed as error:
            raise UserError(
                "The part of Wardlens that suggests masks and labels stopped: try again."
            ) from error


def _answer(root: Path, request: Callable[[Resident], Answer]) -> Answer:
    return request(_resident(root))


@cache
def _resident(root: Path) -> Resident:
    workspace = Workspace(root)
    log_to_workspace(workspace)
    return Resident(workspace)
