"""Stratified folds that keep groups whole, and objects where they were."""

from collections.abc import Sequence
from itertools import islice

import numpy as np

from engine.ml.arrays import Ints

UNPLACED = 0


def assign_folds(
    labels: Ints, groups: Ints, n_folds: int, seed: int, earlier: Ints | None = None
) -> Ints:
    """Assign each object the fold, from 1, that holds it out. All arrays are (objects,).

    `earlier` gives the folds of a previous run, with UNPLACED for new objects. They are kept, so
    that runs stay comparable, unless edits have left them lopsided. The folds depend on the order
    of the rows, and not on how classes and groups are numbered.
    """
    label_of, group_of = _renumbered(labels), _renumbered(groups)
    counts = _tally(group_of, label_of, label_of.max() + 1)
    fresh = _deal(counts, np.full(len(counts), UNPLACED), n_folds, seed)
    if earlier is None:
        return fresh[group_of]

    votes = _tally(group_of, earlier, n_folds + 1)
    votes[:, UNPLACED] = 0
    kept = _deal(counts, votes.argmax(axis=1), n_folds, seed)
    lopsided = _largest_share(counts, kept) > max(2 / n_folds, _largest_share(counts, fresh))
    return (fresh if lopsided or len(np.unique(kept)) < n_folds else kept)[group_of]


def strata_of(labels: Ints, sources: Sequence[str]) -> Ints:
    """Number each pair of class and source, to be dealt as if it were a class."""
    return np.asarray(np.unique(sources, return_inverse=True)[1] * (labels.max() + 1) + labels)


def validation_rows(
    labels: Ints, sources: Sequence[str], groups: Ints, parts: int, seed: int
) -> np.ndarray:
    """Mark one part in `parts`: the one with most classes, of those that take none whole."""
    folds = assign_folds(strata_of(labels, sources), groups, parts, seed)
    n_classes = len(np.unique(labels))

    def merit(fold: int) -> tuple[bool, int]:
        left, taken = (len(np.unique(labels[rows])) for rows in (folds != fold, folds == fold))
        return left == n_classes, taken

    return np.asarray(folds == max(np.unique(folds), key=merit))


def balanced_by_source(labels: Ints, sources: Ints, order: Ints) -> Ints:
    """Pick the most rows that give every source one mix of classes. Early in `order` wins.

    A source that lacks a class gives none.
    """
    counts = _tally(sources, labels, labels.max() + 1)
    complete = counts.all(axis=1)
    if not complete.any():
        return np.empty(0, int)
    mix = counts[complete].sum(axis=0)
    quotas = np.ceil((counts / mix).min(axis=1, keepdims=True) * mix - 1e-9).astype(int)
    kept = [
        order[(sources[order] == source) & (labels[order] == label)][:quota]
        for (source, label), quota in np.ndenumerate(quotas)
    ]
    return np.sort(np.concatenate(kept))


def in_order_met(values: Ints) -> list[int]:
    """List the distinct values, in the order of their first rows."""
    return list(dict.fromkeys(values.tolist()))


def _renumbered(values: Ints) -> Ints:
    """Number the distinct values from 0, in the order of their first rows."""
    _, firsts, places = np.unique(values, return_index=True, return_inverse=True)
    return np.asarray(firsts.argsort().argsort()[places])


def _tally(rows: Ints, columns: Ints, width: int) -> Ints:
    table = np.zeros((rows.max() + 1, width), dtype=int)
    np.add.at(table, (rows, columns), 1)
    return table


def _deal(counts: Ints, folds: Ints, n_folds: int, seed: int) -> Ints:
    """Put each unplaced group where its classes are scarcest. `counts` is (groups, classes)."""
    folds = folds.copy()
    totals = counts.sum(axis=0)
    shuffled = np.random.default_rng(seed).permutation(np.flatnonzero(folds == UNPLACED))
    # Groups that hold much of a class go first, while there is still room to even them out.
    weight = (counts[shuffled] / totals).max(axis=1)
    order = shuffled[np.argsort(-weight, kind="stable")]
    # The loop runs on plain lists, since numpy takes longer to be called than to do this.
    table = np.array([counts[folds == fold].sum(axis=0) for fold in range(1, n_folds + 1)])
    held, sizes, squares = table.T.tolist(), table.sum(axis=1).tolist(), (totals**2).tolist()
    turns, labels = np.nonzero(counts[order])
    contents = zip(labels.tolist(), counts[order[turns], labels].tolist(), strict=True)
    chosen = []
    for n_classes in np.bincount(turns).tolist():
        group = list(islice(contents, n_classes))
        crowding = held[group[0][0]]
        if n_classes > 1:
            crowding = [sum(held[c][f] * n / squares[c] for c, n in group) for f in range(n_folds)]
        _, _, best = min(zip(crowding, sizes, range(n_folds), strict=True))
        for label, count in group:
            held[label][best] += count
            sizes[best] += count
        chosen.append(best + 1)
    folds[order] = chosen
    return folds


def _largest_share(counts: Ints, folds: Ints) -> float:
    """Find the largest share of any one class that a single fold holds."""
    return max(
        float((counts[folds == f].sum(axis=0) / counts.sum(axis=0)).max()) for f in np.unique(folds)
    )
