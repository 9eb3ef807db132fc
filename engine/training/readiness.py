"""Picks the objects for a run, and says in plain words what is missing or worth knowing."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from hashlib import sha256

import numpy as np
from sqlalchemy import func, select

from db.errors import UserError
from db.tables import Class, Edit, Image, Object
from db.words import Role
from db.workspace import Workspace
from engine.basics.wording import counted, listed, tidy
from engine.datasets.curation.classes import live_classes
from engine.datasets.curation.datasets import Dataset
from engine.datasets.curation.findings import absence_of
from engine.datasets.curation.grouping import images_without_patient
from engine.datasets.curation.objects import live_objects
from engine.datasets.curation.snapshots import Example, current_examples, of_finding
from engine.ml.evaluation.confounding import numbered
from engine.ml.evaluation.folds import balanced_by_source
from engine.ml.evaluation.verdicts import examples_needed
from engine.training.findings import count_patients, count_unclear, too_few
from engine.training.recipes import RunRequest
from engine.training.schemes import content_key, deal, models_of, sources_never_held_out
from engine.training.settings import (
    HOLDOUT_PARTS,
    EquipmentSettings,
    FilmSettings,
    PaperSettings,
    Scheme,
    Settings,
    TwinPaperSettings,
)
from engine.training.shapes import encoder_file

FEWEST_PATIENTS = 4  # of a class, so that every model has some to fit and some to validate on
MOST_SOURCES = 30
MOST_FOR_ADASYN = 5000  # it holds them in memory several times over, at 200 kB each
NO_FINDING_READY = (
    "No finding has {0} patients with it and {0} without: import or label more films. Those that "
    "are uncertain or not read count as neither."
)


@dataclass(frozen=True)
class Readiness:
    """A run can start when there are no `problems`. The `notes` stay with its results."""

    classes: list[Class]
    positive: int | None  # a place in `classes`
    examples: list[Example]
    problems: list[str]
    notes: list[str]
    last_edit: int
    # Where `classes` are findings that each get a run: why the others get none, by their ids.
    untrained: dict[int, str] = field(default_factory=dict)

    def count(self, role: Role) -> int:
        return sum(example.role is role for example in self.examples)


@dataclass(frozen=True)
class Stock:
    """What a dataset holds for training, read at one moment."""

    known: list[Class]
    usable: list[Example]
    test_groups: set[int]
    objects: int
    anonymous: set[int]  # images without a patient
    last_edit: int

    @property
    def apart(self) -> list[Example]:
        """The usable objects, without those that would teach in a test image's group."""
        return [e for e in self.usable if e.role is Role.TEST or e.group_id not in self.test_groups]


def take_stock(workspace: Workspace, dataset: Dataset, request: RunRequest) -> Stock:
    anonymous = set(images_without_patient(workspace, dataset.id))
    with workspace.db.read() as session:
        last_edit = session.scalar(select(func.max(Edit.id))) or 0
        known = live_classes(session, dataset.id)
        usable, test_groups = current_examples(session, dataset.id)
        count = live_objects(dataset.id, func.count(Object.id))
        if source := request.checked_settings(dataset.kind).only_source:
            count = count.where(Image.source == source)
            seen_elsewhere = {e.group_id for e in usable if e.source != source}
            usable = [e for e in usable if e.group_id not in seen_elsewhere]
        objects = session.execute(count).scalar_one()
    return Stock(known, usable, test_groups, objects, anonymous, last_edit)


def check_readiness(
    workspace: Workspace, dataset: Dataset, request: RunRequest, stock: Stock | None = None
) -> Readiness:
    """Check the data for a run, by the copies found so far. A run first looks for the rest.

    Among findings, a request with a positive class is for that finding against its absence.
    """
    stock = stock or take_stock(workspace, dataset, request)
    if not dataset.has_findings:
        return _of_classes(workspace, dataset, request, stock)
    if request.positive is None:
        return _of_findings(dataset, request, stock)
    row = _named(stock.known, request.positive)
    films, (uncertain, unread) = (
        of_finding(stock.usable, row.id),
        count_unclear(stock.usable, row.id),
    )
    objects = stock.objects - uncertain - unread
    own = replace(stock, known=[row, absence_of(row)], usable=films, objects=objects)
    both = replace(request, classes=tuple(each.name for each in own.known))
    ready = _of_classes(workspace, dataset, both, own)
    left_out = {f'"{row.name}" is uncertain': uncertain, f'not read for "{row.name}"': unread}
    return replace(ready, notes=[*_left_out(dataset, left_out, "as "), *ready.notes])


def groups_needed(dataset: Dataset, settings: Settings) -> int:
    """Say how many groups of each class a run takes."""
    if not dataset.traits.has_patients:
        return settings.folds
    parts = {Scheme.FOLDS: settings.folds, Scheme.HOLDOUT: HOLDOUT_PARTS, Scheme.SOURCES: 0}
    return max(parts[settings.scheme], FEWEST_PATIENTS)


def _of_findings(dataset: Dataset, request: RunRequest, stock: Stock) -> Readiness:
    """Sort the findings into those that have enough patients and those that have not."""
    needed = groups_needed(dataset, request.checked_settings(dataset.kind))
    chosen = [_named(stock.known, name) for name in dict.fromkeys(request.classes)] or stock.known
    films = stock.apart
    patients = count_patients(films, [row.id for row in chosen])
    untrained = {row.id: why for row in chosen if (why := too_few(patients, row.id, needed))}
    trained = [row for row in stock.known if row in chosen and row.id not in untrained]
    notes = [
        f'"{row.name}" is not trained. {untrained[row.id]}' for row in chosen if row.id in untrained
    ]
    problems = [] if trained else [NO_FINDING_READY.format(needed)]
    notes += _left_out(dataset, _unusable(stock))
    commonest_first = sorted(trained, key=lambda row: -patients[row.id])
    return Readiness(commonest_first, None, films, problems, notes, stock.last_edit, untrained)


def _unusable(stock: Stock) -> dict[str, int]:
    usable = len(stock.usable)
    return {
        "unlabelled, unsure, excluded or only suggested": stock.objects - usable,
        "sharing a patient with a test image, or a copy of one": usable - len(stock.apart),
    }


def _left_out(dataset: Dataset, counts: dict[str, int], lead: str = "") -> list[str]:
    noun = dataset.object_noun
    return [f"Left out, {lead}{why}: {counted(n, noun)}." for why, n in counts.items() if n]


def _of_classes(
    workspace: Workspace, dataset: Dataset, request: RunRequest, stock: Stock
) -> Readiness:
    settings, known, apart = request.checked_settings(dataset.kind), stock.known, stock.apart
    taught = {e.class_id for e in apart if e.role is Role.TEACH}
    chosen = {_named(known, name).id for name in request.classes} or taught
    classes = [row for row in known if row.id in chosen]
    examples = of_classes = [e for e in apart if e.class_id in chosen]
    if isinstance(settings, FilmSettings) and settings.balance_sources and taught & chosen:
        examples = _source_balanced(of_classes, request.seed)

    left_out = _unusable(stock) | {
        "of a class that is not being trained": len(apart) - len(of_classes),
        "to give every source the same mix of classes": len(of_classes) - len(examples),
    }
    notes = [*_left_out(dataset, left_out), *data_cautions(dataset, examples, stock.anonymous)]
    groups = {example.group_id for example in examples if example.role is Role.TEACH}
    notes += _on_settings(workspace, settings, len(groups))
    problems = list(
        _problems(dataset, classes, examples, settings, any_test=bool(stock.test_groups))
    )
    if isinstance(settings, FilmSettings) and not problems:
        teaching = [example for example in examples if example.role is Role.TEACH]
        problems += _film_problems(settings, request, teaching)
        if settings.scheme is Scheme.SOURCES and not problems:
            notes += [
                f'How a model does on "{name}" without having learned there cannot be measured: '
                "the other sources lack a class."
                for name in sources_never_held_out(teaching, settings)
            ]
    positive = _positive(dataset, request, known, classes)
    return Readiness(classes, positive, examples, problems, notes, stock.last_edit)


def _source_balanced(examples: list[Example], seed: int) -> list[Example]:
    teaching = sorted((e for e in examples if e.role is Role.TEACH), key=content_key)
    _, labels = np.unique([example.class_id for example in teaching], return_inverse=True)
    _, sources = numbered([example.detail("source") for example in teaching])
    # A film's turn goes by its own pixels, so that the subset outlasts edits to others.
    lots = [sha256(f"{seed} {e.picture_digest}".encode()).hexdigest() for e in teaching]
    turns = np.argsort(lots, kind="stable")
    kept = {teaching[row].object_id for row in balanced_by_source(labels, sources, turns)}
    if not kept:
        raise UserError("The sources cannot be balanced, because none of them has every class.")
    return [e for e in examples if e.role is Role.TEST or e.object_id in kept]


def _film_problems(
    settings: FilmSettings, request: RunRequest, teaching: list[Example]
) -> Iterator[str]:
    if settings.sensitivity is not None and request.positive is None:
        yield "A wanted sensitivity needs a positive class: name the finding to look for."
    adasyn = isinstance(settings, TwinPaperSettings) and settings.treatment == "adasyn"
    if adasyn and len(teaching) > MOST_FOR_ADASYN:
        yield f"ADASYN takes at most {MOST_FOR_ADASYN:,} teaching films: choose another treatment."
    if settings.scheme is Scheme.SOURCES:
        sources = len({example.detail("source") for example in teaching})
        if not 2 <= sources <= MOST_SOURCES:
            yield f"Holding out each source takes 2 to {MOST_SOURCES} of them, not {sources}."
        elif not models_of(teaching, deal(teaching, settings, 0, {}), settings):
            yield (
                "How a model does on a new source cannot be measured: whichever is held out, the "
                "others lack a class."
            )


def _on_settings(workspace: Workspace, settings: Settings, teaching: int) -> Iterator[str]:
    needed = examples_needed(settings.error_rate)
    rehearsed = type(settings) is EquipmentSettings and settings.raw_photos
    if isinstance(settings, EquipmentSettings) and not rehearsed and 0 < teaching < needed:
        yield (
            f"Vouching for at most {settings.error_rate:.1%} errors takes {needed} separate "
            f"teaching photos, and there are {teaching}. Until there are more, every answer will "
            'say "check".'
        )
    if isinstance(settings, PaperSettings) and settings.shape and settings.shape_encoder == "own":
        encoder_file(workspace, settings.shape_encoder)
        yield (
            "It uses this workspace's own shape encoder. If that learned from this dataset's "
            "masks, it has seen the shapes of held-out photos, though not their labels."
        )


def _named(classes: Sequence[Class], name: str) -> Class:
    for row in classes:
        if row.name.casefold() == tidy(name).casefold():
            return row
    there = f"it has {listed([row.name for row in classes], 20)}" if classes else "it has none yet"
    raise UserError(f'The dataset has no class "{name}": {there}.')


def _positive(
    dataset: Dataset, request: RunRequest, known: list[Class], classes: list[Class]
) -> int | None:
    if request.positive is None:
        return None
    if not dataset.traits.has_positive_class:
        raise UserError("Only a dataset of radiographs has a positive class.")
    if (row := _named(known, request.positive)) not in classes:
        raise UserError(f'The positive class "{row.name}" is not among the classes being trained.')
    return classes.index(row)


def _problems(
    dataset: Dataset,
    classes: list[Class],
    examples: list[Example],
    settings: Settings,
    any_test: bool,
) -> Iterator[str]:
    noun = dataset.image_noun
    if not classes:
        aside = " Tables and other test images never teach." if any_test else ""
        yield f"There are no labelled {noun}s to learn from: import or label some first.{aside}"
        return
    if len(classes) == 1:
        yield (
            f'There is only one class, "{classes[0].name}": a model needs {noun}s of at least two.'
        )
    groups = defaultdict(set)
    for example in examples:
        if example.role is Role.TEACH:
            groups[example.class_id].add(example.group_id)
    needed, unit = groups_needed(dataset, settings), dataset.traits.group_noun
    if short := [row for row in classes if len(groups[row.id]) < needed]:
        have = listed([f'"{row.name}" has {counted(len(groups[row.id]), unit)}' for row in short])
        yield (
            f"Each class needs at least {needed} {unit}s to learn from and be tested on, but "
            f"{have}: add more {noun}s, or leave the class out."
        )


def data_cautions(dataset: Dataset, examples: list[Example], anonymous: set[int]) -> Iterator[str]:
    if dataset.traits.has_patients and (count := sum(e.image_id in anonymous for e in examples)):
        yield (
            f"No patient id for {counted(count, dataset.image_noun)}. Each examination counts as a "
            "patient of its own, so the scores are too high if a patient has several: import a "
            "sheet with a patient column."
        )
    unmasked = sum(example.mask_digest is None for example in examples)
    if dataset.traits.has_masks and unmasked:
        yield (
            f"No mask yet for {counted(unmasked, 'object')}. The run outlines each by itself, from "
            "its box if it has one."
        )
    labels = defaultdict(set)
    for example in examples:
        labels[example.picture_digest, example.box].add(example.class_id)
    if count := sum(len(classes) > 1 for classes in labels.values()):
        yield (
            f"Copies under different labels: {counted(count, dataset.object_noun)}. Each copy "
            "keeps its own label, so one of them is wrong."
        )
