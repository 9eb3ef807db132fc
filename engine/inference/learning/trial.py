"""Holds a model against the one in use, on finished inspections that neither learned from."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from sqlalchemy import select

from db import tables
from db.errors import UserError
from db.words import Layout, Role, Verdict
from db.workspace import Workspace
from engine.analysis.results.predictions import load_examples
from engine.basics.progress import Progress, silent
from engine.datasets.curation.classes import current_classes
from engine.inference.inspections.records import (
    LineState,
    Photo,
    SeenObject,
    WholeInspection,
    read_inspection,
)
from engine.inference.learning.lessons import finished_inspections
from engine.inference.recognition.recogniser import Detection, with_present_names
from engine.ml.evaluation.arrangements import Places, places_of, same_arrangement
from engine.ml.masks.geometry import match
from engine.ml.masks.rle import Box, Rle
from engine.training.records import RunInfo, require_model

MOST_PHOTOS = 12  # each takes seconds
MOST_LOOKED_AT = 60  # inspections

Recognise: TypeAlias = Callable[[int, str], list[Detection]]  # from a run's id and a picture


@dataclass(frozen=True)
class Answer:
    """What one model made of an outline."""

    name: str | None = None  # None if it missed it, or called it unknown
    ticked: bool = False


@dataclass(frozen=True)
class Case:
    """One outline of the record, with the present model's answer and then the other's."""

    picture_digest: str
    box: Box
    name: str | None  # None for what is no item that has a name
    settled: bool  # by a person. Otherwise it is a tick that nobody changed
    answers: tuple[Answer, ...]

    def merit(self, model: int) -> int:
        """Rank an answer: a wrong tick, no right name, the right name, a right tick."""
        answer = self.answers[model]
        if answer.name != self.name or self.name is None:
            return -answer.ticked
        return 1 + answer.ticked


@dataclass(frozen=True)
class TrialScores:
    right: int
    ticked: int  # correctly
    wrong_ticks: int
    missing_ticked: int  # lines that the record has as missing, and the model would have ticked
    unchecked_ticks: int  # on things of which the record says nothing
    doubts: int  # outlines that it would have left to a person


@dataclass(frozen=True)
class Trial:
    runs: tuple[RunInfo, RunInfo]  # the one in use first
    inspections: int
    photos: int
    same_arrangement: int  # inspections that were left out for repeating a teaching table
    cases: list[Case]
    scores: list[TrialScores]

    @property
    def items(self) -> int:
        return sum(case.name is not None for case in self.cases)


@dataclass(frozen=True)
class Unseen:
    """The latest inspections from which neither of two models learned."""

    inspections: list[WholeInspection]
    same_arrangement: int


def unseen_inspections(workspace: Workspace, runs: Sequence[RunInfo]) -> Unseen:
    taught = [e for run in runs for e in load_examples(workspace, run) if e.role is Role.TEACH]
    pictures, boxes = {e.picture_digest for e in taught}, defaultdict(list)
    for example in taught:
        if example.layout is Layout.TABLE and example.box:
            boxes[example.picture_digest].append((example.class_id, example.box))
    arrangements = [places_of(own) for own in boxes.values()]
    # A photo with only marks of "not an item" is in no snapshot, and has taught all the same.
    ended = max(run.job.ended_at or run.created_at for run in runs)
    earlier = select(tables.Image.picture_digest).where(tables.Image.created_at <= ended)
    earlier = earlier.filter_by(dataset_id=runs[0].dataset.id, role=Role.TEACH)
    query = finished_inspections(runs[0].dataset.id, tables.Inspection.key).limit(MOST_LOOKED_AT)
    with workspace.db.read() as session:
        keys, pictures = session.scalars(query).all(), pictures.union(session.scalars(earlier))
    fresh = []
    for inspection in (read_inspection(workspace, key) for key in keys):
        if pictures.isdisjoint(photo.picture_digest for photo in _at_hand(inspection)):
            fresh += [inspection] if _at_hand(inspection) else []
        else:  # the record has more of a teaching table's items than the snapshot has
            arrangements += _arrangements(inspection)
    apart = [
        inspection
        for inspection in fresh
        if not any(same_arrangement(a, b) for a in _arrangements(inspection) for b in arrangements)
    ]
    return Unseen(_latest(apart), len(fresh) - len(apart))


def try_model(
    workspace: Workspace,
    present: RunInfo,
    other: RunInfo,
    unseen: Unseen,
    recognise: Recognise,
    progress: Progress = silent,
) -> Trial:
    """Let both models answer each photo afresh, and hold their answers against the record."""
    require_model(other)
    if present.id == other.id:
        raise UserError(f"Run {other.id} is the model in use. Choose another to try beside it.")
    runs = with_present_names(workspace, present), with_present_names(workspace, other)
    digests = [p.picture_digest or "" for each in unseen.inspections for p in _at_hand(each)]
    found: list[dict[str, list[tuple[Rle, Answer]]]] = [{}, {}]
    for model, run in enumerate(runs):  # one after the other, since one model is loaded at a time
        for done, digest in enumerate(digests):
            progress("Trying both models", (model + done / len(digests)) / 2)
            found[model][digest] = _answers(run, recognise(run.id, digest))
    names = {key: row.name for key, row in current_classes(workspace, present.dataset.id).items()}
    cases: list[Case] = []
    missing_ticked = [0, 0]
    for inspection in unseen.inspections:
        now = {was: names.get(key, was) for was, key in inspection.class_ids.items()}
        for photo in _at_hand(inspection):
            own = [each[photo.picture_digest or ""] for each in found]
            cases += _cases(inspection, photo, now, own)
        for model, each in enumerate(found):
            missing_ticked[model] += _missing_ticked(inspection, now, each)
    scores = [
        _scores(cases, model, [answer for own in each.values() for _, answer in own], missing)
        for model, (each, missing) in enumerate(zip(found, missing_ticked, strict=True))
    ]
    return Trial(
        runs, len(unseen.inspections), len(digests), unseen.same_arrangement, cases, scores
    )


def _at_hand(inspection: WholeInspection) -> list[Photo]:
    return [photo for photo in inspection.photos if photo.picture_digest]


def _arrangements(inspection: WholeInspection) -> list[Places]:
    ids = inspection.class_ids
    return [
        places_of((ids[o.name], o.mask.box) for o in photo.objects if o.mask and o.name in ids)
        for photo in inspection.photos
    ]


def _latest(inspections: Iterable[WholeInspection]) -> list[WholeInspection]:
    """Take whole inspections, each photo once, until there are enough photos."""
    taken: list[WholeInspection] = []
    pictures: set[str | None] = set()
    for inspection in inspections:
        own = {photo.picture_digest for photo in _at_hand(inspection)}
        if len(pictures) < MOST_PHOTOS and pictures.isdisjoint(own):
            taken.append(inspection)
            pictures |= own
    return taken


def _answers(run: RunInfo, detections: Sequence[Detection]) -> list[tuple[Rle, Answer]]:
    def answer(seen: Detection) -> Answer:
        name = None if seen.verdict is Verdict.UNKNOWN else run.classes[seen.label]
        return Answer(name, ticked=seen.verdict is Verdict.CONFIDENT)

    return [(seen.proposal.mask, answer(seen)) for seen in detections if seen.proposal]


def _cases(
    inspection: WholeInspection,
    photo: Photo,
    names: dict[str, str],
    found: Sequence[Sequence[tuple[Rle, Answer]]],
) -> list[Case]:
    """Pair each model's outlines with those of which the record says what they are."""
    missing = {line.name for line in inspection.lines if line.state is LineState.MISSING}

    def is_known(seen: SeenObject) -> bool:
        # A person who noted that its line is missing may have overruled it without touching it.
        return bool(seen.identity or seen.ticked) and seen.name not in missing

    truths = [(seen, seen.mask.box) for seen in photo.objects if seen.mask and is_known(seen)]
    paired = [
        {
            truth: own[place][1]
            for place, truth in match([box for _, box in truths], [mask for mask, _ in own]).items()
        }
        for own in found
    ]
    return [
        Case(
            photo.picture_digest or "",
            box,
            names.get(seen.name, seen.name) if seen.name else None,
            settled=seen.identity is not None,
            answers=tuple(own.get(place, Answer()) for own in paired),
        )
        for place, (seen, box) in enumerate(truths)
    ]


def _missing_ticked(
    inspection: WholeInspection, names: dict[str, str], found: dict[str, list[tuple[Rle, Answer]]]
) -> int:
    """Count the missing lines that one of the photos would have filled with ticks."""
    ticks = Counter[str | None]()
    for photo in _at_hand(inspection):
        ticks |= Counter(a.name for _, a in found[photo.picture_digest or ""] if a.ticked)
    missing = (line for line in inspection.lines if line.state is LineState.MISSING)
    return sum(ticks[names.get(line.name, line.name)] >= line.quantity for line in missing)


def _scores(
    cases: Sequence[Case], model: int, answers: Sequence[Answer], missing: int
) -> TrialScores:
    merits, ticks = Counter(case.merit(model) for case in cases), sum(a.ticked for a in answers)
    return TrialScores(
        right=merits[1] + merits[2],
        ticked=merits[2],
        wrong_ticks=merits[-1],
        missing_ticked=missing,
        unchecked_ticks=ticks - merits[2] - merits[-1],
        doubts=len(answers) - ticks,
    )
