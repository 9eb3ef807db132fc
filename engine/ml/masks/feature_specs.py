"""Ways to look at an object. Each gives views for the network, or is a measurement of its own."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

import cv2
import numpy as np

from engine.ml.arrays import Bitmap, Floats, Pixels
from engine.ml.masks import crops
from engine.ml.masks.geometry import PROFILE_LENGTH, roughened, width_profile
from engine.ml.masks.rle import Box, Rle

SIZE = 224
Seen: TypeAlias = list[Pixels] | Floats  # views, or a measurement


@dataclass(frozen=True)
class Cutout:
    """An object with a little of its surroundings, or a whole picture."""

    pixels: Pixels
    box: Box | None = None
    mask: Bitmap | None = None

    @classmethod
    def of(cls, pixels: Pixels, box: Box | None, mask: Rle | None) -> "Cutout":
        if mask is None:
            return cls(pixels, box)
        around = mask.box.padded(max(mask.box[2:]) // 20 + 2, mask.width, mask.height).slices
        return cls(pixels[around], None, np.ascontiguousarray(mask.decode()[around]))


@dataclass(frozen=True)
class FeatureSpec:
    name: str  # part of each cached feature's key
    views: Callable[[Cutout], list[Pixels]] | None = None  # none, where there is nothing to see
    measure: Callable[[Cutout], Floats] | None = None
    depths: tuple[int, ...] = (12,)  # the network's blocks after which its features are taken
    patches: bool = False  # whether the mean of its patches is taken too, beside the class token

    def see(self, cutout: Cutout) -> Seen:
        see = self.measure or self.views
        assert see is not None
        return see(cutout)


def _posed(cutout: Cutout) -> list[Pixels]:
    if cutout.mask is None:
        return crops.boxed_views(cutout.pixels, cutout.box, SIZE)
    return crops.masked_views(cutout.pixels, cutout.mask, SIZE)


def _silhouette(cutout: Cutout) -> list[Pixels]:
    return (
        []
        if cutout.mask is None
        else _posed(Cutout(np.full_like(cutout.pixels, 255), None, cutout.mask))
    )


def _roughened(cutout: Cutout, half: int) -> list[Pixels]:
    """Two of the four poses, each in other light and with another rough mask."""
    rng = np.random.default_rng([half, *cutout.pixels.shape])
    views = []
    for pose in (2 * half, 2 * half + 1):
        gamma = np.exp(rng.normal(0, 0.3) + rng.normal(0, 0.07, 3))
        curves = (255 * (np.arange(256)[:, None] / 255) ** gamma).astype(np.uint8)
        relit = np.asarray(cv2.LUT(cutout.pixels, curves[:, None]), np.uint8)
        mask = None if cutout.mask is None else roughened(cutout.mask, rng)
        views.append(_posed(Cutout(relit, cutout.box, mask))[pose])
    return views


def _profile(cutout: Cutout) -> Floats:
    return np.full(PROFILE_LENGTH, np.nan) if cutout.mask is None else width_profile(cutout.mask)


def _coarse_silhouette(cutout: Cutout) -> list[Pixels]:
    """With the stepped edge that it has when seen from far away, or by a poor camera."""
    if cutout.mask is None:
        return []
    scale = min(0.5, SIZE / max(cutout.mask.shape))
    size = [max(1, round(scale * side)) for side in cutout.mask.shape[::-1]]
    small, coverage = (
        crops.resized(a, *size) for a in (cutout.pixels, cutout.mask * np.uint8(255))
    )
    # Against its own peak, so that a lead which is now thinner than a pixel does not vanish.
    return _silhouette(Cutout(small, None, coverage >= coverage.max() / 2))


FILM = FeatureSpec("film", lambda cutout: crops.film_views(cutout.pixels, SIZE))
FILM_IN_DEPTH = FeatureSpec("film in depth", FILM.views, depths=(6, 8, 10, 12), patches=True)
POSED = FeatureSpec("posed", _posed)
SILHOUETTE = FeatureSpec("silhouette", _silhouette)
COARSE_SILHOUETTE = FeatureSpec("coarse silhouette", _coarse_silhouette)
ROUGHENED = tuple(
    FeatureSpec(f"roughened {half}", partial(_roughened, half=half)) for half in (0, 1)
)
PROFILE = FeatureSpec("profile", measure=_profile)
