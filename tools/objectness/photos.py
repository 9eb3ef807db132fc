"""One practice photo: items on a surface, among shadows, specks, hands and table edges."""

import cv2
import numpy as np
from numpy.random import Generator

from engine.ml.arrays import Bitmap, Floats, Pixels
from sample_data.draw.photos.items import ITEMS
from sample_data.draw.photos.parts import Part, moved
from sample_data.draw.photos.shading import render
from sample_data.draw.raster import blur, clouds
from tools.objectness import surfaces, things

SIZE = (640, 480)
SURFACES = (surfaces.drape, surfaces.towel, surfaces.bench, surfaces.tray, surfaces.tray)
THINGS = (things.scissors, things.tweezers, things.probe, things.packet)


def draw_photo(rng: Generator) -> tuple[Pixels, Bitmap]:
    """The photo, and where its items are."""
    picture = SURFACES[rng.integers(len(SURFACES))](SIZE, rng)
    if rng.random() < 0.4:
        picture = surfaces.with_table_edge(picture, SIZE, rng)
    for _ in range(rng.integers(12)):
        speck = tuple(rng.integers(SIZE).tolist())
        cv2.circle(picture, speck, int(rng.integers(1, 4)), [rng.choice([0.05, 0.9])] * 3, -1)
    if rng.random() < 0.3:
        shadow = _layers(_any_item(rng), rng.uniform(1.5, 3), rng.uniform(0, SIZE), rng)[..., 3]
        picture *= 1 - rng.uniform(0.2, 0.6) * blur(shadow, rng.uniform(3, 10))[..., None]

    items = np.zeros(SIZE[::-1], bool)
    count = int(rng.choice([1, 2, 3, 5, 8]))
    scale = rng.uniform(1.6, 6 if count == 1 else 3) / count**0.35
    for _ in range(count):
        layers = _layers(_any_item(rng), scale, rng.uniform(0.1, 0.9, 2) * SIZE, rng)
        picture = _laid_on(picture, layers, rng)
        items |= layers[..., 4] > 0.5
    if rng.random() < 0.25:
        heading = rng.uniform(0, 2 * np.pi)
        middle = (0.5 - 0.4 * np.array([np.cos(heading), np.sin(heading)])) * SIZE
        layers = _layers(things.hand(rng), 1.3, middle, rng, heading)
        picture = _laid_on(picture, layers, rng)
        items &= layers[..., 4] <= 0.5
    return _photographed(picture, rng), items


def _any_item(rng: Generator) -> list[Part]:
    if rng.random() < 0.4:
        return ITEMS[str(rng.choice(list(ITEMS)))](rng, rng.random() < 0.5)
    return THINGS[rng.integers(len(THINGS))](rng)


def _layers(
    parts: list[Part], scale: float, middle: Floats, rng: Generator, heading: float | None = None
) -> Floats:
    """Red, green, blue, opacity and mask, on a sheet of the photo's size."""
    if heading is None:
        heading = rng.integers(4) * np.pi / 2 + rng.normal(0, rng.choice([0.05, 1]))
    parts = moved(parts, (0, 0), heading)
    sprite = render(parts, scale, np.array([0, -0.6, 0.8]))
    corner = np.min([part.points.min(axis=0) - part.radius for part in parts], axis=0)
    shift = np.column_stack([np.eye(2), np.rint(middle + corner * scale)])
    sheets = (sprite.colour, sprite.opacity, sprite.mask.astype(np.float32))
    return np.dstack([cv2.warpAffine(sheet, shift, SIZE) for sheet in sheets])


def _laid_on(picture: Floats, layers: Floats, rng: Generator) -> Floats:
    colour, opacity = layers[..., :3], layers[..., 3]
    colour = colour * (1 + rng.uniform(0, 0.3) * clouds(SIZE, 40, rng))[..., None]
    cast = cv2.warpAffine(opacity, np.column_stack([np.eye(2), rng.normal(0, 4, 2)]), SIZE)
    shadow = rng.uniform(0, 0.6) * blur(np.asarray(cast, np.float32), rng.uniform(1, 6))
    return np.asarray(picture * ((1 - shadow) * (1 - opacity))[..., None] + colour)


def _photographed(picture: Floats, rng: Generator) -> Pixels:
    if rng.random() < 0.25:
        picture = picture.mean(axis=2, keepdims=True).repeat(3, axis=2)
    exposure = rng.uniform(0.8, 1.25) + 0.08 * clouds(SIZE, 400, rng)
    picture = blur(picture * exposure[..., None], rng.uniform(0.4, 1.1))
    picture = picture + rng.normal(0, rng.uniform(0.002, 0.015), picture.shape)
    pixels = np.rint(picture.clip(0, 1) * 255).astype(np.uint8)
    _, jpeg = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(60, 95))])
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR), np.uint8)
