"""Describes a chest film by the zones of its lungs, from a transformer's patch tokens.

What lies around the lungs, such as borders, markers and shoulders, mostly tells which hospital
took the film. So a linear probe rates how much of each patch is lung, and patches count by that.
"""

from math import isqrt
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor

from engine.ml.networks.registry import Network

PROBES_FILE = Path(__file__).with_name("lungs.safetensors")  # `tools.lung_probes` fits them
FLOOR = 1e-3  # of a patch's weight, so that a picture without lungs is described as a whole
# Places are measured from the lungs' centre, in their standard deviations down and across.
HEART_AT, HEART_SPREAD = (0.9, 0.15), 0.5


def lung_probe(network: Network) -> Tensor:
    """Load the probe's weights, followed by its bias."""
    return load_file(PROBES_FILE)[network.name]


def pool_zones(patches: Tensor, probe: Tensor) -> Tensor:
    """Pool (films, stages, patches, width) to (films, stages, 5, width).

    The five are the means of the upper zones, the lower zones and the heart, the spread over both
    lungs, and how much one lung differs from the other.
    """
    # As a sum, since a matrix product with weights would be exported in int8.
    lung = ((patches[:, -1] * probe[:-1]).sum(-1) + probe[-1]).sigmoid() + FLOOR
    down, across = _places(lung)
    upper, right = (-3 * down).sigmoid(), (-4 * across).sigmoid()
    from_heart = (down - HEART_AT[0]) ** 2 + (across - HEART_AT[1]) ** 2
    heart = (-from_heart / (2 * HEART_SPREAD**2)).exp() + FLOOR**2

    def mean(weights: Tensor, values: Tensor = patches) -> Tensor:
        return ((weights / weights.sum(1, keepdim=True))[:, None, None] @ values)[:, :, 0]

    spread = mean(lung, (patches - mean(lung)[:, :, None]) ** 2).sqrt()
    asymmetry = (mean(lung * right) - mean(lung * (1 - right))).abs()
    zones = [mean(lung * upper), mean(lung * (1 - upper)), mean(heart)]
    return torch.stack([*zones, spread, asymmetry], dim=2)


def _places(lung: Tensor) -> tuple[Tensor, Tensor]:
    """Place each patch relative to the lungs, so that framing and size do not move a zone."""
    steps = torch.arange(isqrt(int(lung.shape[1])), dtype=lung.dtype)
    shares = (lung / lung.sum(1, keepdim=True))[..., None]
    places = torch.stack(torch.meshgrid(steps, steps, indexing="ij"), dim=-1).flatten(0, 1)
    centred = places - (shares * places).sum(1, keepdim=True)
    scaled = centred / (shares * centred**2).sum(1, keepdim=True).sqrt()
    return scaled[..., 0], scaled[..., 1]
