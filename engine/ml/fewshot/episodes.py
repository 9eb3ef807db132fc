"""Episodes: a support set and one query for each of some classes (sections 3.1 and 3.4.3)."""

from dataclasses import dataclass

import numpy as np

from engine.ml.arrays import Ints
from engine.ml.evaluation.folds import in_order_met

MAX_WAYS = 8  # the paper's whole task. More classes are met eight at a time


@dataclass(frozen=True)
class Episode:
    support: Ints  # rows, of (ways, n_shot)
    query: Ints  # rows, of (ways,)


def draw_episode(
    labels: Ints,
    groups: Ints,
    support_rows: Ints,
    query_rows: Ints,
    n_shot: int,
    rng: np.random.Generator,
) -> Episode:
    """Draw support and query from different groups, since a copy would be too easy a query."""
    shared = [label for label in in_order_met(labels[support_rows]) if label in labels[query_rows]]
    support, query = [], []
    for label in rng.permutation(shared)[:MAX_WAYS]:
        asked = rng.choice(query_rows[labels[query_rows] == label])
        others = support_rows[
            (labels[support_rows] == label) & (groups[support_rows] != groups[asked])
        ]
        if len(others):
            support.append(draw_support(others, n_shot, rng))
            query.append(asked)
    return Episode(np.array(support, dtype=int).reshape(-1, n_shot), np.array(query, dtype=int))


def draw_support(rows: Ints, n_shot: int, rng: np.random.Generator) -> Ints:
    """Different rows as far as they go, and then the same ones again."""
    return np.resize(rng.permutation(rows), n_shot)
