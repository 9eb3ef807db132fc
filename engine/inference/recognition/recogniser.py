"""A finished run's final model, applied to new images."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import scipy

from db.words import Kind, Layout, Role, Verdict
from db.workspace import Workspace
from engine.analysis.results.predictions import load_examples
from engine.basics.progress import Progress
from engine.datasets.curation.classes import current_classes
from engine.datasets.curation.snapshots import Example
from engine.datasets.decoding.pixels import clean
from engine.datasets.decoding.tone import in_eight_bits
from engine.datasets.pictures.views import preview
from engine.inference.recognition.checklists import Checklist
from engine.inference.recognition.exemplars import ExemplarSource
from engine.inference.recognition.heat import glowing, heat_map
from engine.inference.recognition.ticking import Ticked, tick
from engine.ml.arrays import Pixels
from engine.ml.masks.geometry import is_cut_off, touching
from engine.ml.masks.rle import Box
from engine.ml.segmenters.contract import DOUBTFUL_BELOW, Proposal, Segmenter
from engine.training.features import FeatureStore
from engine.training.model_files import method_of, read_model
from engine.training.records import RunInfo, require_model
from engine.training.verdicts import at_threshold, verdicts_of

NEAREST = 3
UNKNOWN = {
    Kind.EQUIPMENT: "It is unlike every teaching photo. It may be wrapped, on its side, or new.",
    Kind.RADIOGRAPH: "It is unlike the teaching films, so the model's answer means little.",
}


@dataclass(frozen=True)
class Detection:
    box: Box
    proposal: Proposal | None  # a film has none
    label: int  # a place in the run's classes. For an unknown item, only the nearest
    scores: list[float]
    reliability: float
    verdict: Verdict
    reason: str | None  # why it is not confident
    nearest: list[Example]


def with_present_names(workspace: Workspace, run: RunInfo) -> RunInfo:
    """Name a run's classes as the dataset does now. Only classes merged since share a name."""
    names = {key: row.name for key, row in current_classes(workspace, run.dataset.id).items()}
    for key, name in zip(run.class_ids, run.classes, strict=True):
        names.setdefault(key, f"{name} (deleted)" if name in names.values() else name)
    return replace(run, classes=[names[key] for key in run.class_ids])


def tick_off(run: RunInfo, checklist: Checklist, detections: Sequence[Detection]) -> Ticked:
    """Hold a photo's objects against a list. The run must have its present names."""
    seen = [(run.classes[each.label], each.verdict) for each in detections]
    return tick(checklist.items, seen, run.classes)


def decode(data: bytes) -> Pixels:
    """Decode an image file as an import would."""
    return np.asarray(in_eight_bits(clean(data, lossless=False).image).convert("RGB"))


class Recogniser:
    def __init__(
        self,
        store: FeatureStore,
        run: RunInfo,
        segmenter: Callable[[], Segmenter],
        progress: Progress,
    ) -> None:
        """`segmenter` is called for equipment only."""
        require_model(run)
        self.run, workspace = run, store.workspace
        examples = load_examples(workspace, run)
        self._taught = [e for e in examples if e.role is Role.TEACH and e.picture_digest]
        self._saved = read_model(workspace, run.id)
        self.classifier = method_of(run).load(store, self._saved, self._taught, progress)
        self._segmenter = segmenter() if run.dataset.kind is Kind.EQUIPMENT else None
        self._exemplar_source = (
            ExemplarSource(workspace, run.dataset.id, self._segmenter) if self._segmenter else None
        )

    def recognise(self, pixels: Pixels) -> list[Detection]:
        """Classify every item on a photo, from left to right, or a film as a whole."""
        if self._segmenter is None or not (exemplar_source := self._exemplar_source):
            return self.predict(pixels, [None])
        scene = self._segmenter.prepare(pixels)
        found = self._segmenter.find(
            scene, single=False, exemplars=lambda: exemplar_source.exemplars(Layout.TABLE)
        )
        found.sort(key=lambda proposal: proposal.mask.box)
        return self.predict(pixels, found) if found else []

    def predict(self, pixels: Pixels, found: Sequence[Proposal | None]) -> list[Detection]:
        masks = [proposal.mask if proposal else None for proposal in found]
        predictions, places = self.classifier.predict(pixels, masks)
        predictions = at_threshold(predictions, self._saved)
        known = self.classifier.known.reshape(len(self._taught), places.shape[1])
        nearest = np.argsort(scipy.spatial.distance.cdist(places, known), axis=1)[:, :NEAREST]
        crowded = touching([mask for mask in masks if mask])
        verdicts = verdicts_of(predictions, self.run.thresholds)
        whole = Box(0, 0, pixels.shape[1], pixels.shape[0])
        detections = []
        for row, (proposal, verdict) in enumerate(zip(found, verdicts, strict=True)):
            doubt = _doubt(proposal, row in crowded) if proposal else None
            label, reliability = (
                int(predictions.predicted[row]),
                float(predictions.reliability[row]),
            )
            detections.append(
                Detection(
                    box=proposal.mask.box if proposal else whole,
                    proposal=proposal,
                    label=label,
                    scores=predictions.scores[row].tolist(),
                    reliability=reliability,
                    verdict=Verdict.CHECK if doubt else verdict,
                    reason=doubt or self._reason(verdict, label, reliability),
                    nearest=[self._taught[place] for place in nearest[row]],
                )
            )
        return detections

    def heat_picture(self, pixels: Pixels, label: int) -> bytes:
        """A JPEG of a film, glowing where the model found its reasons for this class."""
        return preview(glowing(pixels, heat_map(self.classifier, pixels, label)))

    def _reason(self, verdict: Verdict, label: int, reliability: float) -> str | None:
        if self.run.thresholds is None:
            return "This model vouches for no answer."
        reason = UNKNOWN[self.run.dataset.kind] if verdict is Verdict.UNKNOWN else None
        if self.run.findings or verdict is not Verdict.CHECK:
            return " ".join(filter(None, [reason, *self.run.findings])) or None
        if (needed := self.run.thresholds.reliability[label]) is None:
            return "This model has not been right often enough about that class to vouch for it."
        if reliability < needed:
            return "The model is not sure enough."
        return "It is less like the teaching images than a confident answer must be."


def _doubt(proposal: Proposal, crowded: bool) -> str | None:
    """Say why an outline is unfit to vouch for, however sure the model is of it."""
    if is_cut_off(proposal.mask):
        return "The photo's edge cuts it off."
    if crowded:
        return "It touches another item."
    return "Its outline is doubtful." if proposal.confidence < DOUBTFUL_BELOW else None
