"""`python -m tools.lung_probes DATA` fits `lungs.safetensors` anew, to the public lung masks.

It first prints how well each network's probe outlines the lungs of patients that it has not seen.
"""

import sys
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from PIL import Image
from safetensors.numpy import save_file
from sklearn.linear_model import LogisticRegression

from engine.basics.progress import silent
from engine.ml.arrays import Floats, Pixels
from engine.ml.masks.crops import film_views, resized
from engine.ml.networks.export.transformer import Transformer
from engine.ml.networks.export.zones import PROBES_FILE
from engine.ml.networks.registry import FROZEN, Network, Pooling
from engine.ml.networks.weights import fetch

FRAMINGS = 6  # of each film
PENALTY = 0.002  # for each patch


def reframed(film: Pixels, mask: Pixels, size: int, rng: np.random.Generator) -> list[Pixels]:
    """Frame a film and its mask as another hospital might: smaller, turned, in another tone."""
    scale = size * rng.uniform(0.55, 1.05)
    width, height = int(scale * rng.uniform(0.95, 1.15)), int(scale * rng.uniform(0.85, 1.05))
    move = cv2.getRotationMatrix2D((width / 2, height / 2), rng.normal(0, 4), 1)
    move[0, 2] += (size - width) * rng.uniform(0.2, 0.8)
    move[1, 2] += (size - height) * rng.uniform(0, 0.8)
    toned = (255 * (film / 255) ** np.exp(rng.normal(0, 0.35))).astype(np.uint8)
    border = cv2.BORDER_REPLICATE if rng.random() < 0.5 else cv2.BORDER_CONSTANT
    moved = [
        cv2.warpAffine(resized(each, width, height), move, (size, size), borderMode=mode)
        for each, mode in ((toned, border), (mask, cv2.BORDER_CONSTANT))
    ]
    return [np.asarray(each, np.uint8) for each in moved]


def patches_of(
    backbone: Transformer, size: int, file: Path, mask: Path
) -> tuple[Floats, np.ndarray]:
    """Give the tokens of a film's patches in several framings, and whether each is lung."""
    film = np.asarray(Image.open(file).convert("RGB"))
    lungs = (np.asarray(Image.open(mask).convert("L")) > 0) * np.uint8(255)
    rng = np.random.default_rng(list(file.stem.encode()))
    framed = [reframed(film, lungs, size, rng) for _ in range(FRAMINGS)]
    views = [film_views(pixels, size)[0] for pixels, _ in framed]
    tokens = np.stack([backbone.patches_of(view)[-1].numpy() for view in views])
    side = int(np.sqrt(tokens.shape[1]))
    is_lung = np.array([resized(each, side, side) > 127 for _, each in framed])
    return tokens.reshape(-1, tokens.shape[2]), is_lung.ravel()


def fit_probe(network: Network, chest: Path) -> Floats:
    backbone = Transformer(network, fetch(network, chest, silent), Pooling.CLASS_TOKEN)
    films = pd.read_csv(chest / "covid.csv")
    masks = {file: chest / "lung-masks" / f"{Path(file).stem}.png" for file in films.file}
    films = films[[masks[file].exists() for file in films.file]]
    each = [patches_of(backbone, network.size, chest / file, masks[file]) for file in films.file]
    tokens, is_lung = (np.concatenate(column) for column in zip(*each, strict=True))
    unseen = np.repeat(pd.factorize(films.patient)[0] % 5 == 0, len(each[0][1]))

    def fit(rows: np.ndarray) -> LogisticRegression:
        probe = LogisticRegression(C=1 / (PENALTY * rows.sum()), max_iter=500)
        return probe.fit(tokens[rows], is_lung[rows])

    found, truth = fit(~unseen).predict(tokens[unseen]), is_lung[unseen]
    dice = 2 * (found & truth).sum() / (found.sum() + truth.sum())
    print(f"{network.title}: Dice {dice:.3f} by patch, from {len(films)} films")
    probe = fit(np.ones(len(tokens), bool))
    return np.append(probe.coef_, probe.intercept_).astype(np.float32)


if __name__ == "__main__":
    folder = Path(sys.argv[1]) / "chest"
    save_file({each.name: fit_probe(each, folder) for each in FROZEN.values()}, PROBES_FILE)
