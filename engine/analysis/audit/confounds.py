"""Checks whether source, view, device, size or the picture's edge give the label away."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.analysis.audit.concerns import Concern, Measurement, Severity
from engine.basics.wording import decimal
from engine.datasets.curation.snapshots import Example
from engine.ml.arrays import Floats, Ints
from engine.ml.evaluation.confounding import (
    Giveaway,
    category_scores,
    giveaway,
    numbered,
    out_of_fold,
)
from engine.ml.evaluation.intervals import FEWEST_GROUPS, Estimate
from engine.ml.heads.logistic import fit_logistic

PENALTY = 100
COMMON_SIZE = 0.02  # the share of images from which an exact size is a category of its own
EDGE = 4  # pixels of a sketch: an eighth of the picture on each side
MOST_CATEGORIES = 12  # that the images are asked to tell apart
SUBJECTS = {
    "source": "The source",
    "view": "The view",
    "device": "The device",
    "size": "The image's size",
    "border": "The picture with its centre blanked",
}
ADVICE = {
    "source": (
        "Collect every class from every source. Until then, train with the sources balanced, and "
        "trust only the figures within a source."
    ),
    "view": (
        "Compare like with like: add images of each class in each view, or exclude a view. Read "
        "the results by view."
    ),
    "device": "Add images of each class from each device, and read the results by device.",
    "size": (
        "Sizes usually follow the device or the way of export. Get every class in the same way."
    ),
    "border": "Look for markers, text, frames or equipment that one class has and the others lack.",
}


@dataclass(frozen=True)
class Labelled:
    """The teaching objects. Every array has a row for each."""

    examples: Sequence[Example]
    names: Sequence[str]  # of the classes
    labels: Ints
    groups: Ints
    features: Floats


def check_category(
    data: Labelled, kind: str, values: Sequence[str]
) -> tuple[Measurement, Concern | None]:
    names, categories = numbered(values)
    if len(names) < 2:
        return Measurement(of=kind), None
    scores = category_scores(categories, data.labels, data.groups)
    told, seen = giveaway(scores, data.labels, data.groups), _told_by_images(data, categories)
    own = data.labels == told.label
    lead = np.bincount(categories, own) / own.sum() - np.bincount(categories, ~own) / (~own).sum()
    inside = categories == lead.argmax()
    evidence = (
        f": {(inside & own).sum():,} of its {own.sum():,} have the {kind} "
        f'"{names[lead.argmax()]}", against {(inside & ~own).sum():,} of the other {(~own).sum():,}'
    )
    if seen.value is not None:
        evidence += f", and the images reveal their {kind} with an AUROC of {decimal(seen.value)}"
    return _report(data, kind, scores, told, seen, evidence)


def check_border(data: Labelled, sketches: Floats) -> tuple[Measurement, Concern | None]:
    """Measure whether the borders of `sketches`, (objects, side, side), tell the label."""
    outside = np.ones(sketches.shape[1:], bool)
    outside[EDGE:-EDGE, EDGE:-EDGE] = False
    scores = logistic_scores(sketches[:, outside], data.labels, data.groups)
    told = giveaway(scores, data.labels, data.groups)
    return _report(data, "border", scores, told, Estimate(), "")


def size_categories(sizes: Sequence[tuple[int, int]]) -> list[str]:
    counts, middle = Counter(sizes), np.median([max(size) for size in sizes])

    def category(width: int, height: int) -> str:
        if counts[width, height] > max(COMMON_SIZE * len(sizes), 2):
            return f"{width} by {height}"
        shape = "square" if width == height else "wide" if width > height else "tall"
        return f"unusual, {shape} and {'large' if max(width, height) > middle else 'not large'}"

    return [category(*size) for size in sizes]


def logistic_scores(features: Floats, labels: Ints, groups: Ints) -> Floats:
    def score(taught: Ints, rows: Ints) -> Floats:
        head = fit_logistic(
            features[taught], labels[taught], labels.max() + 1, penalty=PENALTY, balanced=True
        )
        return head.scores(features[rows])

    return out_of_fold(labels, groups, score)


def _told_by_images(data: Labelled, categories: Ints) -> Estimate:
    sizes = Counter(category for category, _ in set(zip(categories, data.groups, strict=True)))
    large = [each for each, size in sizes.most_common(MOST_CATEGORIES) if size >= FEWEST_GROUPS]
    if len(large) < 2:
        return Estimate()
    rows = np.isin(categories, large)
    targets, groups = np.unique(categories[rows], return_inverse=True)[1], data.groups[rows]
    return giveaway(logistic_scores(data.features[rows], targets, groups), targets, groups).auroc


def _report(
    data: Labelled, kind: str, scores: Floats, told: Giveaway, seen: Estimate, evidence: str
) -> tuple[Measurement, Concern | None]:
    name = data.names[told.label]
    measured = Measurement(of=kind, label=name, tells_label=told.auroc, told_by_images=seen)
    if not told.telling:
        return measured, None
    worst = [r for r in np.argsort(-scores[:, told.label]) if data.labels[r] == told.label]
    return measured, Concern(
        kind=f"{kind}_confound",
        severity=Severity.SERIOUS if kind == "source" and told.strong else Severity.WARNING,
        message=(
            f'{SUBJECTS[kind]} is enough to tell "{name}" from the rest with an AUROC of '
            f"{decimal(told.auroc.value)}, where 0.50 is a coin toss{evidence}."
        ),
        advice=f"A model can learn that in place of the class. {ADVICE[kind]}",
        sets=[[data.examples[row].image_id for row in worst]],
    )
