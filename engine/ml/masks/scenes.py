"""Lays cut-out items on a made-up table: on another surface, in other light, at another scale."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from engine.ml.arrays import Bitmap, Floats, Pixels
from engine.ml.masks.crops import resized
from engine.ml.masks.rle import Box

WIDTH, HEIGHT = SIZE = 640, 480
MOST_ITEMS = 7
GAP, TRIES = 9, 60  # in pixels between items, and places that are tried for each


def lay_out(
    items: Sequence[tuple[Pixels, Bitmap]], rng: Generator
) -> tuple[Pixels, list[Bitmap | None]]:
    """Draw a photo of these items. Each gets its mask there, or None if no room was left."""
    picture, taken = _surface(rng), np.zeros((HEIGHT, WIDTH), bool)
    masks: list[Bitmap | None] = []
    for pixels, mask in items:
        colour, opacity = _posed(pixels, mask, rng)
        if not (place := _free_place(opacity, taken, rng)):
            masks.append(None)
            continue
        cover = np.zeros((HEIGHT, WIDTH), np.float32)
        cover[place.slices] = opacity
        shadow = cv2.GaussianBlur(np.roll(cover, rng.integers(-4, 5, 2), (0, 1)), (0, 0), 3)
        picture *= ((1 - rng.uniform(0.1, 0.4) * shadow) * (1 - cover))[..., None]
        picture[place.slices] += colour * opacity[..., None]
        masks.append(cover > min(0.5, cover.max() / 2))
        taken |= cv2.dilate(cover, np.ones((2 * GAP + 1,) * 2, np.uint8)) > 0
    return _photographed(picture, rng), masks


def _surface(rng: Generator) -> Floats:
    """Draw a cloth, a bench or a tray: any colour, with folds, grain and uneven light."""
    colour = (rng.uniform(0.2, 0.85) + rng.normal(0, rng.uniform(0, 0.15), 3)).clip(0.05, 1)
    shade = 1 + 0.08 * _clouds(3, 3, rng) + rng.uniform(0, 0.06) * _clouds(24, 4, rng)
    shade += rng.uniform(0, 0.04) * _clouds(200, 150, rng)
    return np.asarray(shade[..., None] * colour, np.float32)


def _clouds(across: int, down: int, rng: Generator) -> Floats:
    knots = rng.normal(size=(down, across)).astype(np.float32)
    return np.asarray(cv2.resize(knots, SIZE, interpolation=cv2.INTER_CUBIC), np.float32)


def _posed(pixels: Pixels, mask: Bitmap, rng: Generator) -> tuple[Floats, Floats]:
    """Turn, slant and scale an item. Give its colour from 0 to 1, and its opacity."""
    box = Box(*cv2.boundingRect(mask.astype(np.uint8)))
    length = np.hypot(box.width, box.height)
    # A thin item is drawn longer than a stout one, as it would be on a real table.
    scale = rng.uniform(0.65, 1.1) * min(0.6 * HEIGHT / length, 0.2 * HEIGHT / mask.sum() ** 0.5)
    size = max(1, round(scale * box.width)), max(1, round(scale * box.height))
    layers = np.dstack(
        [resized(each[box.slices], *size) for each in (pixels, mask * np.uint8(255))]
    )
    angle = rng.uniform(0, 2 * np.pi)
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    slant = np.diag([1, rng.uniform(0.8, 1)]) @ turn
    corners = np.array([[0, 0], [size[0], 0], [0, size[1]], size]) @ slant.T
    moved = np.column_stack([slant, 2 - corners.min(axis=0)])
    extent = (np.ptp(corners, axis=0) + 5).astype(int).tolist()
    colour = cv2.warpAffine(layers[..., :3], moved, extent, borderMode=cv2.BORDER_REPLICATE)
    opacity = cv2.warpAffine(layers[..., 3], moved, extent)
    tight = Box(*cv2.boundingRect(opacity)).slices
    return colour[tight] / np.float32(255), opacity[tight] / np.float32(255)


def _free_place(opacity: Floats, taken: Bitmap, rng: Generator) -> Box | None:
    height, width = opacity.shape
    for _ in range(TRIES if opacity.size else 0):
        x, y = rng.integers(GAP, (WIDTH - width - GAP, HEIGHT - height - GAP))
        place = Box(int(x), int(y), width, height)
        if not taken[place.slices][opacity > 0].any():
            return place
    return None


def _photographed(picture: Floats, rng: Generator) -> Pixels:
    gamma = np.exp(rng.normal(0, 0.25) + rng.normal(0, 0.06, 3))
    lit = cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.3, 0.8)).clip(0, 1) ** gamma
    noisy = lit + rng.normal(0, rng.uniform(0.002, 0.012), lit.shape)
    return np.asarray(np.rint(noisy.clip(0, 1) * 255), np.uint8)
