"""Writes the singles and the tables, each with its COCO file."""

import json
from collections.abc import Iterable
from itertools import product
from pathlib import Path

import numpy as np
from pycocotools import mask as rle

from sample_data.draw.photos.items import ITEMS
from sample_data.draw.photos.scene import LIGHTS, Photo, draw_single, draw_table
from sample_data.draw.raster import Mask, save_jpeg

SINGLES_PER_ITEM = 11
TABLES = 10
JPEG_QUALITY = 85
CATEGORY_IDS = {name: number for number, name in enumerate(ITEMS, start=1)}


def write_singles(folder: Path, rng: np.random.Generator) -> None:
    # Shuffled, so that a file's number says nothing about its class.
    shots = list(product(ITEMS, range(SINGLES_PER_ITEM)))
    rng.shuffle(shots)
    photos = (
        draw_single(name, LIGHTS[take % len(LIGHTS)], shift_threshold=take % 2 == 1, rng=stream)
        for (name, take), stream in zip(shots, rng.spawn(len(shots)), strict=True)
    )
    _write_coco(photos, folder / "singles.json", "single")


def write_tables(folder: Path, rng: np.random.Generator) -> None:
    photos = (
        draw_table(LIGHTS[take % len(LIGHTS)], shift_threshold=take % 2 == 1, rng=stream)
        for take, stream in enumerate(rng.spawn(TABLES))
    )
    _write_coco(photos, folder / "tables.json", "table")


def _write_coco(photos: Iterable[Photo], path: Path, prefix: str) -> None:
    images = []
    annotations: list[dict[str, object]] = []
    for image_id, photo in enumerate(photos, start=1):
        file_name = f"images/{prefix}_{image_id:03}.jpg"
        save_jpeg(photo.picture, path.parent / file_name, JPEG_QUALITY)
        height, width = photo.picture.shape[:2]
        images.append({"id": image_id, "file_name": file_name, "width": width, "height": height})
        for name, mask in photo.masks.items():
            ids = {"id": len(annotations) + 1, "image_id": image_id}
            annotations.append({**ids, "category_id": CATEGORY_IDS[name], **_region(mask)})
    coco = {
        "info": {"description": "Drawn neonatal resuscitation equipment"},
        "images": images,
        "annotations": annotations,
        "categories": [{"id": number, "name": name} for name, number in CATEGORY_IDS.items()],
    }
    path.write_text(json.dumps(coco) + "\n", encoding="utf-8")


def _region(mask: Mask) -> dict[str, object]:
    # Run lengths keep a mask's holes, which COCO's polygons cannot.
    encoded = rle.encode(np.asfortranarray(mask, dtype=np.uint8))
    return {
        "bbox": [int(side) for side in rle.toBbox(encoded)],
        "area": int(rle.area(encoded)),
        "iscrowd": 0,
        "segmentation": {"size": encoded["size"], "counts": encoded["counts"].decode("ascii")},
    }
