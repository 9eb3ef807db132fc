"""The ways in which a run holds teaching objects out: which fold each gets, and which are run."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from engine.datasets.curation.snapshots import Example
from engine.ml.evaluation.folds import UNPLACED, assign_folds, strata_of
from engine.training.settings import HOLDOUT_PARTS, Scheme, Settings


def content_key(example: Example) -> tuple[str, tuple[int, ...], str, str]:
    """Make a key that sorts examples by content, so that the order of import decides nothing."""
    shape = tuple(example.box or ()), example.mask_digest or ""
    return example.picture_digest, *shape, example.detail("source")


def plan_name(settings: Settings) -> str:
    """Name a fold plan. Runs with the same name and seed divide the same data alike."""
    return f"{settings.folds} grouped folds" if settings.scheme is Scheme.FOLDS else settings.scheme


def deal(
    teaching: Sequence[Example], settings: Settings, seed: int, earlier: dict[int, int]
) -> dict[int, int]:
    """Map each object to its fold, which stays the `earlier` one where it can."""
    teaching = sorted(teaching, key=content_key)
    if settings.scheme is Scheme.SOURCES:
        homes = _home_sources(teaching)
        names = sorted(set(homes.values()))
        return {e.object_id: names.index(homes[e.group_id]) + 1 for e in teaching}
    labels, groups, before = np.array(
        [(e.class_id, e.group_id, earlier.get(e.object_id, UNPLACED)) for e in teaching]
    ).T
    n_folds = settings.folds
    if settings.scheme is Scheme.HOLDOUT:
        labels, n_folds = strata_of(labels, [e.detail("source") for e in teaching]), HOLDOUT_PARTS
    folds = assign_folds(labels, groups, n_folds, seed, before if earlier else None)
    return {example.object_id: int(fold) for example, fold in zip(teaching, folds, strict=True)}


def models_of(teaching: Sequence[Example], folds: dict[int, int], settings: Settings) -> list[int]:
    """List the folds that get a model. One that would take all of a class away cannot."""
    groups: dict[int, set[tuple[int, int]]] = defaultdict(set)
    for example in teaching:
        groups[example.class_id].add((folds[example.object_id], example.group_id))
    # Of a source's class, one group must be left to learn from and one to validate on.
    fewest = 2 if settings.scheme is Scheme.SOURCES else 0
    possible = [
        model
        for model in sorted(set(folds.values()))
        if all(sum(fold != model for fold, _ in own) >= fewest for own in groups.values())
    ]
    return possible[: settings.holdout_repeats]


def sources_never_held_out(teaching: Sequence[Example], settings: Settings) -> list[str]:
    models = models_of(teaching, deal(teaching, settings, 0, {}), settings)
    names = sorted(set(_home_sources(teaching).values()))
    return [name for fold, name in enumerate(names, start=1) if fold not in models]


def _home_sources(teaching: Sequence[Example]) -> dict[int, str]:
    """Give each group one source: of a patient's several, the one that took most films."""
    counts: dict[int, Counter[str]] = defaultdict(Counter)
    for example in sorted(teaching, key=content_key):
        counts[example.group_id][example.detail("source")] += 1
    return {group: sources.most_common(1)[0][0] for group, sources in counts.items()}
