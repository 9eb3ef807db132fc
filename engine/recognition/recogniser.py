"""A finished run's final model, applied to new images."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pkgutil import resolve_name

import numpy as np
from scipy.spatial.distance import cdist

from db.errors import UserError
from db.tables import Run
from db.words import Kind, Layout, Role, Verdict
from db.workspace import Workspace
from engine.arrays import Pixels
from engine.assist.lessons import Teacher
from engine.curation.snapshots import Example, thaw
from engine.intake.pixels import clean, in_eight_bits
from engine.masks.geometry import is_cut_off, touching
from engine.masks.rle import Box
from engine.progress import Progress
from engine.runs.contract import Method
from engine.runs.judging import verdicts_of
from engine.runs.model_files import read_model
from engine.runs.recipes import RECIPES
from engine.runs.records import RunInfo, require_results
from engine.segmenters.contract import DOUBTFUL_BELOW, Proposal, Segmenter

NEAREST = 3
REASONS = {
    Verdict.CHECK: "The model is not sure enough.",
    Verdict.UNKNOWN: "It is unlike every teaching photo. It may be wrapped, on its side, or new.",
}


@dataclass(frozen=True)
class Sighting:
    box: Box
    proposal: Proposal | None  # a film has none
    label: int  # a place in the run's classes. For an unknown item, only the nearest
    scores: list[float]
    reliability: float
    verdict: Verdict
    reason: str | None  # why it is not confident
    nearest: list[Example]


def decode(data: bytes) -> Pixels:
    """An image file as an import would store it."""
    return np.asarray(in_eight_bits(clean(data, lossless=False).image).convert("RGB"))


class Recogniser:
    def __init__(
        self,
        workspace: Workspace,
        run: RunInfo,
        segmenter: Callable[[], Segmenter],
        progress: Progress,
    ) -> None:
        """`segmenter` is called for equipment only."""
        require_results(run)
        self.run = run
        with workspace.db.read() as session:
            examples = thaw(session, session.get_one(Run, run.id).snapshot)
        self._taught = [e for e in examples if e.role is Role.TEACH and e.picture_digest]
        if not self._taught:
            raise UserError(
                "All the images that taught this model have been erased: train it again."
            )
        method: Method = resolve_name(RECIPES[run.dataset.kind][run.recipe].method)
        self.classifier = method.load(
            workspace, read_model(workspace, run.id), self._taught, progress
        )
        self._segmenter = segmenter() if run.dataset.kind is Kind.EQUIPMENT else None
        self._teacher = (
            Teacher(workspace, run.dataset.id, self._segmenter) if self._segmenter else None
        )

    def recognise(self, pixels: Pixels) -> list[Sighting]:
        """Every item on a photo, from left to right, or a film as a whole."""
        if self._segmenter is None or not (teacher := self._teacher):
            return self.judge(pixels, [None])
        scene = self._segmenter.prepare(pixels)
        found = self._segmenter.find(
            scene, single=False, lessons=lambda: teacher.lessons(Layout.TABLE)
        )
        return (
            self.judge(pixels, sorted(found, key=lambda proposal: proposal.mask.box))
            if found
            else []
        )

    def judge(self, pixels: Pixels, found: Sequence[Proposal | None]) -> list[Sighting]:
        masks = [proposal.mask if proposal else None for proposal in found]
        opinions, places = self.classifier.judge(pixels, masks)
        nearest = np.argsort(cdist(places, self.classifier.known), axis=1)[:, :NEAREST]
        crowded = touching([mask for mask in masks if mask])
        sightings = []
        for row, (proposal, verdict) in enumerate(
            zip(found, verdicts_of(opinions, self.run.thresholds), strict=True)
        ):
            doubt = _doubt(proposal, row in crowded) if proposal else None
            sightings.append(
                Sighting(
                    box=proposal.mask.box
                    if proposal
                    else Box(0, 0, pixels.shape[1], pixels.shape[0]),
                    proposal=proposal,
                    label=int(opinions.predicted[row]),
                    scores=opinions.scores[row].tolist(),
                    reliability=float(opinions.reliability[row]),
                    verdict=Verdict.CHECK if doubt else verdict,
                    reason=doubt or self._reason(verdict),
                    nearest=[self._taught[place] for place in nearest[row]],
                )
            )
        return sightings

    def _reason(self, verdict: Verdict) -> str | None:
        return REASONS.get(verdict) if self.run.thresholds else "This model vouches for no answer."


def _doubt(proposal: Proposal, crowded: bool) -> str | None:
    """What makes an outline unfit to vouch for, however sure the model is of it."""
    if is_cut_off(proposal.mask):
        return "The photo's edge cuts it off."
    if crowded:
        return "It touches another item."
    return "Its outline is doubtful." if proposal.confidence < DOUBTFUL_BELOW else None
