import numpy as np
import pytest
from PIL import Image
from pycocotools import mask as coco

from db.errors import UserError
from engine.datasets.decoding.pixels import clean
from engine.datasets.intake.entries import Annotation
from engine.datasets.intake.labels.outlines import place
from tests.support import encoded, noise

PICTURE = clean(encoded(noise(0, (4, 3))), lossless=False)
RING = np.array([[1, 1, 1, 0], [1, 0, 1, 0], [1, 1, 1, 0]], dtype=bool)
COMPRESSED = coco.encode(np.asfortranarray(RING, dtype=np.uint8))["counts"].decode()


@pytest.mark.parametrize("counts", [[0, 4, 1, 4, 3], COMPRESSED])
def test_runs_go_down_the_columns_and_keep_holes(counts):
    outline = place(Annotation("ring", None, {"size": [3, 4], "counts": counts}), (4, 3), PICTURE)
    assert np.array_equal(outline.mask.decode(), RING)
    assert outline.box == (0, 0, 3, 3)


def test_polygons_of_one_object_are_joined():
    picture = clean(encoded(noise(0, (40, 30))), lossless=False)
    squares = [[0, 0, 10, 0, 10, 10, 0, 10], [20, 20, 30, 20, 30, 30, 20, 30]]
    assert place(Annotation("leads", None, squares), None, picture).mask.area == 200


def test_a_box_is_rounded_outwards_and_cut_to_the_image():
    outline = place(Annotation("x", (0.6, -1, 1.6, 9), None), (4, 3), PICTURE)
    assert (outline.box, outline.mask) == ((0, 0, 3, 3), None)


def test_a_box_drawn_on_the_sideways_photo_turns_with_it():
    tags = Image.Exif()
    tags[274] = 6  # shown turned a quarter clockwise, so the top left goes to the top right
    picture = clean(encoded(noise(0, (40, 30)), "JPEG", exif=tags), lossless=False)
    box = Annotation("x", (0, 0, 10, 5), None)
    assert place(box, (40, 30), picture).box == (25, 0, 5, 10)
    assert place(box, (30, 40), picture).box == (0, 0, 10, 5)


@pytest.mark.parametrize(
    ("box", "segmentation", "size", "reason"),
    [
        ((0, 0, 2, 2), None, (8, 6), "drawn on 8 by 6"),
        ((9, 9, 2, 2), None, None, "outside"),
        ((0.1, 0.1, 0.5, 0.5), None, None, "in pixels"),
        (None, {"size": [3, 4], "counts": [5, 99]}, None, "damaged"),
        (None, {"size": [3, 4], "counts": "0oo9"}, None, "damaged"),
        (None, {"size": [4, 3], "counts": [12]}, None, "another size"),
        (None, [[0, 0, 1e12, 0, 1, 1]], None, "damaged"),
    ],
)
def test_a_bad_annotation_is_refused_with_its_reason(box, segmentation, size, reason):
    with pytest.raises(UserError, match=reason):
        place(Annotation("x", box, segmentation), size, PICTURE)
