"""Checks whether source, view, device, size or the picture's edge give the label away."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.analysis.audit.concerns import Concern, Measurement, Severity
from engine.analysis.audit.labelled import Labelled
from engine.basics.wording import decimal
from engine.ml.arrays import Floats, Ints, Pixels
from engine.ml.evaluation.confounding import (
    Giveaway,
    at_most,
    category_scores,
    giveaway,
    numbered,
    out_of_fold,
)
from engine.ml.evaluation.intervals import FEWEST_GROUPS, Estimate
from engine.ml.heads.logistic import fit_logistic

PENALTY = 100
MOST_TAUGHT = 10_000
ROWS_A_STEP = 4096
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
class Detail:
    """One thing that is known of each example's image, such as its source."""

    kind: str
    names: Sequence[str]
    categories: Ints  # (examples,), among the names
    told_by_images: Estimate


def read_detail(kind: str, values: Sequence[str], features: Floats, groups: Ints) -> Detail:
    """Number the examples' values, and measure how well their features reveal the commonest."""
    names, categories = numbered(values)
    sizes = np.bincount(np.unique(groups * len(names) + categories) % len(names))
    commonest = np.argsort(-sizes, kind="stable")[:MOST_CATEGORIES]
    large = commonest[sizes[commonest] >= FEWEST_GROUPS]
    if len(large) < 2:
        return Detail(kind, names, categories, Estimate())
    rows = np.isin(categories, large)
    targets = np.unique(categories[rows], return_inverse=True)[1]
    scores = logistic_scores(features[rows], targets, groups[rows])
    return Detail(kind, names, categories, giveaway(scores, targets, groups[rows]).auroc)


def check_category(data: Labelled, detail: Detail) -> tuple[Measurement, Concern | None]:
    kind, names, categories = detail.kind, detail.names, detail.categories[data.rows]
    if categories.min() == categories.max():
        return Measurement(of=kind), None
    scores = category_scores(categories, data.labels, data.groups)
    told, seen = giveaway(scores, data.labels, data.groups), detail.told_by_images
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


def borders_of(sketches: Pixels) -> Pixels:
    """Take the outer pixels of (pictures, side, side), as (pictures, pixels)."""
    outside = np.ones(sketches.shape[1:], bool)
    outside[EDGE:-EDGE, EDGE:-EDGE] = False
    return np.compress(outside.ravel(), sketches.reshape(len(sketches), -1), axis=1)


def check_border(data: Labelled, borders: Pixels) -> tuple[Measurement, Concern | None]:
    scores = logistic_scores(borders[data.rows], data.labels, data.groups)
    told = giveaway(scores, data.labels, data.groups)
    return _report(data, "border", scores, told, Estimate(), "")


def size_categories(sizes: Sequence[tuple[int, int]]) -> list[str]:
    counts, middle = Counter(sizes), np.median([max(size) for size in sizes])

    def category(width: int, height: int) -> str:
        if counts[width, height] > max(COMMON_SIZE * len(sizes), 2):
            return f"{width} by {height}"
        shape = "square" if width == height else "wide" if width > height else "tall"
        return f"unusual, {shape} and {'large' if max(width, height) > middle else 'not large'}"

    named = {size: category(*size) for size in counts}
    return [named[size] for size in sizes]


def logistic_scores(features: Floats | Pixels, labels: Ints, groups: Ints) -> Floats:
    """Score every object out of fold. Of a large dataset, each model learns from a sample."""

    def score(taught: Ints, rows: Ints) -> Floats:
        some = at_most(MOST_TAUGHT, taught, labels)
        inputs = features[some].astype(np.float32)
        head = fit_logistic(inputs, labels[some], labels.max() + 1, penalty=PENALTY, balanced=True)
        steps = np.array_split(rows, 1 + len(rows) // ROWS_A_STEP)
        return np.vstack([head.scores(features[step].astype(np.float32)) for step in steps])

    return out_of_fold(labels, groups, score)


def _report(
    data: Labelled, kind: str, scores: Floats, told: Giveaway, seen: Estimate, evidence: str
) -> tuple[Measurement, Concern | None]:
    name = data.names[told.label]
    measured = Measurement(of=kind, label=name, tells_label=told.auroc, told_by_images=seen)
    if not told.telling:
        return measured, None
    ranked = np.argsort(-scores[:, told.label])
    return measured, Concern.about(
        data.image_ids[ranked[data.labels[ranked] == told.label]],
        kind=f"{kind}_confound",
        severity=Severity.SERIOUS if kind == "source" and told.strong else Severity.WARNING,
        message=(
            f'{SUBJECTS[kind]} is enough to tell "{name}" from the rest with an AUROC of '
            f"{decimal(told.auroc.value)}, where 0.50 is a coin toss{evidence}."
        ),
        advice=f"A model can learn that in place of the class. {ADVICE[kind]}",
    )
