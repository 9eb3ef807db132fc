"""Readies a transformer's linear layers for int8, from what their inputs were on public films.

The ranges are shipped and not measured anew, so that every computer exports the same weights.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from engine.ml.networks.registry import Network

RANGES_FILE = Path(__file__).with_name("ranges.safetensors")  # `tools.ranges` measures them
STEPS = 64  # of a weight, to either side of zero


def measure_ranges(blocks: Any, exercise: Callable[[], object]) -> Tensor:
    """Give (3, channels): the mean, least and greatest input of each linear layer, side by side."""
    seen: dict[nn.Module, list[Tensor]] = {layer: [] for layer in _linear_layers(blocks)}

    def note(layer: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        rows = inputs[0].flatten(0, -2)
        seen[layer].append(torch.stack([rows.mean(0), rows.amin(0), rows.amax(0)]))

    for layer in seen:
        layer.register_forward_pre_hook(note)
    exercise()
    means, lows, highs = torch.cat([torch.stack(each) for each in seen.values()], 2).unbind(1)
    return torch.stack([means.mean(0), lows.amin(0), highs.amax(0)])


def calibrate(blocks: Any, network: Network) -> None:
    """Even out each layer's input channels, as SmoothQuant does, and round its weights.

    See Xiao et al., arXiv:2211.10438. Together they halve the error that int8 makes.
    """
    layers = _linear_layers(blocks)
    stored = load_file(RANGES_FILE)[network.name].float()
    ranges = dict(zip(layers, stored.split([each.in_features for each in layers], 1), strict=True))
    for block in blocks:
        for norm, layer in ((block.norm1, block.attn.qkv), (block.norm2, block.mlp.fc1)):
            mean, low, high = ranges[layer]
            layer.bias.add_(layer.weight @ mean)
            scales = _take_on(layer, torch.maximum(high - mean, mean - low))
            norm.weight.div_(scales)
            norm.bias.sub_(mean).div_(scales)
        mean, _, high = ranges[block.mlp.fc2]
        scales = _take_on(block.mlp.fc2, high)
        block.mlp.norm = _Scale(1 / scales)  # timm leaves this place before `fc2` empty
        _round(block.mlp.fc2, mean / scales)
        _round(block.attn.proj, ranges[block.attn.proj][0])


def _linear_layers(blocks: Any) -> list[nn.Linear]:
    return [each for each in blocks.modules() if isinstance(each, nn.Linear)]


def _take_on(layer: nn.Linear, peaks: Tensor) -> Tensor:
    """Move half of the inputs' unevenness into the weights, and give what to divide them by."""
    weights = layer.weight.abs() / _widest(layer)
    scales = (peaks.clip(1e-2) / weights.amax(0).clip(1e-3)).sqrt()
    layer.weight.mul_(scales)
    return scales


def _round(layer: nn.Linear, mean: Tensor) -> None:
    """Round the weights now, so that the bias can make up for it at the mean input."""
    step = _widest(layer) / STEPS
    rounded = (layer.weight / step).round() * step
    layer.bias.add_((layer.weight - rounded) @ mean)
    layer.weight.copy_(rounded)


def _widest(layer: nn.Linear) -> Tensor:
    return layer.weight.abs().amax(1, keepdim=True).clip(1e-12)


class _Scale(nn.Module):
    def __init__(self, factors: Tensor) -> None:
        super().__init__()
        self.factors = factors

    def forward(self, inputs: Tensor) -> Tensor:
        return inputs * self.factors
