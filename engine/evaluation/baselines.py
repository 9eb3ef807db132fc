"""Answers that take no look at the image. A model is only as good as its lead over them."""

import numpy as np

from engine.arrays import Ints


def always_majority(labels: Ints) -> Ints:
    return np.full_like(labels, np.bincount(labels).argmax())


def by_source_alone(labels: Ints, sources: Ints, folds: Ints) -> Ints:
    """For each object, the class that its source is richest in, going by the other folds.

    Classes weigh the same, as they do for the model: a source stands for the class of which it
    holds the largest share.
    """
    answers = np.empty_like(labels)
    for fold in np.unique(folds):
        held_out = folds == fold
        table = np.zeros((sources.max() + 1, labels.max() + 1))
        np.add.at(table, (sources[~held_out], labels[~held_out]), 1)
        richest = (table / np.maximum(table.sum(axis=0), 1)).argmax(axis=1)
        richest[table.sum(axis=1) == 0] = table.sum(axis=0).argmax()
        answers[held_out] = richest[sources[held_out]]
    return answers
