"""What items lie on. Each surface is full of things that a search could take for an item."""

import cv2
import numpy as np
from numpy.random import Generator

from engine.ml.arrays import Floats
from sample_data.draw.photos.drape import draw_drape
from sample_data.draw.raster import Size, blur, clouds


def any_colour(rng: Generator) -> Floats:
    """As often dull as vivid."""
    return np.asarray(
        (rng.uniform(0.12, 0.9) + rng.normal(0, rng.uniform(0, 0.2), 3)).clip(0.03, 1)
    )


def drape(size: Size, rng: Generator) -> Floats:
    shade = draw_drape(size, rng).mean(axis=2)
    shade = (shade / shade.mean()) ** rng.uniform(0.3, 4)
    return np.asarray(shade[..., None] * any_colour(rng))


def towel(size: Size, rng: Generator) -> Floats:
    """Coarse cloth with seams, stripes and rolled edges."""
    along, across = _axes(size, rng)
    pitch = rng.uniform(0.6, 2)
    weave = np.sin(along * pitch) * np.sin(across * pitch) * rng.uniform(0, 0.2)
    shade = 1 + weave + rng.uniform(0.04, 0.2) * clouds(size, rng.uniform(1.5, 5), rng)
    picture = drape(size, rng)
    for _ in range(rng.integers(6)):
        distance = (along, across)[rng.integers(2)] + rng.uniform(-250, 250)
        distance = distance + 4 * clouds(size, 150, rng)
        if rng.random() < 0.3:
            picture[np.abs(distance) < rng.uniform(2, 14)] = any_colour(rng)
        else:
            fading = np.where(distance > 0, rng.uniform(2, 25), 1.5)
            shade *= 1 - rng.uniform(0.3, 0.9) * np.exp(-np.abs(distance) / fading)
    if rng.random() < 0.5:
        roll = (across + rng.uniform(-150, 150) + 4 * clouds(size, 150, rng)) / rng.uniform(25, 70)
        beside = 1 - 0.9 * np.exp(-np.abs(np.abs(roll) - 1) * rng.uniform(3, 12))
        shade *= np.where(np.abs(roll) < 1, 1.05 - 0.3 * roll**2 - 0.2 * roll, beside)
    return np.asarray(picture * shade[..., None])


def bench(size: Size, rng: Generator) -> Floats:
    """Plain, speckled, or with the grain of wood."""
    _, across = _axes(size, rng)
    grain = np.sin(across / rng.uniform(1, 6) + 4 * clouds(size, 160, rng))
    shade = 1 + 0.1 * clouds(size, 300, rng) + rng.choice([0, 0.12]) * grain
    shade += rng.choice([0.01, 0.1]) * clouds(size, rng.uniform(2, 8), rng)
    return np.asarray(shade[..., None] * any_colour(rng))


def tray(size: Size, rng: Generator) -> Floats:
    """A pressed tray on a bench, mostly of steel that mirrors the room."""
    along, across = _axes(size, rng)
    length, breadth = np.array(size) * rng.uniform(0.36, 0.6, 2)
    rim = _rounded_box(along, across, length, breadth, rng.uniform(30, 90))
    wall = rng.uniform(20, 50)
    relief = 14 * (rim / wall + 1).clip(0, 1) + 2 * np.sin(rim / 3) * (rim > -wall / 2)
    ribs = rng.integers(6)
    for rib in range(ribs):
        pitch = 2 * (breadth - wall - 10) / ribs
        middle = across + (rib - (ribs - 1) / 2) * pitch
        edge = _rounded_box(along, middle, length - wall - 30, 0.3 * pitch, 8)
        relief += 2 * (edge / 5).clip(-1, 0)
    relief = blur(relief, 1.5) + rng.uniform(1, 5) * clouds(size, rng.uniform(90, 250), rng)

    slope_y, slope_x = np.gradient(relief.astype(np.float32))
    y, x = np.mgrid[: size[1], : size[0]].astype(np.float32)
    room = _room(size, rng)
    mirrored = cv2.remap(
        room, x + 500 * slope_x, y + 500 * slope_y, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT
    )
    if rng.random() < 0.8:
        worn = blur(np.asarray(mirrored, np.float32), rng.uniform(0.6, 2)) + _smudges(size, rng)
        face = worn[..., None] * rng.normal(1, 0.02, 3)
    else:
        face = (1 + 0.7 * slope_y + 0.1 * mirrored)[..., None] * any_colour(rng)
    return np.where(rim[..., None] < 0, face, bench(size, rng) * rng.uniform(0.3, 1))


def with_table_edge(picture: Floats, size: Size, rng: Generator) -> Floats:
    """The surface ends near one side of the photo, and another shows beyond it."""
    along, _ = _axes(size, rng)
    along = along + rng.uniform(0, 4) * clouds(size, 90, rng)
    beyond = along - np.quantile(along, rng.uniform(0.78, 0.99))
    picture = np.where(beyond[..., None] > 0, bench(size, rng), picture)
    gap = np.abs(beyond) < rng.uniform(0, 5)
    return np.where(gap[..., None], picture * rng.uniform(0, 1), picture)


def _room(size: Size, rng: Generator) -> Floats:
    """What a tray mirrors: the ceiling, with the shapes of lamps, stands and the camera."""
    room = clouds(size, rng.uniform(70, 220), rng) + 0.3 * clouds(size, 35, rng)
    room = 0.55 + rng.uniform(0, 0.3) * np.tanh(room * rng.uniform(1, 8))
    room += 0.22 * clouds(size, 250, rng)
    for _ in range(rng.integers(7)):
        along, across = _axes(size, rng)
        along, across = (a + rng.normal(0, 90) + 4 * clouds(size, 50, rng) for a in (along, across))
        edge = _rounded_box(along, across, rng.uniform(10, 120), rng.uniform(8, 35), 8)
        shape = edge < 0 if rng.random() < 0.7 else np.abs(edge) < 3
        room += blur(shape.astype(np.float32), rng.uniform(1, 4)) * (rng.uniform(-0.2, 1) - room)
    return room


def _smudges(size: Size, rng: Generator) -> Floats:
    """Patches of scratches and dried drops."""
    patches = (clouds(size, rng.uniform(40, 120), rng) - rng.uniform(0, 1)).clip(0, 1)
    return np.asarray(0.3 * patches * (clouds(size, rng.uniform(2, 7), rng) - 0.6).clip(0))


def _axes(size: Size, rng: Generator) -> tuple[Floats, Floats]:
    """Each pixel's place on two axes through about the middle, mostly square to the photo."""
    y, x = np.mgrid[: size[1], : size[0]]
    x, y = x - size[0] * rng.uniform(0.4, 0.6), y - size[1] * rng.uniform(0.4, 0.6)
    angle = rng.integers(4) * np.pi / 2 + rng.normal(0, rng.choice([0.04, 0.5]))
    return x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)


def _rounded_box(x: Floats, y: Floats, length: float, breadth: float, corner: float) -> Floats:
    """The distance from its edge, negative inside. Length and breadth are from its middle."""
    x, y = np.abs(x) - length + corner, np.abs(y) - breadth + corner
    return np.asarray(np.hypot(x.clip(0), y.clip(0)) + np.maximum(x, y).clip(max=0) - corner)
