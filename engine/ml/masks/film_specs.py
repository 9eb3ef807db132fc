"""The features by which films are classified: the class token, and then the zones of the lungs."""

from functools import partial

from engine.ml.arrays import Pixels
from engine.ml.masks import crops
from engine.ml.masks.feature_specs import FILM, Cutout, FeatureSpec
from engine.ml.networks.registry import Pooling, Readout

READOUT = Readout(Pooling.LUNG_ZONES, int8=True)
TRIMS = (0.03, 0.06)  # of each side


def _closer(cutout: Cutout, size: int, trim: float) -> list[Pixels]:
    """View the film with its edges trimmed, so that the patches fall elsewhere on the lungs."""
    height, width = cutout.pixels.shape[:2]
    top, left = int(trim * height), int(trim * width)
    return crops.film_views(cutout.pixels[top : height - top, left : width - left], size)


ZONES = FeatureSpec("lung zones", FILM.views, readout=READOUT)
CLOSER_ZONES = tuple(
    FeatureSpec(f"lung zones, less {trim:.0%}", partial(_closer, trim=trim), readout=READOUT)
    for trim in TRIMS
)
BY_ZONE = (ZONES, *CLOSER_ZONES)
