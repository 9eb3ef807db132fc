"""Kinds of feature: each is a set of views for a network, or a measurement of its own."""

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
from engine.ml.masks.scale_card import find_card
from engine.ml.networks.registry import Pooling, Readout

PATCHES = 64
CLASS_TOKEN = Readout()
Seen: TypeAlias = list[Pixels] | Floats  # views, or a measurement


@dataclass(frozen=True)
class Cutout:
    """An object with a little of its surroundings, or a whole picture."""

    pixels: Pixels
    box: Box | None = None
    mask: Bitmap | None = None
    whole: tuple[Pixels, Rle] | None = None  # the photo that it was cut from, and its mask there

    @classmethod
    def of(cls, pixels: Pixels, box: Box | None, mask: Rle | None) -> "Cutout":
        if mask is None:
            return cls(pixels, box)
        around = mask.box.padded(max(mask.box[2:]) // 20 + 2, mask.width, mask.height).slices
        inside = np.ascontiguousarray(mask.decode()[around])
        return cls(pixels[around], None, inside, (pixels, mask))


@dataclass(frozen=True)
class FeatureSpec:
    name: str
    # Squares of the given side. The list is empty where there is nothing to see.
    views: Callable[[Cutout, int], list[Pixels]] | None = None
    measure: Callable[[Cutout], Floats] | None = None
    readout: Readout = CLASS_TOKEN
    # How many patches of a masked view the network is shown. None shows it the whole view.
    patches: int | None = None

    @property
    def key(self) -> str:
        """Its part of a cached feature's key. Two precisions never share one."""
        name = f"{self.name} in int8" if self.readout.int8 else self.name
        return f"{name} on {self.patches} patches" if self.patches else name

    def see(self, cutout: Cutout, size: int) -> Seen:
        if self.measure:
            return self.measure(cutout)
        assert self.views is not None
        return self.views(cutout, size)


def _posed(cutout: Cutout, size: int) -> list[Pixels]:
    if cutout.mask is None:
        return crops.boxed_views(cutout.pixels, cutout.box, size)
    return crops.masked_views(cutout.pixels, cutout.mask, size)


def _end(cutout: Cutout, size: int, end: int) -> list[Pixels]:
    return [] if cutout.mask is None else [crops.end_views(cutout.pixels, cutout.mask, size)[end]]


def _silhouette(cutout: Cutout, size: int) -> list[Pixels]:
    if cutout.mask is None:
        return []
    return _posed(Cutout(np.full_like(cutout.pixels, 255), None, cutout.mask), size)


def _roughened(cutout: Cutout, size: int, half: int) -> list[Pixels]:
    """View it in two of the four poses, each in other light and with another rough mask."""
    rng = np.random.default_rng([half, *cutout.pixels.shape])
    views = []
    for pose in (2 * half, 2 * half + 1):
        gamma = np.exp(rng.normal(0, 0.3) + rng.normal(0, 0.07, 3))
        curves = (255 * (np.arange(256)[:, None] / 255) ** gamma).astype(np.uint8)
        relit = np.asarray(cv2.LUT(cutout.pixels, curves[:, None]), np.uint8)
        mask = None if cutout.mask is None else roughened(cutout.mask, rng)
        views.append(_posed(Cutout(relit, cutout.box, mask), size)[pose])
    return views


def _profile(cutout: Cutout) -> Floats:
    return np.full(PROFILE_LENGTH, np.nan) if cutout.mask is None else width_profile(cutout.mask)


def _length(cutout: Cutout) -> Floats:
    """Measure it in millimetres. Without the scale card it is NaN, never a size in pixels."""
    if cutout.whole and (card := find_card(cutout.whole[0])):
        return np.array([card.length_of(cutout.whole[1].decode())])
    return np.array([np.nan])


def _coarse_silhouette(cutout: Cutout, size: int) -> list[Pixels]:
    """View the silhouette with the stepped edge that distance or a poor camera gives it."""
    if cutout.mask is None:
        return []
    scale = min(0.5, size / max(cutout.mask.shape))
    sides = [max(1, round(scale * side)) for side in cutout.mask.shape[::-1]]
    small, coverage = (
        crops.resized(a, *sides) for a in (cutout.pixels, cutout.mask * np.uint8(255))
    )
    # Against its own peak, so that a lead which is now thinner than a pixel does not vanish.
    return _silhouette(Cutout(small, None, coverage >= coverage.max() / 2), size)


def _film(cutout: Cutout, size: int) -> list[Pixels]:
    return crops.film_views(cutout.pixels, size)


FILM = FeatureSpec("film", _film, readout=Readout(int8=True))
# A stored model of films that names no features takes one of these two.
FILM_IN_FLOAT = FeatureSpec("film", _film)
FILM_IN_DEPTH = FeatureSpec("film in depth", _film, readout=Readout(Pooling.IN_DEPTH))
POSED = FeatureSpec("posed", _posed, patches=PATCHES)
GLANCE = FeatureSpec("glance", lambda cutout, size: _posed(cutout, size)[:1], patches=PATCHES)
ENDS = tuple(FeatureSpec(f"end {end}", partial(_end, end=end), patches=PATCHES) for end in (0, 1))
SILHOUETTE = FeatureSpec("silhouette", _silhouette, patches=PATCHES)
COARSE_SILHOUETTE = FeatureSpec("coarse silhouette", _coarse_silhouette, patches=PATCHES)
ROUGHENED = tuple(
    FeatureSpec(f"roughened {half}", partial(_roughened, half=half), patches=PATCHES)
    for half in (0, 1)
)
PROFILE = FeatureSpec("profile", measure=_profile)
LENGTH = FeatureSpec("length", measure=_length)
