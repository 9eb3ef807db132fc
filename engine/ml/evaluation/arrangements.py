"""Tells whether two table photos show one arrangement, from where their labelled items lie."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

Places: TypeAlias = Mapping[int, tuple[complex, complex]]  # by class: a box's middle and its size

SLACK = 0.12  # of an item's size


def places_of(boxes: Iterable[tuple[int, Sequence[int]]]) -> Places:
    """Turn pairs of a class and a box into places. Of a class's several, the last one stands."""
    sized = ((label, complex(*box[:2]), complex(*box[2:])) for label, box in boxes)
    return {label: (corner + size / 2, size) for label, corner, size in sized}


def same_arrangement(one: Places, other: Places) -> bool:
    """Check that one turn, shift and zoom of the camera brings the shared items onto each other.

    Any two points can be brought so, so two items must also keep their boxes' shapes.
    """
    shared = [key for key in one if key in other]
    if len(shared) < 2 or (len(shared) == 2 and max(len(one), len(other)) > 2):
        return False
    here, there = ([layout[key][0] for key in shared] for layout in (one, other))
    here, there = ([point - sum(each) / len(each) for point in each] for each in (here, there))
    if not (spread := sum(abs(point) ** 2 for point in here)):
        return False
    move = sum(b * a.conjugate() for a, b in zip(here, there, strict=True)) / spread
    for key, a, b in zip(shared, here, there, strict=True):
        before, after = abs(move) * one[key][1], other[key][1]
        change = abs(before - after) if len(shared) == 2 else abs(abs(before) - abs(after)) / 2
        if max(abs(move * a - b), change) > SLACK * abs(after):
            return False
    return True
