import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps

from engine.ml.evaluation import copy_search
from engine.ml.evaluation.confounding import at_most
from engine.ml.evaluation.copies import Pose, sketch, unpack
from engine.ml.evaluation.copy_search import UPRIGHT, alike_pairs
from engine.ml.evaluation.neighbours import CellIndex


def clouds(count):
    """Smooth pictures that share most of what they show, as chests do."""
    rng = np.random.default_rng(0)
    shared, *own = (
        cv2.resize(each, (96, 96), interpolation=cv2.INTER_CUBIC)
        for each in rng.normal(size=(count + 1, 16, 16))
    )
    return [
        Image.fromarray((128 + 30 * shared + 12 * each).clip(0, 255).astype("u1")) for each in own
    ]


def test_copies_and_little_else_are_shortlisted_from_a_dataset_of_many_cells(monkeypatch):
    monkeypatch.setattr(copy_search, "NEW_A_CELL", 25)
    pictures = clouds(1000)
    copies = [
        (ImageOps.crop(pictures[0], 3), UPRIGHT),
        (ImageOps.crop(pictures[1], (0, 0, 0, 5)), UPRIGHT),
        (ImageOps.mirror(pictures[2]), Pose(False, True, 0)),
        (ImageOps.invert(ImageOps.crop(pictures[3], 3)), Pose(True, False, 0)),
        (pictures[4].transpose(Image.Transpose.ROTATE_270), Pose(False, False, 1)),
    ]
    sketches = unpack([sketch(each) for each in (*pictures, *(copy for copy, _ in copies))])
    expected = [(row, 1000 + row, pose) for row, (_, pose) in enumerate(copies)]
    found = alike_pairs(sketches, np.arange(1005))
    assert set(expected) <= set(found)
    assert len(found) < 50
    assert set(alike_pairs(sketches, np.array([1, 1002]))) & set(expected) == set(expected[1:3])


@pytest.mark.parametrize("count", [1, 2, 40])
def test_blank_pictures_are_nobodys_copies(count):
    sketches = np.full((count, 32, 32), 77, np.uint8)
    assert alike_pairs(sketches, np.arange(count)) == []


def test_one_cell_gives_what_a_full_search_does():
    vectors = np.random.default_rng(0).normal(size=(300, 6))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    found = CellIndex(vectors, 1).near(vectors[:50], 0.9, 300)
    pairs = {pair for asked, rows, _ in found for pair in zip(asked, rows, strict=True)}
    assert pairs == set(map(tuple, np.argwhere(np.abs(vectors[:50] @ vectors.T) >= 0.9)))


def test_a_sample_keeps_rare_classes_whole_and_draws_only_from_the_rows_given():
    labels = np.repeat([0, 1, 2], [1000, 20, 400])
    rows = np.arange(0, len(labels), 2)
    drawn = at_most(110, rows, labels)
    assert np.bincount(labels[drawn]).tolist() == [50, 10, 50]
    assert len(np.intersect1d(drawn, rows)) == 110
