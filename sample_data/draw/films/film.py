"""Takes one film of a chest: disease, pose, and the look of the site's machine."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from sample_data.draw.films.chest import SIDE, SIZE, Chest, X, Y
from sample_data.draw.raster import Floats, Size, blur, clouds


@dataclass(frozen=True)
class Site:
    name: str
    size: Size
    zoom: float
    gamma: float
    black_level: float
    noise: float


SITE_A = Site("Site A", (288, 288), zoom=1.07, gamma=1.15, black_level=0.02, noise=0.008)
SITE_B = Site("Site B", (304, 272), zoom=1.03, gamma=0.95, black_level=0.08, noise=0.012)
SITE_C = Site("Site C", (272, 288), zoom=1.15, gamma=1.35, black_level=0.04, noise=0.016)


def draw_film(chest: Chest, site: Site, view: str, pneumonia: bool, rng: Generator) -> Floats:
    density = chest.density + _consolidation(chest, rng) if pneumonia else chest.density
    density = _posed(_breathed(density, rng), site, view, rng)
    exposed = (density * rng.uniform(0.98, 1.12) + rng.normal(0, 0.015)).clip(0, 1)
    picture = site.black_level + (1 - site.black_level) * exposed**site.gamma
    # Fewer photons get through dense tissue, so the mottle is strongest where the film is white.
    mottle = rng.normal(0, site.noise, picture.shape) * (0.6 + exposed)
    return np.asarray(picture + blur(mottle, 0.45))


def _consolidation(chest: Chest, rng: Generator) -> Floats:
    """Patchy opacity in two or three places, from barely there to a whited-out lobe."""
    severity = 0.12 + 0.88 * rng.beta(1.45, 1)
    foci = np.argwhere(chest.lungs > 0.75)
    spread = np.zeros(SIZE)
    for row, column in rng.choice(foci, rng.integers(2, 4)):
        radius_x, radius_y = rng.uniform(0.13, 0.2, 2) + 0.08 * severity
        offset_x, offset_y = X - X[row, column], Y - Y[row, column]
        spread += np.exp(-((offset_x / radius_x) ** 2) - (offset_y / radius_y) ** 2)
    patchiness = 1 + 0.22 * clouds(SIZE, 22, rng) + 0.17 * clouds(SIZE, 8, rng)
    return np.asarray(0.4 * severity * np.tanh(1.4 * spread) * patchiness.clip(0) * chest.lungs)


def _breathed(density: Floats, rng: Generator) -> Floats:
    """No two breaths are alike, so two films of one chest are never copies of each other."""
    rows, columns = np.indices(SIZE, dtype=np.float32)
    across, down = (place + 2 * clouds(SIZE, 90, rng) for place in (columns, rows))
    return np.asarray(
        cv2.remap(density, across, down, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    )


def _posed(density: Floats, site: Site, view: str, rng: Generator) -> Floats:
    # AP films are taken at the bedside: less straight, less deeply breathed, and magnified.
    bedside = view == "AP"
    tilt = rng.normal(0, 3 if bedside else 1.2)
    stretch = np.array([1.05, 0.96] if bedside else [1, 1]) * rng.uniform(0.97, 1.04, 2)
    centre = (SIDE / 2, SIDE / 2)
    pose = np.asarray(cv2.getRotationMatrix2D(centre, tilt, site.zoom), dtype=float)
    pose[:, :2] *= stretch[:, None] * max(site.size) / SIDE
    pose[:, 2] = np.array(site.size) / 2 - pose[:, :2] @ centre + rng.normal((0, 4), 4)
    # Blurred first, because the warp shrinks the picture and would alias the ribs.
    smooth = blur(density, 0.6)
    return np.asarray(cv2.warpAffine(smooth, pose, site.size, borderMode=cv2.BORDER_REPLICATE))
