"""Reduces each sketch to a few numbers, which a copy shares and another picture does not.

They lie along the directions in which a dataset's pictures differ most from one another, and least
from trims of themselves (Fisher's discriminant), all scaled alike. What every chest, or every photo
from one camera, has in common then counts for little.
"""

from functools import cache

import numpy as np
import scipy

from engine.ml.arrays import Floats, Ints, Pixels
from engine.ml.evaluation.copies import SKETCH_SIDE, unit_rows

LENGTH = 48
WAVES, FOLDED_WAVES = 14, 12  # along each side: a trim scrambles finer ones
FADED = 0.3  # the share of a side, at each end, over which a sketch fades out: captions lie there
LEARNED_FROM = 4000  # sketches at most
TRIM = 0.05  # from each side, at most
# Imagined pictures of no subject steady what is learned from a small dataset.
IMAGINED, IMAGINED_NOISE = 100, 0.5
SKETCHES_A_STEP = 1024


def signatures(sketches: Pixels, rows: Ints, filters: Floats) -> Floats:
    """Give (rows, filters) unit vectors. Both arrays are (count, side, side)."""
    flat = filters.reshape(len(filters), -1).T
    found = np.empty((len(rows), len(filters)), np.float32)
    for start in range(0, len(rows), SKETCHES_A_STEP):
        some = np.s_[start : start + SKETCHES_A_STEP]
        greys = sketches[rows[some]].reshape(-1, len(flat)).astype(np.float32)
        found[some] = _scaled((greys - greys[:, :1]) @ flat)  # so a blank gives exactly 0
    return found


def learn_filters(sketches: Pixels, waves: Floats) -> Floats:
    """Mix `waves`, (waves, side, side), into the filters that give these sketches' signatures."""
    rng = np.random.default_rng(0)
    sample = sketches[rng.permutation(len(sketches))[:LEARNED_FROM]].astype(np.float32)
    trims = np.stack([trimming(*rng.uniform(0, TRIM, 2)) for _ in range(32)])
    down, across = trims[rng.integers(len(trims), size=(2, len(sample)))]
    whole, trimmed = (
        _scaled(unit_rows(each) @ waves.reshape(len(waves), -1).T).astype(float)
        for each in (sample, down @ sample @ across.swapaxes(1, 2))
    )
    # In any picture a wave's power falls with the square of its frequency. A trim disturbs it in
    # proportion to that square, and so disturbs all waves equally.
    slopes = sum((np.diff(waves, axis=axis) ** 2).sum(axis=(1, 2)) for axis in (1, 2))
    power = (waves**2).sum(axis=(1, 2)) / slopes
    imagined = IMAGINED / power.sum() * np.eye(len(waves))
    spreads, mixes = scipy.linalg.eigh(
        whole.T @ whole + imagined * power,
        (whole - trimmed).T @ (whole - trimmed) + imagined * IMAGINED_NOISE,
    )
    best = mixes[:, -LENGTH:] / np.sqrt(spreads[-LENGTH:])
    return np.tensordot(best.T, waves, 1).astype(np.float32)


def trimming(before: float, after: float) -> Floats:
    """Make the matrix that cuts these shares off a line's ends, and stretches what is left."""
    pixels = np.arange(SKETCH_SIDE)
    places = before * SKETCH_SIDE + (pixels + 0.5) * (1 - before - after) - 0.5
    away = places.clip(0, SKETCH_SIDE - 1)[:, None] - pixels
    lanczos = np.sinc(away) * np.sinc(away / 4) * (np.abs(away) < 4)
    return np.asarray(lanczos / lanczos.sum(axis=1, keepdims=True), np.float32)


@cache
def plain_waves() -> Floats:
    return _cosines(np.arange(WAVES)).reshape(-1, SKETCH_SIDE, SKETCH_SIDE)[1:]


@cache
def folded_waves() -> Floats:
    """Make waves that are the same however they lie, so that one search covers all poses."""
    waves = _cosines(2 * np.arange(FOLDED_WAVES))
    return np.asarray((waves + waves.swapaxes(0, 1))[np.triu_indices(FOLDED_WAVES)][1:])


def _cosines(frequencies: Ints) -> Floats:
    """Make (frequencies, frequencies, side, side) waves, each of which sums to 0."""
    places = (np.arange(SKETCH_SIDE) + 0.5) / SKETCH_SIDE
    window = np.sin(np.pi / 2 * (np.minimum(places, 1 - places) / FADED).clip(max=1)) ** 2
    lines = window * np.cos(np.pi * np.outer(frequencies, places))
    waves = np.einsum("iy,jx->ijyx", lines, lines)
    level = waves[0, 0] / waves[0, 0].sum()
    return np.asarray(waves - waves.sum(axis=(2, 3), keepdims=True) * level, np.float32)


def _scaled(rows: Floats) -> Floats:
    return np.asarray(rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-9))
