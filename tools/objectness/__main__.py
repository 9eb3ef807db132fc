"""`python -m tools.objectness MODELS_FOLDER` fits `objectness.safetensors` anew."""

import sys
from collections import OrderedDict
from collections.abc import Iterable, Iterator
from pathlib import Path

import cv2
import numpy as np
import torch
from safetensors.torch import save_file
from torch import nn
from tqdm import tqdm

from engine.basics.progress import silent
from engine.ml.arrays import Bitmap, Floats
from engine.ml.segmenters.objectness import WEIGHTS_FILE
from engine.ml.segmenters.sam import load
from tools.objectness.photos import draw_photo

PHOTOS = 200
HIDDEN = 96
STEPS, BATCH = 4000, 512


def described_photos(models_folder: Path) -> Iterator[tuple[Floats, Bitmap]]:
    sam = load(models_folder, silent)
    for seed in tqdm(range(PHOTOS)):
        pixels, items = draw_photo(np.random.default_rng(seed))
        yield sam.prepare(pixels).embedding.cells, items


def coverage(mask: Bitmap) -> Floats:
    """Give the share of each of SAM's 64 by 64 cells that a mask covers."""
    shares = cv2.resize(mask.astype(np.float32), (64, 64), interpolation=cv2.INTER_AREA)
    return np.asarray(shares, np.float32).ravel()


def fit(photos: Iterable[tuple[Floats, Bitmap]]) -> dict[str, torch.Tensor]:
    torch.manual_seed(0)
    described, covered = zip(*((cells, coverage(items)) for cells, items in photos), strict=True)
    cells = torch.from_numpy(np.concatenate(described))
    # Half covered counts in full, or a thin lead would never count.
    targets = torch.from_numpy(2 * np.concatenate(covered)).clamp(max=1)
    mean, spread = cells.mean(dim=0), cells.std(dim=0)

    hidden, out = nn.Linear(cells.shape[1], HIDDEN), nn.Linear(HIDDEN, 1)
    network = nn.Sequential(
        OrderedDict(drop=nn.Dropout(0.2), hidden=hidden, bend=nn.ReLU(), out=out)
    )
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, total_steps=STEPS)
    loss = nn.BCEWithLogitsLoss(pos_weight=torch.tensor(2.0))
    for _ in range(STEPS):
        batch = torch.randint(len(cells), (BATCH,))
        optimiser.zero_grad()
        loss(network((cells[batch] - mean) / spread)[:, 0], targets[batch]).backward()
        optimiser.step()
        schedule.step()

    # The scaling is folded into the first layer, so the file takes cells as they are.
    with torch.no_grad():
        hidden.weight.div_(spread)
        hidden.bias.sub_(hidden.weight @ mean)
    return dict(network.state_dict())


if __name__ == "__main__":
    save_file(fit(described_photos(Path(sys.argv[1]))), WEIGHTS_FILE)
