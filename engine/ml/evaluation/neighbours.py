"""Finds the vectors that lie near a query, without holding each against every other.

It is an inverted file (Sivic and Zisserman, 2003): each vector is put in the cell of its nearest
centre, and a query looks only into the few cells that are nearest to it.
"""

from collections.abc import Iterator

import numpy as np

from engine.ml.arrays import Floats, Ints

PROBES = 4  # the cells that a query looks into
PRODUCTS_A_STEP = 500_000  # so that they stay in the processor's cache


class CellIndex:
    """Unit vectors, (rows, dimensions), in cells. A vector's opposite is as near as itself.

    With no more than `PROBES` cells, a query meets every row.
    """

    def __init__(self, vectors: Floats, cells: int) -> None:
        self.vectors = vectors
        picked = np.random.default_rng(0).permutation(len(vectors))
        self.centres = vectors[picked[: cells if cells > PROBES else 1]]
        self.members = self._by_cell(vectors, 1)

    def near(self, queries: Floats, least: float, most: int) -> Iterator[tuple[Ints, Ints, Floats]]:
        """Yield queries, rows and how near they are: from each cell, a query's `most` nearest."""
        for askers, members in zip(self._by_cell(queries, PROBES), self.members, strict=True):
            held = self.vectors[members].T
            for some in _steps(len(askers) if len(members) else 0, len(members) + 1):
                nearness = np.abs(queries[askers[some]] @ held)
                hits = np.flatnonzero(nearness.max(axis=1) >= least)
                best = _largest(nearness[hits], most)
                found = nearness[hits[:, None], best]
                hit, rank = np.nonzero(found >= least)
                yield askers[some][hits[hit]], members[best[hit, rank]], found[hit, rank]

    def _by_cell(self, vectors: Floats, each: int) -> list[Ints]:
        """List for every cell the rows that have it among their `each` nearest."""
        nearest = np.vstack(
            [
                _largest(np.abs(vectors[some] @ self.centres.T), each)
                for some in _steps(len(vectors), len(self.centres))
            ]
        )
        cells = nearest.ravel()
        ends = np.bincount(cells, minlength=len(self.centres)).cumsum()
        return np.split(np.argsort(cells, kind="stable") // nearest.shape[1], ends[:-1])


def _steps(rows: int, columns: int) -> Iterator[slice]:
    step = max(PRODUCTS_A_STEP // columns, 16)
    return (slice(start, start + step) for start in range(0, rows, step))


def _largest(values: Floats, count: int) -> Ints:
    """Find the columns of each row's largest values, which it overwrites. None may be negative."""
    # For so few, this is several times as fast as `argpartition`.
    columns = np.empty((len(values), min(count, values.shape[1])), int)
    for rank in range(columns.shape[1]):
        columns[:, rank] = values.argmax(axis=1)
        values[np.arange(len(values)), columns[:, rank]] = -1
    return columns
