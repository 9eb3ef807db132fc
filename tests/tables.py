"""A rod of a known length beside the scale card, photographed from anywhere."""

import cv2
import numpy as np

from engine.ml.masks.scale_card import DOTS, card_face

SIZE = 960, 720
PLANE = np.array([[0, 0], [960, 0], [960, 720], [0, 720]], np.float32)  # two to a millimetre


def slanted_photo(millimetres, seed, card=True):
    """The photo and the rod's mask. Rods of every length have one shape."""
    rng = np.random.default_rng(seed)
    plane, rod = np.full((720, 960, 3), (90, 140, 120), np.uint8), np.zeros((720, 960), np.uint8)
    if card:
        face = cv2.resize(card_face(), None, fx=2 / DOTS, fy=2 / DOTS, interpolation=cv2.INTER_AREA)
        plane[90:310, 320:640] = face[..., None]
    cv2.ellipse(
        rod, (480, 490), (millimetres, millimetres // 9), rng.uniform(-15, 15), 0, 360, 255, -1
    )
    plane[rod > 0] = (200, 40, 40)
    corners = (
        (PLANE - (480, 360)) * rng.uniform(0.65, 1.05) + (480, 360) + rng.uniform(-80, 80, (4, 2))
    )
    camera = cv2.getPerspectiveTransform(PLANE, corners.astype(np.float32))
    photo = cv2.warpPerspective(plane, camera, SIZE, borderMode=cv2.BORDER_REPLICATE)
    noisy = (photo + rng.normal(0, 2, photo.shape)).clip(0, 255).astype(np.uint8)
    return noisy, cv2.warpPerspective(rod, camera, SIZE) > 127
