"""Answers that take no look at the image. A model is only as good as its lead over them."""

import numpy as np

from engine.ml.arrays import Floats, Ints


def always_majority(labels: Ints) -> Ints:
    return np.full_like(labels, np.bincount(labels).argmax())


def by_category_alone(categories: Ints, labels: Ints, taught: Ints, n_classes: int) -> Floats:
    """Score (objects, classes) from a category such as the source, fitted on `taught` rows.

    Classes weigh the same, as they do for the model: a source stands for the class of which it
    holds the largest share. One that was never seen leans, barely, to the commonest class.
    """
    table = np.zeros((categories.max() + 1, n_classes))
    np.add.at(table, (categories[taught], labels[taught]), 1)
    totals = table.sum(axis=0)
    prior = totals / totals.sum()
    shares = (table + prior) / totals.clip(1) * (1 + 1e-6 * prior)
    return np.asarray(shares / shares.sum(axis=1, keepdims=True))[categories]
