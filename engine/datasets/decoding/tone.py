"""How a picture of more than 8 bits is shown. Its pixels stay whole, and carry the curve."""

from typing import Annotated, Self

import cv2
import numpy as np
from PIL import Image
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from engine.ml.arrays import Floats, Pixels

CHUNK = "wardlens tone"  # its name among a PNG file's text chunks
MOST_GREYS = 256
Value = Annotated[int, Field(ge=0, lt=2**16)]


class Tone(BaseModel):
    """The greys, from 0 to 1, of evenly spaced values from `low` to `high`."""

    model_config = ConfigDict(frozen=True)

    low: Value
    high: Value
    greys: Annotated[
        tuple[Annotated[float, Field(ge=0, le=1)], ...], Field(min_length=2, max_length=MOST_GREYS)
    ] = (0.0, 1.0)

    @classmethod
    def of_curve(cls, curve: Floats) -> Self:
        """Make a tone from the grey of every value, counting from 0."""
        steps = np.flatnonzero(np.diff(curve))
        low, high = (int(steps[0]), int(steps[-1]) + 1) if steps.size else (0, 1)
        places = np.linspace(low, high, min(high - low + 1, MOST_GREYS))
        greys = np.interp(places, np.arange(len(curve)), curve).round(6)
        if np.allclose(greys, np.linspace(greys[0], greys[-1], len(greys)), atol=1e-5):
            greys = greys[[0, -1]]
        return cls(low=low, high=high, greys=tuple(greys.tolist()))

    @property
    def curve(self) -> Floats:
        places = np.linspace(self.low, self.high, len(self.greys))
        return np.asarray(np.interp(np.arange(2**16), places, self.greys))


def white_level(largest: int) -> int:
    """Infer white from the largest value, since a 16-bit file often holds 10 or 12 bits."""
    return (1 << max(8, largest.bit_length())) - 1


def tone_of(image: Image.Image) -> Tone:
    try:
        return Tone.model_validate_json(image.info[CHUNK])
    except (KeyError, ValidationError):
        return Tone(low=0, high=white_level(int(np.asarray(image).max())))


def in_eight_bits(image: Image.Image, window: tuple[float, float] = (0, 1)) -> Image.Image:
    """Convert to 8 bits, for screens and networks. `window` picks the greys to spread out."""
    if image.mode != "I;16":
        return image
    low, high = window
    greys = (tone_of(image).curve - low) / max(high - low, 2**-16)
    return Image.fromarray(np.rint(greys.clip(0, 1) * 255).astype(np.uint8)[np.asarray(image)])


def rgb_pixels(image: Image.Image) -> Pixels:
    """Convert to 8-bit RGB. With a large film, Pillow takes longer for that than for decoding."""
    shown = in_eight_bits(image)
    if shown.mode == "L":
        return np.asarray(cv2.cvtColor(np.asarray(shown), cv2.COLOR_GRAY2RGB), np.uint8)
    return np.asarray(shown.convert("RGB"))
