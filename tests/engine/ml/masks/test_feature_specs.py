import numpy as np

from engine.ml.masks import feature_specs
from engine.ml.masks.crops import BACKGROUND
from engine.ml.masks.feature_specs import Cutout


def silhouettes(mask):
    cutout = Cutout(np.zeros((*mask.shape, 3), np.uint8), None, mask)
    return [
        spec.views(cutout, 224)[0]
        for spec in (feature_specs.SILHOUETTE, feature_specs.COARSE_SILHOUETTE)
    ]


def test_a_coarse_silhouette_loses_fine_teeth_and_keeps_the_body():
    bar = np.zeros((60, 200), bool)
    bar[20:40] = True
    toothed = bar.copy()
    toothed[19, ::4] = True
    same = list(map(np.array_equal, silhouettes(bar), silhouettes(toothed)))
    assert same == [False, True]


def test_a_thin_lead_outlasts_a_coarse_silhouette():
    _, coarse = silhouettes(np.eye(2000, dtype=bool))
    assert coarse[[20, 112, 200], [20, 112, 200], :3].min() > BACKGROUND + 50
