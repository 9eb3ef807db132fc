"""A vision transformer from timm, as a function from a strip of patches to one feature vector."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from timm.layers.pos_embed import resample_abs_pos_embed
from torch import Tensor, nn

from engine.ml.arrays import Pixels
from engine.ml.networks.backbone import timm_network
from engine.ml.networks.export.int8 import quantise
from engine.ml.networks.export.writing import write
from engine.ml.networks.export.zones import lung_probe, pool_zones
from engine.ml.networks.patches import as_strip
from engine.ml.networks.registry import Network, Pooling, Readout


class Transformer(nn.Module):
    def __init__(self, network: Network, weights: Path, pooling: Pooling) -> None:
        super().__init__()
        self.entry, self.pooling = network, pooling
        layers: Any = timm_network(network, weights, img_size=network.size).requires_grad_(False)
        self.layers = layers
        self.probe = lung_probe(network) if pooling is Pooling.LUNG_ZONES else None
        table, finest = layers.pos_embed, network.size // network.patch
        grids = [resample_abs_pos_embed(table, [side, side]) for side in range(1, finest + 1)]
        self.first = layers.cls_token + table[:, :1]
        self.positions = torch.cat([grid[0, 1:] for grid in grids])
        _take_on_normalising(layers.patch_embed.proj, network)

    def forward(self, strip: Tensor, places: Tensor) -> Tensor:
        """Give (1, features), for the patches and places of `as_strip`."""
        after = self._tokens_after_each_block(strip, places)
        if self.pooling is Pooling.IN_DEPTH:
            some = [after[depth - 1] for depth in self.entry.depths]
            return torch.hstack([t[:, 0] for t in some] + [t[:, 1:].mean(dim=1) for t in some])
        if self.probe is None:
            return after[-1][:, 0]
        zones = pool_zones(self._stages(after), self.probe)
        return torch.hstack([after[-1][:, 0], zones.flatten(1)])

    def _tokens_after_each_block(self, strip: Tensor, places: Tensor) -> list[Tensor]:
        """List the normalised (1, tokens, width), with the class token first."""
        pixels = strip.permute(0, 3, 1, 2).float()
        patches = self.layers.patch_embed.proj(pixels).flatten(2).transpose(1, 2)
        tokens, after = torch.hstack([self.first, patches + self.positions[places]]), []
        for block in self.layers.blocks:
            last = block is self.layers.blocks[-1] and self.pooling is not Pooling.IN_DEPTH
            tokens = _class_token_after(block, tokens) if last else block(tokens)
            after.append(self.layers.norm(tokens))
        return after

    def patches_of(self, view: Pixels) -> Tensor:
        """Give the (stages, patches, width) that a lung probe is fitted to."""
        strip, places = map(torch.tensor, as_strip(view, self.entry.patch))
        return self._stages(self._tokens_after_each_block(strip, places))[0]

    def _stages(self, after: list[Tensor]) -> Tensor:
        """Give (1, stages, patches, width): the patches, averaged over each stage's blocks."""
        each = [torch.stack([after[d - 1] for d in depths]).mean(0) for depths in self.entry.stages]
        return torch.stack(each, 1)[:, :, 1:]


def _take_on_normalising(layer: Any, network: Network) -> None:
    """Let the first layer take pixels from 0 to 255, as they are."""
    mean, std = (255 * torch.tensor(each)[:, None, None] for each in (network.mean, network.std))
    layer.weight.div_(std)
    layer.bias.sub_((layer.weight * mean).sum((1, 2, 3)))


def _class_token_after(block: Any, tokens: Tensor) -> Tensor:
    """Run a block for the class token alone, which spares three quarters of its work."""
    attention, first = block.attn, tokens[:, :1]
    parts = attention.qkv(block.norm1(tokens))
    parts = parts.reshape(1, -1, 3, attention.num_heads, attention.head_dim)
    queries, keys, values = parts.permute(2, 0, 3, 1, 4)
    gathered = nn.functional.scaled_dot_product_attention(queries[:, :, :1], keys, values)
    first = first + block.ls1(attention.proj(gathered.reshape(1, 1, -1)))
    token: Tensor = first + block.ls2(block.mlp(block.norm2(first)))
    return token


def _streamline(block: Any) -> None:
    """Spare a block the passes over its tokens that only scale them."""
    for scale, layer in ((block.ls1, block.attn.proj), (block.ls2, block.mlp.fc2)):
        layer.weight.mul_(getattr(scale, "gamma", torch.ones(1))[:, None])
        layer.bias.mul_(getattr(scale, "gamma", 1))
    block.ls1 = block.ls2 = nn.Identity()
    block.attn.fused_attn = False  # ONNX Runtime fuses the plain form's scaling


def export_transformer(network: Network, readout: Readout, weights: Path, file: Path) -> None:
    transformer = Transformer(network, weights, readout.pooling)
    for block in transformer.layers.blocks:
        _streamline(block)
    if readout.int8:
        quantise(transformer.layers.blocks, network)
    strip, places = as_strip(np.zeros((network.size, network.size, 3), np.uint8), network.patch)
    example = {"strip": torch.tensor(strip), "places": torch.tensor(places)}
    varying = {"strip": [2], "places": [0]} if readout.pooling is Pooling.CLASS_TOKEN else {}
    write(transformer, example, varying, file)
