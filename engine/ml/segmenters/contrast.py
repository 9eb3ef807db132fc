"""The cheap way to find items: whatever differs from the plain surface that they lie on."""

from dataclasses import dataclass

import cv2
import numpy as np

from engine.ml.arrays import Bitmap, Floats, Pixels
from engine.ml.segmenters.shapes import SMALLEST_ITEM, area, grown, is_scenery, pieces, share_within

FAINTEST = 14  # of 255: the least difference that counts, however clean the surface
DARKEST_SHADOW = 0.5  # of the surface's brightness
# An item's outline changes by this much from one pixel to the next somewhere. A fold's does not.
SHARP = 7
ROUGH = 0.09  # the share of sharp pixels around the blobs from which a surface is not plain


@dataclass(frozen=True)
class Contrast:
    blobs: list[Bitmap]  # the patches that differ and could be items, largest first
    plain: bool  # false for a textured or mirroring surface, where blobs mean little


def contrast(pixels: Pixels) -> Contrast:
    colours = np.asarray(cv2.GaussianBlur(pixels, (0, 0), 1), np.float32)
    difference = _difference(colours, _surface(colours))
    # The lower quartile is the surface's own grain, even when items cover most of the photo.
    faint = max(FAINTEST, 6 * float(np.quantile(difference[::4, ::4], 0.25)))
    differs = difference > faint
    grey = cv2.cvtColor(colours, cv2.COLOR_RGB2GRAY)
    steep = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) > 2 * SHARP
    telling = steep & (difference > 1.5 * faint)
    blobs, taken = [], np.zeros_like(differs)
    # Grown first, to bridge the gap where a glint matches the surface.
    for piece in pieces(grown(differs, 2), SMALLEST_ITEM):
        blob = piece & differs
        size = area(blob)
        if size >= SMALLEST_ITEM and area(blob & telling) > size**0.5 and not is_scenery(blob):
            blobs.append(blob)
            taken |= blob
    return Contrast(blobs, share_within(~grown(taken, 6), steep) < ROUGH)


def _surface(colours: Floats) -> Floats:
    """Estimate the photo as it would be with nothing on it.

    A smooth sheet is fitted first, which passes under an item of any size. Folds and uneven
    light are then filled in from the pixels near that sheet.
    """
    height, width = colours.shape[:2]
    small = np.ascontiguousarray(colours[::5, ::5])
    y, x = np.meshgrid(*(np.linspace(-1, 1, side) for side in small.shape[:2]), indexing="ij")
    terms = np.stack([np.ones_like(x), x, y, x * x, x * y, y * y], axis=2)
    # An item is likelier in the middle, so the first guess comes from around it.
    sheet = np.median(small[np.maximum(abs(x), abs(y)) > 0.5], axis=0)
    for _ in range(5):
        distance = np.linalg.norm(small - sheet, axis=2)
        bare = distance <= max(FAINTEST, 2.5 * np.quantile(distance, 0.3))
        sheet = terms @ np.linalg.lstsq(terms[bare], small[bare])[0]
    weight = cv2.GaussianBlur(bare.astype(np.float32), (0, 0), 4)[..., None]
    folds = cv2.GaussianBlur((small - sheet) * bare[..., None], (0, 0), 4) / (weight + 0.05)
    return np.asarray(cv2.resize((sheet + folds).astype(np.float32), (width, height)))


def _difference(colours: Floats, surface: Floats) -> Floats:
    """Measure the difference from the surface. Mild dimming, as by a shadow, counts less."""
    brightness = np.sqrt(np.einsum("yxc,yxc->yx", surface, surface)) + 1e-3
    along = np.einsum("yxc,yxc->yx", colours, surface) / brightness
    hue = np.sqrt((np.einsum("yxc,yxc->yx", colours, colours) - along**2).clip(0))
    dimming = (brightness - along).clip(0, (1 - DARKEST_SHADOW) * brightness)
    light = (np.abs(along - brightness) - 0.5 * dimming) / np.float32(np.sqrt(3))
    return np.asarray(np.hypot(hue, light))
