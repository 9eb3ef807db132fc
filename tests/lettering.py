"""Films and photos with words drawn on them."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont


def lettered(*lines, seed=0, size=(256, 192), ink=240, at=(14, 12)):
    """A smooth grey picture with these lines of text near its top left corner."""
    y, x = np.mgrid[: size[1], : size[0]]
    image = Image.fromarray((70 + 25 * np.sin(x / 40 + seed) * np.cos(y / 30)).astype(np.uint8))
    ImageDraw.Draw(image).text(at, "\n".join(lines), ink, ImageFont.load_default(18), spacing=8)
    return image
