"""Stratified folds that keep groups whole, and objects where they were."""

import numpy as np

from engine.arrays import Ints

UNPLACED = 0


def assign_folds(
    labels: Ints, groups: Ints, n_folds: int, seed: int, earlier: Ints | None = None
) -> Ints:
    """The fold, from 1, in which each object is held out. All arrays are (objects,).

    `earlier` gives the folds of a previous run, with UNPLACED for new objects. They are kept, so
    that runs stay comparable, unless edits have left them lopsided.
    """
    _, label_of = np.unique(labels, return_inverse=True)
    _, group_of = np.unique(groups, return_inverse=True)
    counts = _tally(group_of, label_of, label_of.max() + 1)
    fresh = _deal(counts, np.full(len(counts), UNPLACED), n_folds, seed)
    if earlier is None:
        return fresh[group_of]

    votes = _tally(group_of, earlier, n_folds + 1)
    votes[:, UNPLACED] = 0
    kept = _deal(counts, votes.argmax(axis=1), n_folds, seed)
    lopsided = _largest_share(counts, kept) > max(2 / n_folds, _largest_share(counts, fresh))
    return (fresh if lopsided or len(set(kept)) < n_folds else kept)[group_of]


def _tally(rows: Ints, columns: Ints, width: int) -> Ints:
    table = np.zeros((rows.max() + 1, width), dtype=int)
    np.add.at(table, (rows, columns), 1)
    return table


def _deal(counts: Ints, folds: Ints, n_folds: int, seed: int) -> Ints:
    """Put each unplaced group where its classes are scarcest. `counts` is (groups, classes)."""
    folds = folds.copy()
    totals = counts.sum(axis=0)
    held = np.array([counts[folds == fold].sum(axis=0) for fold in range(1, n_folds + 1)])
    shuffled = np.random.default_rng(seed).permutation(np.flatnonzero(folds == UNPLACED))
    # Groups that hold much of a class go first, while there is still room to even them out.
    weight = (counts[shuffled] / totals).max(axis=1)
    for group in shuffled[np.argsort(-weight, kind="stable")]:
        crowding = held @ (counts[group] / totals**2)
        best = np.lexsort((held.sum(axis=1), crowding))[0]
        held[best] += counts[group]
        folds[group] = best + 1
    return folds


def _largest_share(counts: Ints, folds: Ints) -> float:
    """The most of any one class that a single fold holds."""
    return max(
        float((counts[folds == f].sum(axis=0) / counts.sum(axis=0)).max()) for f in set(folds)
    )
