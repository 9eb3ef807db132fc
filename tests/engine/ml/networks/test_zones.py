import numpy as np
import pandas as pd
import pytest
import torch
from PIL import Image

from engine.basics.progress import silent
from engine.ml.masks.crops import film_views, resized
from engine.ml.networks.export.transformer import Transformer
from engine.ml.networks.export.zones import lung_probe, pool_zones
from engine.ml.networks.registry import FROZEN, Pooling
from engine.ml.networks.weights import fetch

PROBE = torch.tensor([40.0, 0, -20])  # a patch's first feature says whether it is lung


def pooled(shadow=None, down=0, corner=0.0):
    """Pool the second feature of a chest: upper, lower, heart, spread and asymmetry."""
    grid = torch.zeros(16, 16, 2)
    grid[2:10, 3:7, 0] = grid[2:10, 9:13, 0] = 1
    if shadow:
        grid[(*shadow, 1)] = 1
    grid = grid.roll(down, 0)
    grid[0, 0, 1] = corner
    return pool_zones(grid.reshape(1, 1, 256, 2), PROBE)[0, 0, :, 1].tolist()


def test_a_shadow_shows_in_its_zone_wherever_the_chest_lies_in_the_frame():
    apex = np.s_[2:4, 3:7]
    upper, lower, heart, spread, asymmetry = pooled(apex)
    assert upper == pytest.approx(0.25, abs=0.02)
    assert max(lower, heart) < 0.01
    assert spread == pytest.approx((1 / 8 * 7 / 8) ** 0.5, abs=0.01)
    assert asymmetry == pytest.approx(0.25, abs=0.03)
    assert pooled(apex, down=4) == pytest.approx(pooled(apex), abs=0.01)


def test_a_marker_outside_the_lungs_counts_for_next_to_nothing():
    assert max(pooled(corner=1.0)) < 0.005


def test_a_picture_without_lungs_is_described_as_a_whole():
    patches = torch.tensor([0.0, 3]).expand(1, 1, 256, 2)
    assert pool_zones(patches, PROBE)[0, 0, :, 1].tolist() == pytest.approx(
        [3, 3, 3, 0, 0], abs=1e-4
    )


@pytest.mark.parametrize("network", FROZEN.values())
def test_every_frozen_network_has_its_probe(network):
    assert lung_probe(network).shape == (network.width + 1,)


def test_the_probe_finds_real_lungs(real_data, dinov2, tmp_path):
    network, chest = FROZEN["dinov2-small"], real_data / "chest"
    file = chest / pd.read_csv(chest / "covid.csv").file[0]
    views = film_views(np.asarray(Image.open(file).convert("RGB")), network.size)
    mask = np.asarray(Image.open(chest / "lung-masks" / f"{file.stem}.png").convert("L")) > 0
    transformer = Transformer(network, fetch(network, tmp_path, silent), Pooling.LUNG_ZONES)
    probe = lung_probe(network)
    found = (transformer.patches_of(views[0])[-1] @ probe[:-1] + probe[-1] > 0).numpy()
    assert (found == (resized(mask * np.uint8(255), 16, 16) > 127).ravel()).mean() > 0.9
