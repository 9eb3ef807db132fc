from itertools import combinations
from math import dist

import numpy as np
from hypothesis import example, given, settings
from hypothesis import strategies as st

from engine.ml.masks.geometry import outlines
from engine.ml.masks.label_places import place_labels
from engine.ml.masks.rle import Box

boxes = st.builds(Box, *(st.integers(*ends) for ends in ((0, 440), (0, 280), (1, 200), (1, 200))))


@settings(max_examples=30)
@given(st.lists(boxes, max_size=25))
@example([Box(0, 0, 640, 480)] * 60)
def test_no_label_covers_an_item_or_another_label_and_all_are_in_view(items):
    labels = place_labels((640, 480), [outlines(box) for box in items])
    centres, (left, top, width, height) = [p.centre for p in labels.places], labels.view
    assert all(dist(*pair) >= 2 * labels.radius for pair in combinations(centres, 2))
    for x, y in centres:
        assert left < x < left + width and top < y < top + height
        for box in items:
            nearest = np.clip((x, y), box[:2], np.add(box[:2], box[2:]))
            assert dist((x, y), nearest) >= labels.radius


def test_a_label_stays_beside_its_item_and_on_the_picture_where_there_is_room():
    labels = place_labels((640, 480), [outlines(Box(0, 0, 300, 20))])
    (place,) = labels.places
    assert labels.view == (0, 0, 640, 480)
    assert dist(place.centre, place.points_at) < 2 * labels.radius
