"""Finds the objects that a person sees in a mask, whatever its colours and however it was saved."""

from collections.abc import Iterator

import cv2
import numpy as np
from PIL import Image

from db.errors import UserError
from engine.ml.arrays import Bitmap, Ints, Pixels
from engine.ml.masks.rle import Rle

MOST_OBJECTS = 1000
VOID_COLOUR = 0xE0E0C0  # the border that Pascal VOC draws around objects
NEIGHBOURS = np.ones((3, 3), np.uint8)
SOFT_SHARE = 0.05  # of the pixels on edges, that lie between their neighbours' colours
SAME_COLOUR, NOISE = 32, 10  # of 255, in any channel
MOST_COLOURS = 32  # in a mask that is not exact
FLAT_SHARE = 0.7  # of neighbouring pixels that are equal, within objects
SAMPLED_SIDE = 320  # pixels, enough to tell a mask from a photo
EXACT_GROUND = 0.4  # of the ground's pixels that have its very value, even in a JPEG
SPECK_PIXELS, SPECK_SHARE = 20, 0.01  # a speck is below both, the second of the largest patch


def regions(image: Image.Image, *, apart: bool) -> list[Rle]:
    """Give a mask's objects: one for each colour or else each patch, or without `apart` one."""
    numbers, count = _numbered(image)
    if not apart:
        return [Rle.encode(numbers > 0)] if numbers.any() else []
    if count == 1:
        return list(patches(numbers > 0))
    check_count(count)
    columns = np.asfortranarray(numbers)  # as run lengths go
    masks = (Rle.encode(columns == number) for number in range(1, count + 1))
    return [mask for mask in masks if mask.area]


def patches(bitmap: Bitmap) -> Iterator[Rle]:
    _, numbers, stats, _ = cv2.connectedComponentsWithStats(bitmap.astype(np.uint8))
    kept = _without_specks(np.asarray(stats[1:, cv2.CC_STAT_AREA], dtype=np.int32)) + 1
    check_count(len(kept))
    columns = np.asfortranarray(numbers)
    return (Rle.encode(columns == number) for number in kept)


def check_count(count: int) -> None:
    if count > MOST_OBJECTS:
        raise UserError(f"Its mask has more than the limit of {MOST_OBJECTS:,} objects or colours.")


def packed(pixels: Pixels) -> Ints:
    return np.asarray(pixels @ np.array([1 << 16, 1 << 8, 1], dtype=np.int32))


def looks_like_a_mask(image: Image.Image) -> bool:
    """Tell a mask from a photo, even one on a plain ground: its objects are flat too."""
    if (step := max(image.size) // SAMPLED_SIDE) > 1:
        size = (image.width // step + 1, image.height // step + 1)
        image = image.resize(size, Image.Resampling.NEAREST)
    values, _ = _read(image)
    pixels, is_ground = _channels(image, values), values == _ground(values)
    away = _distance(pixels, pixels[is_ground][0] if is_ground.any() else 0 * pixels[0, 0])
    is_even = (values[:, 1:] == values[:, :-1])[~is_ground[:, 1:] & ~is_ground[:, :-1]]
    if not is_even.size or is_even.mean() > FLAT_SHARE:
        return True
    if is_ground.sum() < EXACT_GROUND * (away <= NOISE).sum():
        return False
    # Smoothed or compressed, its largest object is still mostly of one strong colour.
    count, numbers = cv2.connectedComponents((away > SAME_COLOUR).astype(np.uint8))
    if count == 1 or not is_ground.any():
        return count == 1
    largest = numbers == np.bincount(numbers[away > SAME_COLOUR].astype(np.int32)).argmax()
    colour = _palette(pixels[largest], most=1)[0]
    is_one_colour = (_distance(pixels[largest], colour) <= 2 * NOISE).mean() > 0.5
    return bool(is_one_colour and np.median(away[largest]) > 3 * SAME_COLOUR)


def _without_specks(areas: Ints) -> Ints:
    return np.flatnonzero(areas >= min(SPECK_PIXELS, SPECK_SHARE * areas.max(initial=0)))


def _numbered(image: Image.Image) -> tuple[Ints, int]:
    """Number each object's pixels from 1, and the ground's 0."""
    values, is_transparent = _read(image)
    ground = 0 if is_transparent else _ground(values)
    levels = np.unique(values)
    if len(levels) > 2:
        flat = _flat(values)
        if _is_soft(values, flat, ground):
            return _sharpened(_channels(image, values), values, ground, image.format == "JPEG")
        values = np.where(np.isin(values, _voids(values, levels, ground)), ground, values)
        levels = np.unique(values)
    numbers = np.cumsum(levels != ground) * (levels != ground)
    return numbers.astype(np.int32)[np.searchsorted(levels, values)], int(numbers.max())


def _read(image: Image.Image) -> tuple[Ints, bool]:
    """Give a number for each grey or colour, and whether 0 stands for what is transparent."""
    if image.mode.startswith(("I", "F")):
        values = np.nan_to_num(np.asarray(image, dtype=np.float64), posinf=0, neginf=0)
        is_shares = image.mode == "F" and values.max() <= 1
        return (values * (255 if is_shares else 1)).round().clip(0, 2**24).astype(np.int32), False
    if image.mode in ("1", "L") and not image.has_transparency_data:
        return np.asarray(image.convert("L")).astype(np.int32), False
    pixels = np.asarray(image.convert("RGBA"))
    colours, alpha = packed(pixels[..., :3]), pixels[..., 3]
    if alpha.min() > alpha.max() / 2:
        is_grey = not np.ptp(pixels[..., :3], axis=2).any()
        return (pixels[..., 0].astype(np.int32) if is_grey else colours), False
    # On a transparent ground, black is a colour like any other.
    return np.asarray((colours + 1) * (alpha > alpha.max() / 2)), True


def _channels(image: Image.Image, values: Ints) -> Ints:
    """(height, width, channels) from 0 to 255, in which a smooth edge is a blend."""
    if image.mode.startswith(("1", "L", "I", "F")) and not image.has_transparency_data:
        return (values.astype(np.float32) * 255 / max(1, values.max())).astype(np.int16)[..., None]
    pixels = np.asarray(image.convert("RGBA")).astype(np.int16)
    pixels[values == 0] = pixels[values == 0][:1]
    return pixels


def _ground(values: Ints) -> int:
    """The ground is the commonest value around the rim. Black needs only a part of it."""
    rim = np.concatenate([values[0], values[-1], values[:, 0], values[:, -1]])
    corners = values[[0, 0, -1, -1], [0, -1, 0, -1]]
    found, counts = np.unique(rim, return_counts=True)
    commonest = int(found[counts.argmax()])
    levels = np.unique(values)
    is_uniform_white = len(levels) == 1 and commonest == 255
    if is_uniform_white or (rim == 0).mean() > 0.25 or (corners == 0).sum() > 1:
        return 0
    return 0 if _are_indexes(levels[levels != 255]) else commonest


def _are_indexes(levels: Ints) -> bool:
    """Whether values count objects or classes, and were not chosen to be seen."""
    is_dense = 0 < levels.max(initial=0) <= 2 * len(levels) + 20
    return bool(is_dense and (levels.max() < 200 or len(levels) + 1 >= levels.max()))


def _extremes(values: Ints) -> tuple[Ints, Ints]:
    grid = values.astype(np.float32)  # exact up to 2**24
    return np.asarray(cv2.erode(grid, NEIGHBOURS)), np.asarray(cv2.dilate(grid, NEIGHBOURS))


def _flat(values: Ints) -> Bitmap:
    least, most = _extremes(values)
    return np.asarray(least == most)


def _is_soft(values: Ints, flat: Bitmap, ground: int) -> bool:
    """Whether edges hold values that fill no area, and lie between those of their neighbours."""
    least, most = _extremes(values)
    edge = values[~flat]
    between = (least[~flat] < edge) & (edge < most[~flat])
    solid = np.unique(values[flat])
    blends = between & ~np.isin(edge, [*solid, ground, VOID_COLOUR])
    return bool(blends.sum() > SOFT_SHARE * len(edge))


def _voids(values: Ints, levels: Ints, ground: int) -> list[int]:
    """Find the value that means "not decided": 255 among indexes, or a border around objects."""
    if VOID_COLOUR in levels:
        return [VOID_COLOUR]
    white = int(levels[-1])
    if white not in (255, 0xFFFFFF, 0xFFFF) or white == ground:
        return []
    others = (values != white) & (values != ground)
    around = values[(cv2.dilate(others.astype(np.uint8), NEIGHBOURS) > 0) & ~others]
    is_border = (around == white).mean() > 0.8 and others.sum() * 4 > (values == white).sum()
    return [white] if is_border or (levels[-2] < 200 and _are_indexes(levels[:-1])) else []


def _distance(pixels: Ints, colour: Ints) -> Ints:
    return np.asarray(np.abs(pixels - colour).max(axis=-1))


def _palette(pixels: Ints, most: int = MOST_COLOURS) -> list[Ints]:
    """Pick the commonest colours of (pixels, channels), each clearly unlike the others."""
    sample = pixels[:: len(pixels) // 100_000 + 1]
    colours, counts = np.unique(sample, axis=0, return_counts=True)
    colours, palette = colours[np.argsort(-counts, kind="stable")], list[Ints]()
    while len(colours) and len(palette) < most:
        palette.append(colours[0])
        colours = colours[_distance(colours, colours[0]) > SAME_COLOUR]
    return palette


def _sharpened(pixels: Ints, values: Ints, ground: int, is_noisy: bool) -> tuple[Ints, int]:
    """Give each pixel of a smoothed or compressed mask to the ground or to the nearest object."""
    base = pixels[values == ground][0] if (values == ground).any() else 0 * pixels[0, 0]
    away = _distance(pixels, base)
    least, most = _extremes(pixels)
    # An object's own colour is found where it is flat, or else where it is strongest.
    is_flat = (np.atleast_3d(most - least).max(axis=2) <= 2 * NOISE) if is_noisy else _flat(values)
    cores = is_flat & (away > SAME_COLOUR)
    palette = _palette(pixels[cores]) if cores.any() else []
    sizes = np.array([(_distance(pixels[cores], c) <= SAME_COLOUR).sum() for c in palette])
    palette = [palette[place] for place in _without_specks(sizes)]
    cores[cores] = np.any([_distance(pixels[cores], c) <= SAME_COLOUR for c in palette], axis=0)
    if len(palette) < 2:
        strength = _distance(palette[0], base) if palette else away.max()
        return (2 * away >= max(1, int(strength))).astype(np.int32), 1
    numbers = np.zeros(values.shape, np.int32)
    numbers[cores] = np.argmin([_distance(pixels[cores], c) for c in palette], axis=0) + 1
    _, nearest = cv2.distanceTransformWithLabels(
        (~cores).astype(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    numbers = numbers[cores][np.asarray(nearest, dtype=np.int32) - 1]
    own = np.array(palette)[numbers - 1]
    return numbers * (_distance(pixels, own) <= away), len(palette)
