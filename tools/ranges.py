"""`python -m tools.ranges DATA` measures `ranges.safetensors` anew, on a few public films."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image
from safetensors.torch import save_file
from torch import Tensor

from engine.basics.progress import silent
from engine.ml.masks.crops import film_views
from engine.ml.networks.export.int8 import RANGES_FILE, measure_ranges
from engine.ml.networks.export.transformer import Transformer
from engine.ml.networks.registry import FROZEN, Network, Pooling
from engine.ml.networks.weights import fetch

FILMS = 16


def ranges_of(network: Network, chest: Path) -> Tensor:
    transformer = Transformer(network, fetch(network, chest, silent), Pooling.LUNG_ZONES)
    files = pd.read_csv(chest / "covid.csv").file.sample(FILMS, random_state=0)
    films = [np.asarray(Image.open(chest / file).convert("RGB")) for file in files]
    return measure_ranges(
        transformer.layers.blocks,
        lambda: [transformer.patches_of(film_views(film, network.size)[0]) for film in films],
    ).half()


if __name__ == "__main__":
    folder = Path(sys.argv[1]) / "chest"
    save_file({each.name: ranges_of(each, folder) for each in FROZEN.values()}, RANGES_FILE)
