"""`python plain_predict.py WEIGHTS FOLDER`: the baseline, a float32 timm loop with no Wardlens."""

import sys
from pathlib import Path

import numpy as np
import timm
import torch
from PIL import Image

SIDE, BATCH = 224, 16
MEAN, STD = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]


def main(weights: Path, folder: Path) -> None:
    source = {"file": str(weights)}
    network = timm.create_model(
        "vit_small_patch14_dinov2.lvd142m", True, pretrained_cfg_overlay=source, img_size=SIDE
    ).eval()
    head, files = torch.nn.Linear(384, 2), sorted(folder.iterdir())
    for start in range(0, len(files), BATCH):
        batch = files[start : start + BATCH]
        images = [Image.open(file).convert("RGB").resize((SIDE, SIDE)) for file in batch]
        films = np.stack([np.asarray(image) for image in images])
        inputs = (torch.from_numpy(films).permute(0, 3, 1, 2) / 255 - MEAN) / STD
        with torch.inference_mode():
            scores = head(network(inputs)).softmax(dim=1)
        for file, row in zip(batch, scores.tolist(), strict=True):
            print(file.name, row)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
