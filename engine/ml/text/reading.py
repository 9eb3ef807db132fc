"""Finds and reads lines of text, with the PP-OCR networks that come in RapidOCR's package."""

from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import Any

import cv2
import numpy as np

from engine.ml.arrays import Floats, Pixels
from engine.ml.masks.rle import Box
from engine.ml.networks.runtime import without_telemetry

LONGEST_SIDE, LONGEST_TURNED = 1280, 736  # at which the detector sees an image
ENLARGED_TO, MOST_ENLARGED = 640, 2
SURE = 0.9  # a reading that needs no other turn


@dataclass(frozen=True)
class Line:
    box: Box
    height: int  # across the line, however it is turned
    length: float  # in heights
    strength: float  # the detector's, from 0 to 1
    # Its text and confidence in each turn that was tried, the surest first. Never stored or logged.
    readings: list[tuple[str, float]] = field(repr=False)

    @property
    def text(self) -> str:
        return self.readings[0][0]

    @property
    def confidence(self) -> float:
        return self.readings[0][1]


def read_lines(pixels: Pixels) -> list[Line]:
    """Find the lines of an RGB image, and read only those."""
    side = max(pixels.shape[:2])
    upright = _detect(pixels, min(LONGEST_SIDE, max(side, min(ENLARGED_TO, MOST_ENLARGED * side))))
    # The detector misses some text that runs up or down, so it also sees the image on its side.
    turned = [
        (np.column_stack([pixels.shape[1] - corners[:, 1], corners[:, 0]]), strength)
        for corners, strength in _detect(np.rot90(pixels), min(LONGEST_TURNED, side))
    ]
    new = [each for each in turned if not any(_within(each[0], known) for known, _ in upright)]
    return [_line(pixels, corners, strength) for corners, strength in (*upright, *new)]


def _detect(pixels: Pixels, longest_side: int) -> list[tuple[Floats, float]]:
    """Find each line's four corners, and how strongly it shows."""
    height, width = pixels.shape[:2]
    scale = longest_side / max(height, width)
    size = [max(32, 32 * round(each * scale / 32)) for each in (width, height)]
    how = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    found = _engine("det")(cv2.resize(pixels, size, interpolation=how))
    if found.boxes is None:
        return []
    shapes = np.asarray(found.boxes * (width / size[0], height / size[1]), np.float32)
    return list(zip(shapes, found.scores, strict=True))


def _within(inner: Floats, outer: Floats) -> bool:
    shared, _ = cv2.intersectConvexConvex(inner, outer)
    return shared > 0.6 * cv2.contourArea(inner)


def _line(pixels: Pixels, corners: Floats, strength: float) -> Line:
    strip = _straightened(pixels, corners)
    readings = []
    # Films are shown upside down and mirrored too, and their markers with them.
    for turned in (strip, strip[::-1, ::-1], strip[:, ::-1], strip[::-1]):
        read = _engine("rec")(np.ascontiguousarray(turned))
        readings.append((read.txts[0], float(read.scores[0])) if read.txts else ("", 0.0))
        if readings[-1][1] >= SURE:
            break
    height, width = strip.shape[:2]
    box = Box(*cv2.boundingRect(corners)).padded(height // 4, pixels.shape[1], pixels.shape[0])
    readings.sort(key=lambda reading: -reading[1])
    return Line(box, height, width / height, float(strength), readings)


def _straightened(pixels: Pixels, corners: Floats) -> Pixels:
    """Cut a line out, and lay it on its long side."""
    width, height = (max(2, round(np.linalg.norm(corners[0] - corners[n]))) for n in (1, 3))
    upright = np.array([[0, 0], [width, 0], [width, height], [0, height]], np.float32)
    warp = cv2.getPerspectiveTransform(corners, upright)
    strip = cv2.warpPerspective(pixels, warp, (width, height), borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(np.rot90(strip) if height > 1.5 * width else strip, np.uint8)


@cache
def _engine(step: str) -> Any:
    """Load the network of one step. It computes in the calling thread, and calls no other host."""
    without_telemetry()
    from rapidocr import RapidOCR

    weights = files("rapidocr") / "models"
    return RapidOCR(
        params={
            **{f"Global.use_{name}": name == step for name in ("det", "cls", "rec")},
            "Global.log_level": "critical",
            "Global.use_preprocess_img": False,
            "Global.use_vertical_padding": False,
            "EngineConfig.onnxruntime.intra_op_num_threads": 1,
            # Given a path, it never tries a download.
            "Det.model_path": str(weights / "PP-OCRv6_det_small.onnx"),
            "Rec.model_path": str(weights / "PP-OCRv6_rec_small.onnx"),
            "Det.limit_type": "max",
            "Det.limit_side_len": LONGEST_SIDE,
            "Det.thresh": 0.2,
            "Det.box_thresh": 0.3,
            "Rec.rec_img_shape": [3, 48, 96],
        }
    )
