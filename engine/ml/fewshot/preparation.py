"""Clean-up, 128 px crops and the 80 augmentations (section 2.1)."""

import cv2
import numpy as np

from engine.ml.arrays import Bitmap, Pixels
from engine.ml.masks.rle import Box

SIDE, FRAME = 128, 20
FLIPS, TURNS = 4, 20
AUGMENTATIONS = FLIPS * TURNS
PAPER_KERNEL, PAPER_PHOTO_SIDE = 5, 4264
SMALLEST_PIECE = 0.1  # of the largest. The paper keeps one piece, which would cut up ECG leads


def cleaned(mask: Bitmap) -> Bitmap:
    """Erode and dilate, with the paper's kernel scaled to the photo, and drop stray pieces."""
    side = round(PAPER_KERNEL * max(mask.shape) / PAPER_PHOTO_SIDE) | 1
    opened = cv2.morphologyEx(
        mask.astype(np.uint8), cv2.MORPH_OPEN, np.ones((side, side), np.uint8)
    )
    count, pieces, stats, _ = cv2.connectedComponentsWithStats(opened)
    if count == 1:
        return mask  # it is thinner than the kernel all over
    areas = stats[1:, cv2.CC_STAT_AREA]
    return np.isin(pieces, 1 + np.flatnonzero(areas >= SMALLEST_PIECE * areas.max()))


def coupled_crop(pixels: Pixels, mask: Bitmap) -> Pixels:
    """(SIDE, SIDE, 4): the object on black inside its frame, and its mask as the last channel."""
    box = Box(*cv2.boundingRect(mask.astype(np.uint8)))
    inside = mask[box.slices][..., None]
    coupled = np.dstack([pixels[box.slices] * inside, inside * np.uint8(255)])
    scale = (SIDE - 2 * FRAME) / max(box.width, box.height)
    width, height = max(1, round(box.width * scale)), max(1, round(box.height * scale))
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    crop = np.zeros((SIDE, SIDE, 4), np.uint8)
    place = Box((SIDE - width) // 2, (SIDE - height) // 2, width, height)
    crop[place.slices] = cv2.resize(coupled, (width, height), interpolation=method)
    return crop


def augmented(crop: Pixels, number: int) -> Pixels:
    """Apply one of the AUGMENTATIONS: a flip, then a turn about the mask's centre. 0 is none."""
    flip, turn = divmod(number, TURNS)
    flipped = np.ascontiguousarray(crop[:: -1 if flip & 2 else 1, :: -1 if flip & 1 else 1])
    moments = cv2.moments(flipped[..., 3])
    mass = moments["m00"] or 1
    turning = cv2.getRotationMatrix2D(
        (moments["m10"] / mass, moments["m01"] / mass), turn * 360 / TURNS, 1
    )
    return np.asarray(cv2.warpAffine(flipped, turning, (SIDE, SIDE)), np.uint8)


def mask_crop(mask: Bitmap) -> Bitmap:
    """Frame a mask as the autoencoder takes it."""
    return coupled_crop(np.zeros((*mask.shape, 3), np.uint8), mask)[..., 3] > 127
