"""Lays items on a drape and photographs them."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator
from scipy import ndimage, signal

from sample_data.draw.curves import turn
from sample_data.draw.photos.drape import draw_drape
from sample_data.draw.photos.items import ITEMS
from sample_data.draw.photos.parts import Part, moved
from sample_data.draw.photos.shading import Sprite, render
from sample_data.draw.raster import Floats, Mask, Size, blur

SINGLE_SIZE = (640, 480)
TABLE_SIZE = (1024, 768)
TABLE_GAP = 22
"""Pixels of bare drape between neighbours on a table."""
OVERHANG = 0.5
"""How much of an item's width the edge of a badly framed table may cut off."""


@dataclass(frozen=True)
class Light:
    tint: tuple[float, float, float]
    shadow_blur: float


DAYLIGHT = Light((1.0, 1.01, 1.03), shadow_blur=2.6)
NEON = Light((0.95, 1.04, 1.02), shadow_blur=1.8)
WARM = Light((1.07, 0.99, 0.86), shadow_blur=1.2)
LIGHTS = (DAYLIGHT, NEON, WARM)


@dataclass(frozen=True)
class Photo:
    picture: Floats
    masks: dict[str, Mask]
    """By the name of the item."""


def draw_single(name: str, light: Light, shift_threshold: bool, rng: Generator) -> Photo:
    lamp = _lamp(rng)
    parts = _posed(ITEMS[name](rng, False), shift_threshold, rng)
    extent = np.ptp(np.vstack([part.points for part in parts]), axis=0)
    extent += 2 * max(part.radius for part in parts)
    pixels_per_mm = min(float((SINGLE_SIZE / extent).min()), 5) * rng.uniform(0.66, 0.88)
    sprite = render(parts, pixels_per_mm, lamp)
    spare = np.subtract(SINGLE_SIZE, sprite.mask.shape[::-1])
    left, top = (spare * rng.uniform(0.25, 0.75, 2)).astype(int)
    sprite = _framed(sprite, left, top, SINGLE_SIZE)

    picture = _laid_on(draw_drape(SINGLE_SIZE, rng), sprite, light, lamp, pixels_per_mm)
    return Photo(_exposed(picture, light, rng.uniform(0.4, 0.7), rng), {name: sprite.mask})


def draw_table(light: Light, shift_threshold: bool, rng: Generator) -> Photo:
    lamp = _lamp(rng)
    pixels_per_mm = rng.uniform(1.6, 1.75)
    names = [str(name) for name in rng.permutation(list(ITEMS))[: rng.choice([6, 7, 8, 8, 8])]]
    other_brand_share = rng.choice([0.0, 0.4, 0.7])
    sprites = {}
    for name in names:
        parts = ITEMS[name](rng, rng.random() < other_brand_share)
        sprites[name] = render(_posed(parts, shift_threshold, rng), pixels_per_mm, lamp)
    sprites = _arranged(sprites, names[0] if rng.random() < 0.5 else None, rng)

    picture = draw_drape(TABLE_SIZE, rng)
    for sprite in sprites.values():
        picture = _laid_on(picture, sprite, light, lamp, pixels_per_mm)
    masks = {name: sprite.mask for name, sprite in sprites.items()}
    return Photo(_exposed(picture, light, rng.uniform(0.6, 1.2), rng), masks)


def _lamp(rng: Generator) -> Floats:
    """A unit vector towards a light somewhere beyond the far side of the table."""
    return np.append(turn((0, -0.6), rng.uniform(-1.2, 1.2)), 0.8)


def _posed(parts: list[Part], shift_threshold: bool, rng: Generator) -> list[Part]:
    """The item at any rotation, and foreshortened if the camera is tilted."""
    squash = rng.uniform(0.72, 0.82) if shift_threshold else 1.0
    parts = moved(parts, (0, 0), rng.uniform(0, 2 * np.pi))
    return [replace(part, points=part.points * (1, squash)) for part in parts]


def _arranged(sprites: dict[str, Sprite], cut_off: str | None, rng: Generator) -> dict[str, Sprite]:
    """Each sprite on a free spot of the table, with `cut_off` over the photo's edge."""
    taken = np.zeros(TABLE_SIZE[::-1], dtype=bool)
    arranged = {}
    # The largest go first, while there is still room for them.
    for name in sorted(sprites, key=lambda name: (name != cut_off, -sprites[name].mask.size)):
        sprite = sprites[name]
        if name == cut_off:
            height, width = sprite.mask.shape
            left, top = -int(OVERHANG * width), int(rng.integers(TABLE_SIZE[1] - height))
        else:
            left, top = _free_spot(taken, sprite.mask, rng)
        arranged[name] = _framed(sprite, left, top, TABLE_SIZE)
        taken |= arranged[name].mask
    return arranged


def _free_spot(taken: Mask, mask: Mask, rng: Generator) -> tuple[int, int]:
    blocked = np.pad(taken[1:-1, 1:-1], 1, constant_values=True)
    blocked = ndimage.maximum_filter(blocked, 2 * TABLE_GAP)
    # Keeping the whole box clear stops one item from nesting in the bend of another's lead.
    overlap = signal.fftconvolve(blocked.astype(float), np.ones(mask.shape), mode="valid")
    if overlap.min() > 0.5:
        overlap = signal.correlate(blocked.astype(float), mask.astype(float), "valid", "fft")
    top, left = rng.choice(np.argwhere(overlap < 0.5))
    return int(left), int(top)


def _framed(sprite: Sprite, left: int, top: int, size: Size) -> Sprite:
    """The sprite on a transparent sheet as large as the photo, which may cut some of it off."""
    height, width = sprite.mask.shape
    sheet = np.zeros((size[1] + 2 * height, size[0] + 2 * width, 5), np.float32)
    layers = np.dstack([sprite.colour, sprite.opacity, sprite.mask])
    sheet[height + top : 2 * height + top, width + left : 2 * width + left] = layers
    sheet = sheet[height:-height, width:-width]
    return Sprite(sheet[..., :3], sheet[..., 3], sheet[..., 4] > 0)


def _laid_on(
    picture: Floats, sprite: Sprite, light: Light, lamp: Floats, pixels_per_mm: float
) -> Floats:
    away_from_lamp = -5 * pixels_per_mm * lamp[1::-1]
    cast = ndimage.shift(sprite.opacity, away_from_lamp, order=0)
    shadow = 0.4 * blur(cast, light.shadow_blur * pixels_per_mm)
    contact = 0.25 * blur(sprite.opacity, 0.8 * pixels_per_mm)
    showing = (1 - shadow) * (1 - contact) * (1 - sprite.opacity)
    return np.asarray(picture * showing[..., None] + sprite.colour)


def _exposed(picture: Floats, light: Light, softness: float, rng: Generator) -> Floats:
    """What a phone makes of the scene: a colour cast, dark corners, blur and noise."""
    height, width = picture.shape[:2]
    y, x = np.meshgrid(np.linspace(-1, 1, height), np.linspace(-1, 1, width), indexing="ij")
    centre_x, centre_y = rng.uniform(-0.4, 0.4, 2)
    exposure = rng.uniform(0.97, 1.08) - 0.08 * ((x - centre_x) ** 2 + (y - centre_y) ** 2)
    picture = blur(picture * exposure[..., None] * light.tint, softness)
    return picture + rng.normal(0, 0.008, (height, width, 1))
