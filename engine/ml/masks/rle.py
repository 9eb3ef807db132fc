"""Masks as COCO's run-length encoding, which keeps holes, and the boxes around them."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from pycocotools import mask as coco

from engine.ml.arrays import Bitmap


class Box(NamedTuple):
    x: int
    y: int
    width: int
    height: int

    @property
    def slices(self) -> tuple[slice, slice]:
        """Rows and columns, to index an array with."""
        return slice(self.y, self.y + self.height), slice(self.x, self.x + self.width)

    def padded(self, margin: int, width: int, height: int) -> "Box":
        """Grown on every side, as far as an image of this size allows."""
        left, top = max(0, self.x - margin), max(0, self.y - margin)
        right = min(width, self.x + self.width + margin)
        bottom = min(height, self.y + self.height + margin)
        return Box(left, top, right - left, bottom - top)


@dataclass(frozen=True)
class Rle:
    width: int
    height: int
    counts: str

    @classmethod
    def encode(cls, bitmap: Bitmap) -> Self:
        height, width = bitmap.shape
        counts = coco.encode(np.asfortranarray(bitmap, dtype=np.uint8))["counts"]
        return cls(width, height, counts.decode("ascii"))

    @classmethod
    def of_runs(cls, runs: Sequence[int], width: int, height: int) -> Self:
        """Build a mask from plain run lengths, without a bitmap. Raises ValueError for bad ones."""
        if sum(runs) != width * height or min(runs) < 0:
            raise ValueError("the runs do not fill the image")
        packed = coco.frPyObjects({"size": [height, width], "counts": list(runs)}, height, width)
        return cls(width, height, packed["counts"].decode("ascii"))

    @classmethod
    def union(cls, masks: Sequence["Rle"]) -> Self:
        counts = coco.merge([mask.as_coco() for mask in masks])["counts"]
        return cls(masks[0].width, masks[0].height, counts.decode("ascii"))

    def decode(self) -> Bitmap:
        return np.asarray(coco.decode(self.as_coco()), dtype=bool)

    def as_coco(self) -> Any:
        return {"size": [self.height, self.width], "counts": self.counts}

    @property
    def area(self) -> int:
        return int(coco.area(self.as_coco()))

    @property
    def box(self) -> Box:
        return Box(*(int(side) for side in coco.toBbox(self.as_coco())))

    @property
    def digest(self) -> str:
        return hashlib.sha256(f"{self.width}x{self.height}:{self.counts}".encode()).hexdigest()
