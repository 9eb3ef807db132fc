"""Tries a fold's model as it will be used: on tables of items that it has not been taught.

The tables are the real ones that the fold holds out, and scenes made from its held-out singles.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from math import ceil
from typing import Any, NamedTuple

import numpy as np

from db.words import Layout, Verdict
from engine.ml.arrays import Floats, Ints, Pixels
from engine.ml.evaluation.ticks import STRAY, Rehearsal
from engine.ml.heads.prototypes import ItemHead
from engine.ml.masks.feature_specs import Cutout
from engine.ml.masks.geometry import match
from engine.ml.masks.rle import Rle
from engine.ml.masks.scenes import MOST_ITEMS, lay_out
from engine.training.contract import Report, Training
from engine.training.features import opened
from engine.training.finder import Finder
from engine.training.kits import fit_kit
from engine.training.search_cache import MadeScene, PhotoKey

SCENES, MOST_TABLES = 15, 20  # in a run, shared among its folds
RULED_OUT = 300  # log odds against a class
MOST_SHOWINGS = 2  # of one photo


class _Table(NamedTuple):
    pixels: Pixels
    truths: dict[int, Rle]  # by the row of the example
    photo: str | MadeScene


def rehearse(
    training: Training[Any],
    fold: int,
    finder: Finder,
    head: ItemHead,
    describe: Callable[[Pixels, PhotoKey, Rle], Floats],
    report: Report,
) -> Rehearsal:
    kit, rows, features = fit_kit(training, fold), [], []
    tables = [*_real_tables(training, fold), *_scenes(training, fold)]
    for done, (pixels, truths, photo) in enumerate(tables):
        report(done / len(tables))
        found = finder.find(pixels, kit, photo)
        pairs = match(list(truths.values()), [item.proposal.mask for item in found])
        # Only an outline that could be ticked bears on the thresholds. What a person left
        # unlabelled on a real table may well be an item, so only a scene has strays.
        fit = {
            place: item.proposal.mask
            for place, item in enumerate(found)
            if item.verdict(Verdict.CONFIDENT) is Verdict.CONFIDENT
            and (place in pairs or isinstance(photo, MadeScene))
        }
        rows += [list(truths)[pairs[place]] if place in pairs else STRAY for place in fit]
        features += [describe(pixels, photo, mask) for mask in fit.values()]
    seen, vectors = np.array(rows, int), np.array(features).reshape(-1, head.width)
    own_class = np.eye(training.n_classes)[training.labels[seen]] * (seen != STRAY)[:, None]
    untaught = head.predict(vectors, RULED_OUT * own_class)
    shown = np.array([row for table in tables for row in table.truths], int)
    return Rehearsal(shown, seen, head.predict(vectors), untaught.ood_score)


def _held_out(training: Training[Any], fold: int, layout: Layout) -> Ints:
    rows = training.by_content(training.held_out(fold))
    examples = [training.examples[row] for row in rows]
    return rows[[place for place, e in enumerate(examples) if e.layout is layout and e.mask_digest]]


def _real_tables(training: Training[Any], fold: int) -> Iterator[_Table]:
    rows = _held_out(training, fold, Layout.TABLE)
    digests = np.array([training.examples[row].picture_digest for row in rows])
    for digest in np.unique(digests)[: ceil(MOST_TABLES / training.settings.folds)].tolist():
        own = rows[digests == digest].tolist()
        _, pictures, masks = zip(*opened(training.workspace, [training.regions[r] for r in own]))  # noqa: B905
        yield _Table(pictures[0], dict(zip(own, masks, strict=True)), digest)


def _scenes(training: Training[Any], fold: int) -> Iterator[_Table]:
    """Lay out the held-out singles, taking the classes in turn."""
    rng = np.random.default_rng(training.seed_of(fold))
    rows = rng.permutation(_held_out(training, fold, Layout.SINGLE))
    turns, taken = [], Counter[int]()
    for label in training.labels[rows]:
        turns.append(taken[label])
        taken[label] += 1
    in_turn = rows[np.argsort(turns, kind="stable")].tolist()
    layouts = np.array_split(in_turn, ceil(len(in_turn) / MOST_ITEMS)) if in_turn else []
    for some in (layouts * MOST_SHOWINGS)[: ceil(SCENES / training.settings.folds)]:
        singles = opened(training.workspace, [training.regions[row] for row in some])
        cutouts = [Cutout.of(pixels, None, mask) for _, pixels, mask in singles]
        pixels, masks = lay_out([(c.pixels, c.mask) for c in cutouts if c.mask is not None], rng)
        placed = zip(some.tolist(), masks, strict=True)
        truths = {row: Rle.encode(mask) for row, mask in placed if mask is not None}
        yield _Table(pixels, truths, MadeScene.of(pixels, training.regions[some[0]].picture_digest))
