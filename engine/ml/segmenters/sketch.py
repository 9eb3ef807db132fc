"""A small copy of a photo to work on, and the way between its pixels and the photo's."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from engine.ml.arrays import Bitmap, Pixels
from engine.ml.masks.rle import Box, Rle
from engine.ml.segmenters.contract import Click, Prompt

# Every sketch has this longer side, so a length in its pixels is a share of the photo's size.
SIDE = 640


@dataclass(frozen=True)
class Sketch:
    pixels: Pixels  # RGB
    photo_width: int
    photo_height: int

    @classmethod
    def of(cls, pixels: Pixels) -> Self:
        height, width = pixels.shape[:2]
        scale = SIDE / max(width, height)
        size = max(1, round(width * scale)), max(1, round(height * scale))
        return cls(resized(pixels, *size), width, height)

    @property
    def width(self) -> int:
        return int(self.pixels.shape[1])

    @property
    def height(self) -> int:
        return int(self.pixels.shape[0])

    def shrink_prompt(self, prompt: Prompt) -> Prompt | None:
        """Move a prompt into the sketch's pixels. None if it points at nothing in the photo."""
        across, down = self.width / self.photo_width, self.height / self.photo_height
        clicks = tuple(
            Click(min(x * across, self.width - 1), min(y * down, self.height - 1), inside)
            for x, y, inside in prompt.clicks
            if 0 <= x <= self.photo_width and 0 <= y <= self.photo_height
        )
        box = None
        if prompt.box:
            x, y, width, height = prompt.box
            left, right = max(0, round(x * across)), min(self.width, round((x + width) * across))
            top, bottom = max(0, round(y * down)), min(self.height, round((y + height) * down))
            if right > left and bottom > top:
                box = Box(left, top, right - left, bottom - top)
        return Prompt(clicks, box) if box or any(click.inside for click in clicks) else None

    def enlarge_mask(self, mask: Bitmap) -> Rle:
        """Scale a mask to the photo's size, with an outline that shows no steps."""
        levels = mask.astype(np.uint8) * 255
        if self.photo_width > 2 * self.width:
            # Gentle enough to leave a line of one pixel standing.
            levels = np.asarray(cv2.GaussianBlur(levels, (3, 3), 0.6), np.uint8)
        # The encoding runs down the columns. Turning the small copy saves turning the large one.
        size = self.photo_height, self.photo_width
        columns = cv2.resize(np.ascontiguousarray(levels.T), size, interpolation=cv2.INTER_LINEAR)
        return Rle.encode((columns > 127).T)


def resized(pixels: Pixels, width: int, height: int) -> Pixels:
    """Resize a photo, to RGB even if it is grey."""
    method = cv2.INTER_AREA if width < pixels.shape[1] else cv2.INTER_LINEAR
    small = np.asarray(cv2.resize(pixels, (width, height), interpolation=method), np.uint8)
    return small if small.ndim == 3 else np.repeat(small[..., None], 3, axis=2)
