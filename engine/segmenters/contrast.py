"""The cheap way to find items: whatever differs from the surface around it."""

import cv2
import numpy as np

from engine.arrays import Bitmap, Pixels


def blobs(pixels: Pixels) -> list[Bitmap]:
    """Largest first."""
    surface = cv2.medianBlur(pixels, 101)
    difference = np.linalg.norm(pixels.astype(np.float32) - surface, axis=2)
    differs = (cv2.GaussianBlur(difference, (0, 0), 1.5) > 30).astype(np.uint8)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(differs)
    areas = stats[1:, cv2.CC_STAT_AREA]
    return [labels == n + 1 for n in np.argsort(-areas)[:30] if areas[n] > 200]
