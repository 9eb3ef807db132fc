"""The cloth that the items lie on."""

import numpy as np
from PIL import ImageColor

from sample_data.draw.raster import Floats, Size, blur, clouds

COLOURS = ("#4f8f8b", "#4e82ab", "#5b9279", "#6b98b5")


def draw_drape(size: Size, rng: np.random.Generator) -> Floats:
    width, height = size
    y, x = np.mgrid[:height, :width]
    shade = 1 + 0.02 * clouds(size, 180, rng) + 0.008 * clouds(size, 40, rng)

    # A drape comes out of its pack with two sharp creases at right angles.
    angle = rng.normal(0, 0.15)
    creases = [(angle, 2.5, 0.05), (angle + np.pi / 2, 2.5, 0.05)]
    folds = [(rng.uniform(0, np.pi), rng.uniform(7, 24), 0.09) for _ in range(5)]
    for direction, breadth, depth in creases + folds:
        through_x, through_y = rng.uniform(0.1, 0.9, 2) * size
        across = (x - through_x) * np.cos(direction) + (y - through_y) * np.sin(direction)
        across = across / breadth + 0.7 * clouds(size, 220, rng)
        strength = (0.8 + 0.6 * clouds(size, 260, rng)).clip(0)
        # The slope of a ridge: lit on one side and shaded on the other.
        shade += depth * strength * across * np.exp(-(across**2) / 2)

    threads = rng.standard_normal((height, 1)) + rng.standard_normal((1, width))
    shade += 0.008 * blur(threads, 0.5) + 0.008 * clouds(size, 2, rng)
    colour = np.array(ImageColor.getrgb(str(rng.choice(COLOURS)))) / 255
    return np.asarray(shade[..., None] * colour)
