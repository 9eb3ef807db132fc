"""Pictures as arrays of floats from 0 to 1: blur, texture, and saving."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

Floats = NDArray[np.floating[Any]]
Mask = NDArray[np.bool_]
Size = tuple[int, int]
"""Width, then height, in pixels."""


def blur(picture: Floats, sigma: float) -> Floats:
    return np.asarray(cv2.GaussianBlur(picture.astype(np.float32), (0, 0), sigma))


def clouds(size: Size, grain: float, rng: np.random.Generator) -> Floats:
    """Smooth noise of about unit spread, whose blobs are `grain` pixels across."""
    width, height = size
    coarse = rng.standard_normal((int(height / grain) + 2, int(width / grain) + 2), np.float32)
    return np.asarray(cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC))


def save_jpeg(picture: Floats, path: Path, quality: int) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    pixels = np.rint(picture.clip(0, 1) * 255).astype(np.uint8)
    Image.fromarray(pixels).save(path, quality=quality, optimize=True)
