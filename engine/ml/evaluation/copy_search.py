"""Picks, by their sketches, the few pairs of pictures that are worth a closer look.

Signatures name each picture's nearest, in time that grows with the dataset and not with its square.
Those pairs' sketches are then laid on one another, and compared by their finest detail.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product

import numpy as np

from engine.basics.progress import Progress, part, silent
from engine.ml.arrays import Floats, Ints, Pixels
from engine.ml.evaluation.copies import SKETCH_SIDE, Pose, unit_rows
from engine.ml.evaluation.neighbours import CellIndex
from engine.ml.evaluation.signatures import (
    folded_waves,
    learn_filters,
    plain_waves,
    signatures,
    trimming,
)

STAGE = "Looking for copies"
# A trim from one side shifts the middle, so a picture is sought at these shifts, as shares of it.
SHIFTS = [(0, 0), (0.022, 0), (-0.022, 0), (0, 0.022), (0, -0.022)]
NEAR, NEAR_FOLDED = 0.68, 0.85  # correlation of two signatures
ALIKE = 0.73  # the mean of that and the correlation of the sketches' detail
LOOKED_AT = 3  # of each picture's nearest
NEW_A_CELL = 500
LARGEST_TRIM, EDGE = 0.08, 4  # as a share of a side; in pixels, of what a trim may have taken
PAIRS_A_STEP = 256
UPRIGHT = Pose(negative=False, mirrored=False, quarter_turns=0)
TURNS = [Pose(False, mirrored, turns) for mirrored in (False, True) for turns in range(4)][1:]


def alike_pairs(
    sketches: Pixels, new: Ints, progress: Progress = silent
) -> list[tuple[int, int, Pose]]:
    """Shortlist pairs of rows, the earlier first, of which one is `new`.

    `sketches` is (pictures, side, side). In the pose, the second looks like the first.
    """
    plain = _nearest(sketches, new, plain_waves(), SHIFTS, NEAR, part(progress, 0, 0.6))
    folded = _nearest(
        sketches, new, folded_waves(), [(0, 0)], NEAR_FOLDED, part(progress, 0.6, 0.7)
    )
    return sorted(
        [
            *_alike_in_detail(sketches, *plain, [UPRIGHT], part(progress, 0.7, 0.9)),
            *_alike_in_detail(sketches, *folded, TURNS, part(progress, 0.9, 1)),
        ]
    )


def _nearest(
    sketches: Pixels,
    new: Ints,
    waves: Floats,
    shifts: Sequence[tuple[float, float]],
    least: float,
    progress: Progress,
) -> tuple[Ints, Floats]:
    """Pair each new sketch with its nearest. Return (pairs, 2) rows, and their correlations."""
    filters = learn_filters(sketches, waves)
    # More cells for more new pictures keep the work in proportion to the dataset's size.
    cells = len(new) // NEW_A_CELL
    index = CellIndex(signatures(sketches, np.arange(len(sketches)), filters), cells)
    found: list[tuple[Ints, Ints, Floats]] = []
    for done, (x, y) in enumerate(shifts):
        progress(STAGE, done / len(shifts))
        queries = signatures(sketches, new, trimming(y, -y).T @ filters @ trimming(x, -x))
        found += index.near(queries, least, LOOKED_AT + 1)  # one of them is itself
    asked, others, nearness = map(np.concatenate, zip(*found, strict=True))
    pairs = np.column_stack([new[asked], others])
    pairs, nearness = _best_of_each(*(each[new[asked] != others] for each in (pairs, nearness)))
    order = np.lexsort((-nearness, pairs[:, 0]))
    kept = order[np.arange(len(order)) - np.searchsorted(pairs[:, 0], pairs[:, 0]) < LOOKED_AT]
    return _best_of_each(np.sort(pairs[kept], axis=1), nearness[kept])


def _best_of_each(pairs: Ints, nearness: Floats) -> tuple[Ints, Floats]:
    """Sort the pairs, and keep each once, with its highest value."""
    order = np.lexsort((-nearness, pairs[:, 1], pairs[:, 0]))
    firsts = order[np.diff(pairs[order], axis=0, prepend=-1).any(axis=1)]
    return pairs[firsts], nearness[firsts]


def _alike_in_detail(
    sketches: Pixels, pairs: Ints, nearness: Floats, turns: Sequence[Pose], progress: Progress
) -> Iterator[tuple[int, int, Pose]]:
    """Keep the pairs whose detail agrees too, each in the one of `turns` that fits it best."""
    for start in range(0, len(pairs), PAIRS_A_STEP):
        progress(STAGE, start / len(pairs))
        some = pairs[start : start + PAIRS_A_STEP]
        first, second = (_detail(sketches[rows]) for rows in some.T)
        turned = np.stack([turn.of(second) for turn in turns])
        turn = np.abs(np.einsum("pyx,tpyx->tp", first, turned)).argmax(axis=0)
        fits = _correlation_once_aligned(first, turned[turn, np.arange(len(some))])
        for row in np.flatnonzero(np.abs(fits) + nearness[start:][: len(some)] >= 2 * ALIKE):
            pose = turns[turn[row]]._replace(negative=bool(fits[row] < 0))
            yield int(some[row, 0]), int(some[row, 1]), pose


def _detail(sketches: Pixels) -> Floats:
    """Keep the finest detail, as strong everywhere, so that no caption or frame outweighs it."""
    greys = sketches.astype(np.float32)
    fine = greys - _blurring(0.6) @ greys @ _blurring(0.6).T
    return np.asarray(fine / np.sqrt(_blurring(2) @ fine**2 @ _blurring(2).T + 0.5))


def _correlation_once_aligned(first: Floats, second: Floats) -> Floats:
    """Correlate each two middles, after the best trim of the second's rows and columns."""
    middle = np.zeros(first.shape[1:], np.float32)
    middle[EDGE:-EDGE, EDGE:-EDGE] = 1
    first, trims = first * middle, _trims()

    def best(gains: Floats) -> Floats:
        fits = gains.reshape(len(gains), -1) @ trims.reshape(len(trims), -1).T
        return np.asarray(trims[np.abs(fits).argmax(axis=1)])

    # Given the trim of the columns, the fit is linear in that of the rows, and the other way round.
    across: Floats = np.eye(SKETCH_SIDE, dtype=np.float32)
    for _ in range(2):
        down = best(first @ across @ second.swapaxes(1, 2))
        across = best(first.swapaxes(1, 2) @ down @ second)
    moved = down @ second @ across.swapaxes(1, 2) * middle
    return np.asarray((unit_rows(first) * unit_rows(moved)).sum(axis=1))


@cache
def _trims() -> Floats:
    """List the ways to trim a line, and to undo that."""
    shares = np.linspace(0, LARGEST_TRIM, 8)
    return np.stack(
        [trimming(sign * a, sign * b) for sign, a, b in product((1, -1), shares, shares)]
    )


@cache
def _blurring(spread: float) -> Floats:
    """Make the matrix of a Gaussian blur along a line."""
    away = np.subtract.outer(np.arange(SKETCH_SIDE), np.arange(SKETCH_SIDE))
    weights = np.exp(-((away / spread) ** 2) / 2) * (np.abs(away) <= 4 * spread)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True), np.float32)
