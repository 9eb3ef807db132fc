"""Inside the inference process: networks that stay loaded, and work done ahead of the user.

Requests are answered on the main thread. One more thread prepares the photos that are coming up,
and keeps label suggestions fresh. It keeps its priority: clicks wait for it, and it writes.
"""

import logging
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import numpy as np
from sqlalchemy import select

from db.errors import UserError, describe_fault
from db.tables import Picture
from db.workspace import Workspace
from engine.basics.progress import silent
from engine.datasets.pictures.regions import Region
from engine.datasets.pictures.stored import load_pixels
from engine.inference.adapting import scores_of
from engine.inference.assist.label_suggester import LabelSuggester
from engine.inference.assist.similar_images import SimilarImages
from engine.inference.portable import export_model
from engine.inference.recognition.findings import FindingAnswer, FindingsRecogniser
from engine.inference.recognition.new_images import answer_each, decode
from engine.inference.recognition.recogniser import Detection, Recogniser
from engine.ml.arrays import Floats, Pixels
from engine.ml.masks.rle import Rle
from engine.ml.segmenters.contract import Prompt, Proposal, Scene, Segmenter
from engine.ml.segmenters.registry import DEFAULT_SEGMENTER, load_segmenter
from engine.training.features import FeatureStore
from engine.training.finder import FoundItem
from engine.training.outlines import Outliner
from engine.training.records import get_run

log = logging.getLogger(__name__)

Answer = TypeVar("Answer")

SCENES_KEPT = 16
FALLBACK_SEGMENTER = "opencv"
PATIENCE_SECONDS = 30  # with a click on a photo that is not prepared yet
ATTENTION_LASTS_SECONDS = 15  # an open editor renews it every few seconds
REST_SECONDS = 0.5
RETRY_AFTER_SECONDS = 60
ERASED = "This image has been erased."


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


class Resident:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._store = FeatureStore(workspace)
        self._suggester: LabelSuggester | None = None
        self._similar: SimilarImages | None = None
        self._segmenter: Segmenter | None = None
        self._loading = threading.Lock()
        self._recogniser: Recogniser | None = None
        self._findings: FindingsRecogniser | None = None
        self._scenes: OrderedDict[str, Scene | UserError] = OrderedDict()
        self._news = threading.Condition()  # guards the scenes and the attention
        self._attention, self._attended_at = Attention(0), float("-inf")
        self._urgent: str | None = None
        self._activity: str | None = None
        self._problems: dict[str, str] = {}
        self._retry_suggester_at = float("-inf")
        threading.Thread(target=self._work_ahead, daemon=True).start()

    def attend(self, attention: Attention) -> AssistantStatus:
        with self._news:
            self._attention, self._attended_at = attention, time.monotonic()
            self._news.notify_all()
            prepared = [digest for digest in attention.pictures if digest in self._scenes]
        return AssistantStatus(prepared, self._activity, list(self._problems.values()))

    def outline(self, picture_digest: str, prompt: Prompt) -> Rle | None:
        with self._news:
            self._urgent = picture_digest
            self._news.notify_all()
            arrived = self._news.wait_for(lambda: picture_digest in self._scenes, PATIENCE_SECONDS)
            self._urgent = None
            if not arrived:
                raise UserError(f"Click to select is not ready yet. {self._activity or ''}".strip())
            self._scenes.move_to_end(picture_digest)
            if isinstance(scene := self._scenes[picture_digest], UserError):
                del self._scenes[picture_digest]  # so that the next click tries again
                raise scene
        assert self._segmenter is not None
        proposal = self._segmenter.outline(scene, prompt)
        return proposal.mask if proposal else None

    def similar(self, dataset_id: int, image_id: int) -> Similar:
        ready = self.attend(Attention(dataset_id, images=(image_id,), compare_all=True))
        finder = self._similar
        if finder is None or finder.dataset_id != dataset_id:
            return Similar([], 0, ready.activity, None)
        return Similar(*finder.most_like(image_id), ready.activity, self._problems.get("likeness"))

    def recognise(self, run_id: int, data: bytes) -> list[Detection]:
        return self._recogniser_of(run_id).recognise(decode(data))

    def recognise_findings(self, run_id: int, data: bytes) -> list[FindingAnswer]:
        return self._findings_of(run_id).recognise(decode(data))

    def recognise_each(self, run_id: int, files: list[bytes]) -> list[list[Detection] | UserError]:
        return _answers(self._recogniser_of(run_id).recognise_each, files)

    def findings_of_each(
        self, run_id: int, files: list[bytes]
    ) -> list[list[FindingAnswer] | UserError]:
        return _answers(self._findings_of(run_id).recognise_each, files)

    def get_ready(self, run_id: int) -> None:
        """Load a model and its networks, by showing it a blank photo, before a real one comes."""
        if self._recogniser is None or self._recogniser.run.id != run_id:
            self._recogniser_of(run_id).recognise(np.zeros((64, 64, 3), np.uint8))

    def identify(self, run_id: int, file: str, mask: Rle) -> Detection:
        """Classify what a person has outlined on a stored picture."""
        pixels, outlined = load_pixels(self._workspace, file), FoundItem(Proposal(mask, 1))
        return self._recogniser_of(run_id).predict(pixels, [outlined])[0]

    def scores(self, run_id: int, regions: Sequence[Region]) -> Floats:
        return scores_of(self._store, run_id, regions)

    def recognise_stored(self, run_id: int, picture_digest: str) -> list[Detection]:
        return self._recogniser_of(run_id).recognise_stored(picture_digest)

    def outline_region(self, region: Region) -> Proposal | None:
        """Outline the item on a teaching photo. A run then finds that outline in the cache."""
        return Outliner(self._workspace).outline(region)

    def heat_picture(self, run_id: int, data: bytes, label: int) -> bytes:
        return self._recogniser_of(run_id).heat_picture(decode(data), label)

    def export_model(self, run_id: int) -> bytes:
        return export_model(self._workspace, get_run(self._workspace, run_id))

    def forget(self) -> None:
        """Drop all that came from a picture which has been erased or blacked out."""
        self._suggester = self._recogniser = self._findings = None
        with self._news:
            self._drop_erased_scenes()

    def _drop_erased_scenes(self) -> None:
        with self._workspace.db.read() as session:
            query = select(Picture.digest).where(Picture.digest.in_(list(self._scenes)))
            stored = set(session.scalars(query))
        for digest in self._scenes.keys() - stored:
            self._scenes[digest] = UserError(ERASED)

    def _recogniser_of(self, run_id: int) -> Recogniser:
        if self._recogniser is None or self._recogniser.run.id != run_id:
            run = get_run(self._workspace, run_id)
            self._recogniser = Recogniser(self._store, run, silent)
        return self._recogniser

    def _findings_of(self, run_id: int) -> FindingsRecogniser:
        if self._findings is None or self._findings.run.id != run_id:
            run = get_run(self._workspace, run_id)
            self._findings = FindingsRecogniser(self._store, run, silent)
        return self._findings

    def _work_ahead(self) -> None:
        while True:
            with self._news:
                attention = self._attention
                watched = time.monotonic() - self._attended_at < ATTENTION_LASTS_SECONDS
                wanted = [self._urgent, *(attention.pictures if watched else ())]
                missing = self._first_missing(wanted)
            if missing:
                self._prepare(missing)
            elif not (watched and self._compare(attention)):
                with self._news:
                    if self._first_missing([self._urgent]) is None:
                        self._news.wait(REST_SECONDS)

    def _first_missing(self, digests: Sequence[str | None]) -> str | None:
        return next((d for d in digests[: SCENES_KEPT // 2] if d and d not in self._scenes), None)

    def _prepare(self, digest: str) -> None:
        scene: Scene | UserError
        try:
            segmenter = self._loaded_segmenter()
            with self._workspace.db.read() as session:
                picture = session.get(Picture, digest)
            if picture is None:
                raise UserError(ERASED)
            scene = segmenter.prepare(load_pixels(self._workspace, picture.file))
        except Exception as error:
            scene = UserError(_reason(error))
        with self._news:
            self._activity = None
            self._scenes[digest] = scene
            self._drop_erased_scenes()  # this one may have been erased meanwhile
            if len(self._scenes) > SCENES_KEPT:
                self._scenes.popitem(last=False)
            self._news.notify_all()

    def _loaded_segmenter(self) -> Segmenter:
        with self._loading:
            self._segmenter = self._segmenter or self._load_segmenter()
            self._activity = None
            return self._segmenter

    def _load_segmenter(self) -> Segmenter:
        folder = self._workspace.models_folder
        self._report("Getting click to select ready", 0)
        try:
            return load_segmenter(DEFAULT_SEGMENTER, folder, self._report)
        except UserError as error:
            self._problems["segmenter"] = (
                f"Clicks use a rougher method until Wardlens starts again. {error}"
            )
            return load_segmenter(FALLBACK_SEGMENTER, folder, self._report)

    def _compare(self, attention: Attention) -> bool:
        if time.monotonic() < self._retry_suggester_at:
            return False
        of_dataset = self._workspace, attention.dataset_id, self._store
        if not (
            self._suggester and self._similar and self._similar.dataset_id == attention.dataset_id
        ):
            self._suggester, self._similar = LabelSuggester(*of_dataset), SimilarImages(*of_dataset)
        try:
            busy = attention.compare_all and self._similar.step(self._report)
            busy = busy or self._suggester.step(attention.images, self._report)
            self._problems.pop("likeness", None)
            return busy
        except Exception as error:
            self._problems["likeness"] = f"Images cannot be compared. {_reason(error)}"
            self._retry_suggester_at = time.monotonic() + RETRY_AFTER_SECONDS
            return False
        finally:
            self._activity = None

    def _report(self, stage: str, done: float) -> None:
        self._activity = f"{stage}: {done:.0%}" if done else stage


def _answers(
    recognise: Callable[[Sequence[Pixels]], Iterable[Answer]], files: list[bytes]
) -> list[Answer | UserError]:
    outcomes = answer_each(recognise, [partial(bytes, data) for data in files])
    return [each if isinstance(each, UserError) else each[1] for each in outcomes]


def _reason(error: Exception) -> str:
    if isinstance(error, UserError):
        return str(error)
    log.error("The inference process met a fault", exc_info=error)
    return describe_fault(error)
