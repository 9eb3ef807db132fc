"""A finished run's final model, applied to new images."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from db.words import Role, Verdict
from db.workspace import Workspace
from engine.analysis.results.objects import load_objects
from engine.analysis.results.predictions import load_examples
from engine.basics.progress import Progress
from engine.datasets.curation.classes import current_classes
from engine.datasets.curation.snapshots import Example
from engine.datasets.pictures.stored import picture_pixels
from engine.datasets.pictures.views import preview
from engine.inference.recognition.checklists import Checklist
from engine.inference.recognition.heat import glowing, heat_map
from engine.inference.recognition.ticking import Ticked, tick
from engine.ml.arrays import Floats, Pixels
from engine.ml.heads.nearest import nearest_rows
from engine.ml.heads.novelty import Novelty
from engine.ml.heads.predictions import Predictions
from engine.ml.masks.rle import Box
from engine.ml.segmenters.contract import Proposal
from engine.training.contract import Saved
from engine.training.features import FeatureStore
from engine.training.finder import Finder, FoundItem
from engine.training.kits import kit_of
from engine.training.methods.film_classifier import FilmClassifier
from engine.training.model_files import method_of, read_model
from engine.training.outlines import Outliner
from engine.training.records import RunInfo, require_model
from engine.training.verdicts import at_threshold, verdicts_of

NEAREST = 3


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
    departure: Floats | None = field(default=None, compare=False)  # of a film, to judge its group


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


def taught_examples(
    store: FeatureStore, run: RunInfo, saved: Saved, progress: Progress
) -> list[Example]:
    """List the run's teaching examples that are at hand, outlined as they were when it learned.

    A model of films needs them only to show the nearest, so a sample of very many does.
    """
    if not run.dataset.traits.has_masks:
        objects = load_objects(store.workspace, run)
        return list(objects.examples(objects.some_taught()))
    examples = load_examples(store.workspace, run)
    taught = [e for e in examples if e.role is Role.TEACH and e.picture_digest]
    return Outliner(store.workspace, progress).with_outlines(taught) if kit_of(saved) else taught


class Recogniser:
    """A final model. Without `nearest`, it loads no teaching examples, and names none."""

    def __init__(
        self, store: FeatureStore, run: RunInfo, progress: Progress, *, nearest: bool = True
    ) -> None:
        require_model(run)
        self.run, self._finder = run, Finder(store, progress)
        self._workspace = store.workspace
        self.saved = read_model(store.workspace, run.id)
        self._kit = kit_of(self.saved)
        self._taught = taught_examples(store, run, self.saved, progress) if nearest else []
        self.classifier = method_of(run).load(store, self.saved, self._taught, progress)

    def recognise(self, pixels: Pixels, digest: str | None = None) -> list[Detection]:
        """Classify every item on a photo, from left to right, or a film as a whole.

        The search of a stored photo, which has a `digest`, is kept for every later model.
        """
        if not self.run.dataset.traits.has_masks:
            return self.predict(pixels, [None])
        found = self._finder.find(pixels, self._kit, digest)
        return self.predict(pixels, found) if found else []

    def recognise_each(self, images: Sequence[Pixels]) -> Iterable[list[Detection]]:
        """Recognise several images. Films go through the network together."""
        if self.run.dataset.traits.has_masks:
            return map(self.recognise, images)
        return [[film] for film in self.classify_films(images, self.of_films.describe(images))]

    def recognise_stored(self, digest: str) -> list[Detection]:
        return self.recognise(picture_pixels(self._workspace, digest), digest)

    @property
    def of_films(self) -> FilmClassifier:
        """Its classifier, if it is a model of films."""
        assert isinstance(self.classifier, FilmClassifier)
        return self.classifier

    def classify_films(self, films: Sequence[Pixels], features: Floats) -> list[Detection]:
        """Answer for films that its classifier, or one with the same network, has described."""
        return self._detections(*self.of_films.classify(features), films, [None] * len(films))

    def predict(self, pixels: Pixels, found: Sequence[FoundItem | None]) -> list[Detection]:
        masks = [item.proposal.mask if item else None for item in found]
        predictions, places = self.classifier.predict(pixels, masks)
        return self._detections(predictions, places, [pixels] * len(found), found)

    def _detections(
        self,
        predictions: Predictions,
        places: Floats,
        images: Sequence[Pixels],
        found: Sequence[FoundItem | None],
    ) -> list[Detection]:
        """Make a detection of each row, which is an item on an image or the whole image."""
        predictions = at_threshold(predictions, self.saved)
        known = self.classifier.known.reshape(len(self._taught), places.shape[1])
        nearest = nearest_rows(places, known, NEAREST)
        novelty = self.saved.part("novelty")
        departures = Novelty(**novelty).departures(places) if novelty else None
        detections = []
        for row, verdict in enumerate(verdicts_of(predictions, self.run.thresholds)):
            item, label = found[row], int(predictions.predicted[row])
            height, width = images[row].shape[:2]
            reliability = float(predictions.reliability[row])
            verdict = item.verdict(verdict) if item else verdict
            detections.append(
                Detection(
                    box=item.proposal.mask.box if item else Box(0, 0, width, height),
                    proposal=item.proposal if item else None,
                    label=label,
                    scores=predictions.scores[row].tolist(),
                    reliability=reliability,
                    verdict=verdict,
                    reason=(item and item.doubt) or self._reason(verdict, label, reliability),
                    nearest=[self._taught[place] for place in nearest[row]],
                    departure=None if departures is None else departures[row],
                )
            )
        return detections

    def heat_picture(self, pixels: Pixels, label: int) -> bytes:
        """Draw a JPEG of a film, glowing where the model found its reasons for this class."""
        return preview(glowing(pixels, heat_map(self.of_films, pixels, label)))

    def _reason(self, verdict: Verdict, label: int, reliability: float) -> str | None:
        reason = self.run.dataset.traits.unknown if verdict is Verdict.UNKNOWN else None
        if self.run.thresholds is None:
            return reason or "This model vouches for no answer."
        if self.run.findings or verdict is not Verdict.CHECK:
            return " ".join(filter(None, [reason, *self.run.findings])) or None
        if (needed := self.run.thresholds.reliability[label]) is None:
            return "This model has not been right often enough about that class to vouch for it."
        if reliability < needed:
            return "The model is not sure enough."
        return "It is less like the teaching images than a confident answer must be."
