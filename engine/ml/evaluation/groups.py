"""Groups: images that must stay on one side of every split."""

from collections.abc import Hashable, Iterable, Mapping

import scipy


def connect(links: Mapping[int, Iterable[Hashable]]) -> dict[int, int]:
    """Group images by what each is linked to, such as its patient and its pixels.

    Links chain: a copy filed under another patient joins both patients. A group is numbered by
    its first image.
    """
    sets = scipy.cluster.hierarchy.DisjointSet(links)
    first_with: dict[Hashable, int] = {}
    for image, keys in links.items():
        for key in keys:
            sets.merge(image, first_with.setdefault(key, image))
    return {
        image: first for members in sets.subsets() for first in [min(members)] for image in members
    }
