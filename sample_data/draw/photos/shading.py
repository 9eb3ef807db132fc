"""Turns an item's parts into a lit picture with a transparent background."""

from dataclasses import dataclass

import cv2
import numpy as np
from PIL import ImageColor

from sample_data.draw.photos.parts import Material, Part
from sample_data.draw.raster import Floats, Mask, blur

SUPERSAMPLING = 3
MARGIN = 3


@dataclass(frozen=True)
class Sprite:
    colour: Floats
    """(height, width, 3), already multiplied by the opacity."""
    opacity: Floats
    mask: Mask
    """Where the item is, however transparent it is there."""


def render(parts: list[Part], pixels_per_mm: float, lamp: Floats) -> Sprite:
    """Paints the parts in order. `lamp` is the unit vector that points at the light."""
    low = np.min([part.points.min(axis=0) - part.radius for part in parts], axis=0)
    high = np.max([part.points.max(axis=0) + part.radius for part in parts], axis=0)
    width, height = (int(side * pixels_per_mm) + 2 * MARGIN for side in high - low)
    scale = pixels_per_mm * SUPERSAMPLING
    # The channels are red, green, blue, opacity and coverage.
    canvas = np.zeros((height * SUPERSAMPLING, width * SUPERSAMPLING, 5), np.float32)

    for part in parts:
        points = (part.points - low) * scale + MARGIN * SUPERSAMPLING
        reach = part.radius * scale + SUPERSAMPLING
        left, top = (points.min(axis=0) - reach).astype(int)
        right, bottom = (points.max(axis=0) + reach).astype(int)
        window = canvas[top:bottom, left:right]
        inside = _footprint(points - (left, top), part.radius * scale, part.filled, window)
        if part.material is None:
            window[inside] = 0
            continue
        paint = _shade(_normals(inside, part.bevel * scale), part.material, lamp)
        window[inside, :4] = paint + window[inside, :4] * (1 - paint[:, 3:])
        window[inside, 4] = 1

    small = np.asarray(canvas.reshape(height, SUPERSAMPLING, width, SUPERSAMPLING, 5).mean((1, 3)))
    return Sprite(small[..., :3], small[..., 3], small[..., 4] > 0.4)


def _footprint(points: Floats, radius: float, filled: bool, window: Floats) -> Mask:
    stencil = np.zeros(window.shape[:2], np.uint8)
    path = [np.rint(points).astype(np.int32)]
    if filled:
        cv2.fillPoly(stencil, path, 1)
    cv2.polylines(stencil, path, filled, 1, max(1, round(2 * radius)))
    return stencil > 0


def _normals(inside: Mask, bevel: float) -> Floats:
    """One unit normal for each pixel of a shape whose edge curves like a quarter circle."""
    if bevel == 0:
        return np.tile([0.0, 0.0, 1.0], (int(inside.sum()), 1))
    depth = cv2.distanceTransform(inside.astype(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5)
    from_crest = 1 - np.minimum(depth / bevel, 1)
    relief = blur(bevel * np.sqrt(1 - from_crest**2), 1 + min(bevel / 10, 8))
    slope_y, slope_x = np.array(np.gradient(relief))[:, inside]
    normals = np.column_stack([-slope_x, -slope_y, np.ones_like(slope_x)])
    return np.asarray(normals / np.linalg.norm(normals, axis=1, keepdims=True))


def _shade(normals: Floats, material: Material, lamp: Floats) -> Floats:
    """Blinn-Phong shading, as rows of premultiplied red, green, blue and opacity."""
    facing = (normals @ lamp).clip(0)
    brightness = 0.48 + 0.62 * facing
    if material.metal:
        # Steel mirrors the room, which shows as light and dark bands along every curve.
        brightness *= 0.78 + 0.24 * np.cos(8 * (normals[:, :2] @ lamp[:2]) - 1.2)
    # Clear plastic is seen through more of its wall at the edges, so it is denser there.
    opacity = material.opacity + (1 - material.opacity) * (1 - normals[:, 2] ** 2) * 0.85
    colour = np.array(ImageColor.getrgb(material.colour)) / 255
    paint = np.column_stack([np.outer(brightness * opacity, colour), opacity])

    halfway = lamp + np.array([0, 0, 1])
    glint = (normals @ (halfway / np.linalg.norm(halfway))).clip(0) ** 70 * material.gloss
    return np.asarray(paint + (1 - paint) * glint[:, None])
