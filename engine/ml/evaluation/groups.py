"""Groups: images that must stay on one side of every split."""

from collections.abc import Hashable, Iterable

import numpy as np
import scipy


def connect(images: Iterable[int], links: Iterable[tuple[int, Hashable]]) -> dict[int, int]:
    """Group images by what each is linked to, such as its patient and its pixels.

    Links chain: a copy filed under another patient joins both patients. A group is numbered by
    its first image.
    """
    first_with: dict[Hashable, int] = {}
    joined = [
        (image, first)
        for image, key in links
        if (first := first_with.setdefault(key, image)) != image
    ]
    ids = np.sort(np.fromiter(images, int))
    ends = np.searchsorted(ids, np.array(joined, int).reshape(-1, 2).T)
    graph = scipy.sparse.coo_array((np.ones(len(joined), bool), tuple(ends)), (len(ids), len(ids)))
    _, parts = scipy.sparse.csgraph.connected_components(graph, directed=False)
    firsts = np.unique(parts, return_index=True)[1]
    return dict(zip(ids.tolist(), ids[firsts[parts]].tolist(), strict=True))
