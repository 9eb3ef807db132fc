"""What every segmenter takes and returns."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, TypeAlias

from engine.ml.arrays import Pixels
from engine.ml.masks.rle import Box, Rle

# Proposals under this confidence are shown first for checking, and are never accepted in bulk.
DOUBTFUL_BELOW = 0.7

# Each segmenter has its own kind of scene, which only it can read.
Scene: TypeAlias = Any


class Click(NamedTuple):
    """A click, in the image's pixels. One that is not `inside` removes a part."""

    x: float
    y: float
    inside: bool


@dataclass(frozen=True)
class Prompt:
    clicks: tuple[Click, ...] = ()
    box: Box | None = None


@dataclass(frozen=True)
class Proposal:
    mask: Rle  # of the image's full size, with its holes
    confidence: float  # from 0 to 1; the higher, the likelier the mask is right as it is


class Segmenter(Protocol):
    """One thread may call `outline` while another prepares a different photo."""

    def prepare(self, pixels: Pixels) -> Scene:
        """Encode a photo, which is slow. A scene holds some megabytes, however large the photo."""

    def outline(self, scene: Scene, prompt: Prompt) -> Proposal | None:
        """Outline the item that the prompt points at. None if nothing is there."""

    def find(self, scene: Scene, *, single: bool) -> list[Proposal]:
        """Search for every item in the photo, or with `single` its one item."""
