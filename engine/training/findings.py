"""A run of several findings: which of them it can train, and the folds that they share.

Each finding gets a run of two classes, itself and its absence. Those runs share one job.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from db.words import Role
from engine.datasets.curation.findings import State, class_of
from engine.datasets.curation.snapshots import Example
from engine.training.schemes import deal, models_of
from engine.training.settings import Settings

FEWEST_TO_FIT = 2  # patients of a class, outside a fold: one to learn from and one to validate on


def count_patients(films: Iterable[Example], finding_ids: Collection[int]) -> dict[int, int]:
    """Count the teaching patients with each finding, and by its negative id those without it."""
    groups = defaultdict(set)
    for film in films:
        for key in finding_ids if film.role is Role.TEACH else ():
            groups[class_of(film.findings, key)].add(film.group_id)
    return {key: len(groups[key]) for each in finding_ids for key in (each, -each)}


def too_few(patients: dict[int, int], finding_id: int, needed: int) -> str | None:
    """Say so if a finding lacks patients with it or without it."""
    have, lack = patients[finding_id], patients[-finding_id]
    if min(have, lack) >= needed:
        return None
    return f"Too few patients: {have:,} with it and {lack:,} without. It takes {needed} of each."


def count_unclear(films: Iterable[Example], finding_id: int) -> tuple[int, int]:
    """Count the films in which a finding is uncertain, and those that were not read for it."""
    states = [(film.findings or {}).get(str(finding_id)) for film in films]
    return states.count(State.UNCERTAIN), states.count(None)


def shared_folds(
    films: Sequence[Example],
    finding_ids: Collection[int],
    settings: Settings,
    seed: int,
    earlier: dict[int, int],
) -> dict[int, int]:
    """Deal the teaching films once, so that each finding is spread evenly over the folds."""
    teaching = [film for film in films if film.role is Role.TEACH]
    patients = count_patients(teaching, finding_ids)
    rarer_sides = {min(key, -key, key=patients.__getitem__) for key in finding_ids}
    # A film counts once as itself, and once more for each finding of whose rarer side it is.
    marked = [
        replace(film, class_id=side)
        for film in teaching
        for side in sorted(rarer_sides, key=abs)
        if class_of(film.findings, abs(side)) == side
    ]
    return deal([*teaching, *marked], settings, seed, earlier)


def fits_folds(examples: Sequence[Example], folds: dict[int, int], settings: Settings) -> bool:
    """Tell whether each model of a finding's run is left with patients of both classes."""
    teaching = [example for example in examples if example.role is Role.TEACH]
    own = {example.object_id: folds[example.object_id] for example in teaching}
    placed = {(e.class_id, e.group_id, own[e.object_id]) for e in teaching}
    models = models_of(teaching, own, settings)
    return bool(models) and all(
        sum(key == class_id and fold != model for key, _, fold in placed) >= FEWEST_TO_FIT
        for model in models
        for class_id in {example.class_id for example in teaching}
    )
