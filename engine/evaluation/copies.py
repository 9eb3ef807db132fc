"""Tells whether two pictures are one and the same, resized or saved again."""

from PIL import Image

SKETCH_SIDE = 32


def sketch(image: Image.Image) -> bytes:
    """An 8-bit picture as a small grey square."""
    return image.resize((SKETCH_SIDE, SKETCH_SIDE), Image.Resampling.BOX).convert("L").tobytes()
