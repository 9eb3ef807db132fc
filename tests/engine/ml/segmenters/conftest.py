import json
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

import sample_data
from db.errors import UserError
from engine.basics.progress import silent
from engine.ml.masks.rle import Rle
from engine.ml.segmenters.registry import load_segmenter

DRAPE = (90, 140, 120)


@dataclass(frozen=True)
class Drawn:
    pixels: np.ndarray
    masks: dict[str, np.ndarray]


@pytest.fixture(scope="session")
def sam(tmp_path_factory):
    try:
        return load_segmenter("sam", tmp_path_factory.mktemp("models"), silent)
    except UserError as error:
        pytest.skip(str(error))


@pytest.fixture(scope="session")
def drape():
    return np.random.default_rng(0).normal(DRAPE, 2, (600, 800, 3)).astype(np.uint8)


@pytest.fixture(scope="session")
def table(drape):
    """A bar with a cap and a ring, beside a soft shadow and the table's edge."""
    bar, cap, ring, shadow = np.zeros((4, 600, 800), np.uint8)
    cv2.line(bar, (200, 320), (520, 260), 1, 36)
    cv2.line(cap, (450, 273), (520, 260), 1, 36)
    cv2.circle(ring, (660, 460), 55, 1, 24)
    cv2.ellipse(shadow, (200, 490), (110, 45), 0, 0, 360, 1, -1)
    pixels = drape * (1 - 0.3 * cv2.GaussianBlur(shadow.astype(np.float32), (0, 0), 14))[..., None]
    pixels[:40] = (190, 170, 140)
    pixels[bar > 0], pixels[cap > 0], pixels[ring > 0] = (
        (200, 40, 40),
        (240, 220, 60),
        (30, 40, 190),
    )
    masks = {"bar": (bar | cap) > 0, "cap": cap > 0, "ring": ring > 0}
    return Drawn(pixels.astype(np.uint8), masks)


@pytest.fixture(scope="session")
def sample_table():
    """The sample's first table, which has leads, a tube and clear plastic."""
    folder = Path(sample_data.__file__).parent / "equipment"
    coco = json.loads((folder / "tables.json").read_text())
    image = coco["images"][0]
    names = {category["id"]: category["name"] for category in coco["categories"]}
    masks = {
        names[a["category_id"]]: Rle(image["width"], image["height"], a["segmentation"]["counts"])
        for a in coco["annotations"]
        if a["image_id"] == image["id"]
    }
    pixels = np.asarray(Image.open(folder / image["file_name"]))
    return Drawn(pixels, {name: mask.decode() for name, mask in masks.items()})
