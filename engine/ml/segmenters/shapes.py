"""Measures of masks in a sketch's pixels."""

import cv2
import numpy as np

from engine.ml.arrays import Bitmap
from engine.ml.masks.rle import Box
from engine.ml.segmenters.contract import Click
from engine.ml.segmenters.sketch import SIDE

SMALLEST_ITEM = SIDE**2 // 2500  # in pixels: a square whose side is a fiftieth of the photo's


def area(mask: Bitmap) -> int:
    return int(np.count_nonzero(mask))


def box_of(mask: Bitmap) -> Box:
    return Box(*cv2.boundingRect(mask.view(np.uint8)))


def length(mask: Bitmap) -> float:
    """The diagonal of its box."""
    box = box_of(mask)
    return float(np.hypot(box.width, box.height))


def share_within(mask: Bitmap, other: Bitmap) -> float:
    return area(mask & other) / max(1, area(mask))


def overlap(mask: Bitmap, other: Bitmap) -> float:
    """Intersection over union."""
    return area(mask & other) / max(1, area(mask | other))


def within(mask: Bitmap, box: Box) -> Bitmap:
    clipped = np.zeros_like(mask)
    clipped[box.slices] = mask[box.slices]
    return clipped


def grown(mask: Bitmap, reach: int) -> Bitmap:
    square = np.ones((2 * reach + 1, 2 * reach + 1), np.uint8)
    return np.asarray(cv2.dilate(mask.view(np.uint8), square) > 0)


def pieces(mask: Bitmap, smallest: int = 1, most: int = 100) -> list[Bitmap]:
    """Split a mask into its connected pieces, largest first."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    areas = stats[1:, cv2.CC_STAT_AREA]
    return [labels == n + 1 for n in np.argsort(-areas)[:most] if areas[n] >= smallest]


def deepest(mask: Bitmap) -> Click:
    """Make a click on the point farthest from a mask's outline."""
    box = box_of(mask)
    padded = np.pad(mask[box.slices], 1).view(np.uint8)
    _, _, _, (x, y) = cv2.minMaxLoc(cv2.distanceTransform(padded, cv2.DIST_L2, 3))
    return Click(box.x + x - 1, box.y + y - 1, True)


def covers(mask: Bitmap, click: Click) -> bool:
    return bool(mask[int(click.y), int(click.x)])


def edge_contact(mask: Bitmap, rim: int = 3) -> int:
    """Measure how much of the photo's edge a mask touches, give or take a sliver."""
    sides = mask[:rim].T, mask[-rim:].T, mask[:, :rim], mask[:, -rim:]
    return sum(int(side.any(axis=1).sum()) for side in sides)


def is_scenery(mask: Bitmap) -> bool:
    """Tell whether a mask runs along the photo's edge, as a floor does and an item does not."""
    contact = edge_contact(mask)
    return contact > SIDE / 2 or contact**2 > 4 * area(mask)


def is_backdrop(mask: Bitmap) -> bool:
    """Tell whether a mask fills half the photo, and reaches around most of its edge."""
    return area(mask) > mask.size / 2 and edge_contact(mask) > sum(mask.shape)


def is_sliver(mask: Bitmap) -> bool:
    """Tell whether a mask is the tip of something that lies outside the photo."""
    return edge_contact(mask) > 0 and length(mask) < SIDE / 7


def despeckled(mask: Bitmap) -> Bitmap:
    """Remove crumbs and pinholes. An item's separate parts and real holes are far larger."""
    if not mask.any():
        return mask
    speck = min(SMALLEST_ITEM / 5, area(mask) / 100)
    around = box_of(mask).padded(8, *mask.shape[::-1]).slices
    clean = mask.copy()
    for value in (True, False):
        _, labels, stats, _ = cv2.connectedComponentsWithStats(
            (clean[around] == value).view(np.uint8)
        )
        clean[around][(stats[:, cv2.CC_STAT_AREA] < speck)[labels] & (labels > 0)] = not value
    return clean
