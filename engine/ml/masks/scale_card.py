"""The printed card by which an item's length is measured in millimetres, at any slant.

It has six ArUco markers, since the corners of one alone fix the perspective too poorly.
"""

import io
from dataclasses import dataclass

import cv2
import numpy as np
import scipy
from PIL import Image, ImageDraw

from engine.ml.arrays import Bitmap, Floats, Pixels

MARKER, GAP = 40, 10  # in millimetres, as is the card's size
WIDTH, HEIGHT = 3 * MARKER + 4 * GAP, 2 * MARKER + 3 * GAP
FEWEST_MARKERS = 4
LONGEST_SIDE = 2000  # in pixels, of the copy that is searched
DOTS = 10  # to a printed millimetre
INSTRUCTIONS = (
    "Wardlens scale card. Print it at 100%: each square must be 40 mm wide.\n"
    "Cut along the grey line. Lay the card flat beside the items, in teaching photos and on tables."
)

_CODES = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_5X5_50)
_BOARD = cv2.aruco.GridBoard((3, 2), MARKER, GAP, _CODES)


@dataclass(frozen=True)
class Card:
    to_millimetres: Floats  # the homography from a photo's pixels to the table's plane

    def length_of(self, mask: Bitmap) -> float:
        """Measure the greatest distance across an item that lies flat."""
        hull = cv2.convexHull(cv2.findNonZero(np.ascontiguousarray(mask, np.uint8)))
        flat = cv2.perspectiveTransform(hull.astype(float).reshape(1, -1, 2), self.to_millimetres)
        return float(scipy.spatial.distance.pdist(flat[0]).max(initial=0))

    def outline(self) -> Floats:
        """Give its four corners in the photo."""
        corners = np.array([[[0, 0], [WIDTH, 0], [WIDTH, HEIGHT], [0, HEIGHT]]], float) - GAP
        return np.asarray(cv2.perspectiveTransform(corners, np.linalg.inv(self.to_millimetres))[0])


def find_card(pixels: Pixels) -> Card | None:
    scale = min(1, LONGEST_SIDE / max(pixels.shape))
    size = [max(1, round(scale * side)) for side in pixels.shape[1::-1]]
    settings = cv2.aruco.DetectorParameters()
    settings.cornerRefinementMethod = cv2.aruco.CORNER_REFINE_SUBPIX
    small = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
    corners, ids, _ = cv2.aruco.ArucoDetector(_CODES, settings).detectMarkers(small)
    if ids is None or len(set(ids.ravel()) & set(_BOARD.getIds())) < FEWEST_MARKERS:
        return None
    on_card, in_photo = _BOARD.matchImagePoints(corners, ids)
    homography, _ = cv2.findHomography(in_photo / scale, on_card[..., :2], cv2.RANSAC, 2)
    return None if homography is None else Card(np.asarray(homography))


def card_face() -> Pixels:
    """Draw the card in grey, at DOTS to a millimetre."""
    face = _BOARD.generateImage((WIDTH * DOTS, HEIGHT * DOTS), marginSize=GAP * DOTS)
    return np.asarray(face, np.uint8)


def printable_card() -> bytes:
    """Make a PDF page that fits both A4 and Letter."""
    page, left, top = Image.new("L", (210 * DOTS, 279 * DOTS), 255), 25 * DOTS, 50 * DOTS
    page.paste(Image.fromarray(card_face()), (left, top))
    draw = ImageDraw.Draw(page)
    draw.rectangle((left, top, left + WIDTH * DOTS, top + HEIGHT * DOTS), outline=170, width=2)
    draw.text((left, top // 2), INSTRUCTIONS, font_size=3.6 * DOTS, spacing=2 * DOTS)
    page.save(file := io.BytesIO(), "PDF", resolution=25.4 * DOTS, quality=95)
    return file.getvalue()
