"""An item in another, from candidates and features that are made by hand."""

import numpy as np
import pytest

from engine.basics.progress import silent
from engine.ml.heads.kit import Kit
from engine.ml.heads.prototypes import fit_prototypes
from engine.ml.masks.rle import Rle
from engine.ml.segmenters.choosing import Candidates
from engine.training.features import FeatureStore
from engine.training.finder import HELD, Finder, Survey

RACK, VIAL, SCRAP = np.eye(3)


def square(start, end):
    bitmap = np.zeros((100, 100), bool)
    bitmap[start:end, start:end] = True
    return Rle.encode(bitmap)


@pytest.mark.parametrize(
    ("inner", "doubts"), [(VIAL, [None, HELD]), (RACK, [None]), (SCRAP, [None])]
)
def test_only_an_item_of_another_class_is_found_in_an_item(workspace, monkeypatch, inner, doubts):
    looks, labels = np.array([RACK, RACK, VIAL, VIAL]), np.array([0, 0, 1, 1])
    kit = Kit.of(fit_prototypes(looks, labels, 2, [(3, 1)]), looks, labels, np.empty((0, 3)))
    candidates = Candidates([square(10, 90), square(40, 60)], {"expected IoU": np.ones(2)})
    monkeypatch.setattr(Candidates, "chances", lambda *_: np.array([0.9, 0.3]))
    monkeypatch.setattr(Finder, "survey", lambda *_: Survey(candidates, np.array([RACK, inner])))
    found = Finder(FeatureStore(workspace), silent).find(np.zeros((100, 100, 3), np.uint8), kit)
    assert [item.doubt for item in found] == doubts
