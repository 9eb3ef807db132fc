"""What a network is shown of an object: one or more square RGB views of the same size."""

import cv2
import numpy as np

from engine.ml.arrays import Bitmap, Floats, Pixels
from engine.ml.masks.rle import Box

# Part of every cached feature's key. Raise it when a change here alters any view.
VERSION = 1

BACKGROUND = 128  # mid grey, against which both steel and black plastic stand out
FILL = 0.92  # of the view's side
# Below this ratio of length to breadth the long axis is noise, and the object counts as round.
ROUND_BELOW = 1.2
END_SHARE, END_ZOOM = 0.3, 2.5  # of its length, and of its size in the view of the whole


def masked_views(pixels: Pixels, mask: Bitmap, size: int) -> list[Pixels]:
    """Cut the object out, at one size and in one pose however it lay.

    Its long axis goes on the diagonal, where a thin instrument gets the most pixels. That leaves
    four poses that the axis cannot tell apart, so all four are returned. A round object has no
    axis to go by, and is returned in eight turns instead. A fourth channel holds the mask.
    """
    pixels, coverage = _cut_out(pixels, mask, longest=2 * size)
    angle, elongation = _long_axis(coverage)
    if elongation < ROUND_BELOW:
        upright, slanted = (_turned(pixels, coverage, -angle + t, size) for t in (0, np.pi / 4))
        return _quarter_turns(upright) + _quarter_turns(slanted[::-1])
    view = _turned(pixels, coverage, np.pi / 4 - angle, size)
    mirrored = view.transpose(1, 0, 2)
    return [view, view[::-1, ::-1], mirrored, mirrored[::-1, ::-1]]


def end_views(pixels: Pixels, mask: Bitmap, size: int) -> list[Pixels]:
    """Magnify an object's two ends, the slighter first. Instruments differ most at their tips."""
    pixels, coverage = _cut_out(pixels, mask, longest=4 * size)
    whole = _turned(pixels, coverage, np.pi / 4 - _long_axis(coverage)[0], round(END_ZOOM * size))
    ends = []
    for view in (whole, whole[::-1, ::-1]):
        points = np.argwhere(view[..., 3] >= view[..., 3].max() / 2)
        along = points.sum(axis=1)
        end = points[along <= along.min() + END_SHARE * np.ptp(along)]
        top, left = (end.min(axis=0) + end.max(axis=0)) // 2 - size // 2
        shift = np.array([[1.0, 0, -left], [0, 1, -top]])
        close_up = cv2.warpAffine(view, shift, (size, size), borderValue=(*[BACKGROUND] * 3, 0))
        ends.append((len(end), np.asarray(close_up, np.uint8)))
    return [close_up for _, close_up in sorted(ends, key=lambda end: end[0])]


def boxed_views(pixels: Pixels, box: Box | None, size: int) -> list[Pixels]:
    """Crop the box, or else the whole photo, undistorted and in four quarter turns."""
    region = pixels if box is None else pixels[box.slices]
    scale = size / max(region.shape[:2])
    height, width = (max(1, round(side * scale)) for side in region.shape[:2])
    view = np.full((size, size, 3), BACKGROUND, np.uint8)
    place = Box((size - width) // 2, (size - height) // 2, width, height)
    view[place.slices] = resized(region, width, height)
    return _quarter_turns(view)


def film_views(pixels: Pixels, size: int) -> list[Pixels]:
    """Frame the whole film, in grey and at full contrast.

    It is squeezed, not padded: padding would show the film's shape, which gives its source away.
    It is never mirrored, because left and right mean something in a chest.
    """
    grey = resized(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY).astype(np.uint8), size, size)
    low, high = float(grey.min()), float(grey.max())
    stretched = np.rint((grey - low) * (255 / max(high - low, 1))).astype(np.uint8)
    return [np.repeat(stretched[..., None], 3, axis=2)]


def _cut_out(pixels: Pixels, mask: Bitmap, longest: int) -> tuple[Pixels, Floats]:
    """Crop the mask's box and its coverage of each pixel, shrunk so a turn will not alias."""
    box = Box(*cv2.boundingRect(mask.astype(np.uint8)))
    pixels, coverage = pixels[box.slices], mask[box.slices].astype(np.float32)
    scale = longest / max(box.width, box.height)
    if scale >= 1:
        return pixels, coverage
    width, height = max(1, round(box.width * scale)), max(1, round(box.height * scale))
    shrunk = cv2.resize(coverage, (width, height), interpolation=cv2.INTER_AREA)
    return resized(pixels, width, height), np.asarray(shrunk, np.float32)


def _long_axis(coverage: Floats) -> tuple[float, float]:
    """Find a mask's angle, and the ratio of its spread along that axis to that across it."""
    moments = cv2.moments(coverage)
    spread = np.array([[moments["mu20"], moments["mu11"]], [moments["mu11"], moments["mu02"]]])
    (across, along), axes = np.linalg.eigh(spread)
    return float(np.arctan2(axes[1, 1], axes[0, 1])), float(np.sqrt(along / max(across, 1e-9)))


def _turned(pixels: Pixels, coverage: Floats, angle: float, size: int) -> Pixels:
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    points = np.argwhere(coverage > 0)[:, ::-1] @ turn.T
    low, high = points.min(axis=0), points.max(axis=0)
    scale = FILL * size / (high - low + 1).max()
    transform = np.column_stack([scale * turn, (size - 1) / 2 - scale * (low + high) / 2])
    colour = cv2.warpAffine(
        pixels, transform, (size, size), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
    )
    alpha = cv2.warpAffine(coverage, transform, (size, size))[..., None]
    layers = [colour * alpha + BACKGROUND * (1 - alpha), 255 * alpha]
    return np.asarray(np.rint(np.dstack(layers)), np.uint8)


def _quarter_turns(view: Pixels) -> list[Pixels]:
    return [np.rot90(view, turns) for turns in range(4)]


def resized(pixels: Pixels, width: int, height: int) -> Pixels:
    method = cv2.INTER_AREA if width < pixels.shape[1] else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(pixels, (width, height), interpolation=method), np.uint8)
