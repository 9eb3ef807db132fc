"""Puts a transformer's linear layers in int8, by what their inputs were on public films.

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
SENSITIVE_BLOCKS = 2  # the first ones, whose last layer stays in float32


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


def quantise(blocks: Any, network: Network) -> None:
    """Put the linear layers in int8, with their input channels evened out first.

    That evening out is SmoothQuant's (Xiao et al., arXiv:2211.10438).
    """
    layers = _linear_layers(blocks)
    stored = load_file(RANGES_FILE)[network.name].float()
    ranges = dict(zip(layers, stored.split([each.in_features for each in layers], 1), strict=True))
    for number, block in enumerate(blocks):
        attention, mlp = block.attn, block.mlp
        attention.qkv = _after_norm(block.norm1, attention.qkv, ranges[attention.qkv])
        attention.proj = Int8Linear(attention.proj, ranges[attention.proj][0])
        mlp.act = nn.GELU("tanh")  # a third quicker, and off by far less than a step of int8
        mlp.fc1 = _after_norm(block.norm2, mlp.fc1, ranges[mlp.fc1])
        if number >= SENSITIVE_BLOCKS:
            mean, _, high = ranges[mlp.fc2]
            scales = _take_on(mlp.fc2, high)
            mlp.fc2 = nn.Sequential(_Scale(1 / scales), Int8Linear(mlp.fc2, mean / scales))


class Int8Linear(nn.Module):
    """A linear layer with rounded weights, whose bias makes up for that at the `mean` input."""

    def __init__(self, layer: nn.Linear, mean: Tensor) -> None:
        super().__init__()
        # AVX2 adds two neighbouring products in 16 bits, so each pair of weights must fit a byte
        # too. That is twice as fine as the usual remedy, seven bits for every weight.
        pairs = layer.weight.unflatten(1, (-1, 2)).sum(2).abs().amax(1, keepdim=True)
        steps = torch.maximum(pairs, _widest(layer)) / 127
        rounded = (layer.weight / steps).round()
        self.weight, self.steps = rounded.T.contiguous().to(torch.int8), steps[:, 0]
        self.bias = layer.bias + (layer.weight - rounded * steps) @ mean

    def forward(self, inputs: Tensor) -> Tensor:
        zero = torch.zeros((), dtype=torch.int8)
        outputs: Tensor = _Product.apply(inputs, self.weight, self.steps, zero, self.bias)
        return outputs


class _Product(torch.autograd.Function):
    """It is exported as ONNX Runtime's own operation, which also rounds the inputs."""

    @staticmethod
    def forward(
        _: Any, inputs: Tensor, weight: Tensor, steps: Tensor, zero: Tensor, bias: Tensor
    ) -> Tensor:
        return inputs @ ((weight - zero) * steps) + bias

    @staticmethod
    def symbolic(graph: Any, inputs: Any, weight: Any, *others: Any) -> Any:
        product = graph.op("com.microsoft::DynamicQuantizeMatMul", inputs, weight, *others)
        sizes = [*inputs.type().varyingSizes()[:-1], weight.type().sizes()[1]]
        return product.setType(inputs.type().with_sizes(sizes))


def _after_norm(norm: nn.LayerNorm, layer: nn.Linear, ranges: Tensor) -> Int8Linear:
    """Quantise a layer whose inputs the norm before it can centre and scale at no cost."""
    mean, low, high = ranges
    layer.bias.add_(layer.weight @ mean)
    scales = _take_on(layer, torch.maximum(high - mean, mean - low))
    norm.weight.div_(scales)
    norm.bias.sub_(mean).div_(scales)
    return Int8Linear(layer, torch.zeros_like(mean))


def _linear_layers(blocks: Any) -> list[nn.Linear]:
    return [each for each in blocks.modules() if isinstance(each, nn.Linear)]


def _take_on(layer: nn.Linear, peaks: Tensor) -> Tensor:
    """Move half of the inputs' unevenness into the weights, and give what to divide them by."""
    weights = layer.weight.abs() / _widest(layer)
    scales = (peaks.clip(1e-2) / weights.amax(0).clip(1e-3)).sqrt()
    layer.weight.mul_(scales)
    return scales


def _widest(layer: nn.Linear) -> Tensor:
    return layer.weight.abs().amax(1, keepdim=True).clip(1e-12)


class _Scale(nn.Module):
    def __init__(self, factors: Tensor) -> None:
        super().__init__()
        self.factors = factors

    def forward(self, inputs: Tensor) -> Tensor:
        return inputs * self.factors
