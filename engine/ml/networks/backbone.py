"""Networks from timm that turn pixels into feature vectors."""

from collections.abc import Sequence
from functools import cached_property
from math import isqrt
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import timm
import torch
from safetensors import SafetensorError
from timm.layers.pos_embed import resample_abs_pos_embed

from db.errors import UserError
from engine.basics.batches import in_batches
from engine.ml.arrays import Floats, Ints, Pixels
from engine.ml.networks.hardware import Accelerated
from engine.ml.networks.inputs import as_inputs
from engine.ml.networks.registry import Network
from engine.ml.networks.zones import lung_probe, pool_zones

VIEWS_A_BATCH = 16


def timm_network(network: Network, file: Path | None, **options: Any) -> torch.nn.Module:
    """Build the network without its classifier. Without a `file` of weights it is untrained."""
    try:
        source = {"file": str(file)} if file else None
        return timm.create_model(
            network.name,
            pretrained=bool(file),
            pretrained_cfg_overlay=source,
            num_classes=0,
            **options,
        )
    except (SafetensorError, RuntimeError) as error:
        raise UserError(
            f"The file {file} is damaged or is not {network.title}: delete it, and try again."
        ) from error


class Encoder(Accelerated):
    """A network that takes pixels, and normalises them as its entry says."""

    def __init__(self, entry: Network, layers: torch.nn.Module) -> None:
        super().__init__(layers)
        self.entry = entry

    def forward(self, images: Any, *arguments: Any) -> torch.Tensor:
        return super().forward(as_inputs(images, self.entry), *arguments)


def _after_blocks(transformer: Any, inputs: torch.Tensor, depths: Sequence[int]) -> Any:
    """List the normalised patch tokens and class token after each of these blocks."""
    return transformer.forward_intermediates(
        inputs,
        indices=[depth - 1 for depth in depths],
        return_prefix_tokens=True,
        norm=True,
        output_fmt="NLC",
        intermediates_only=True,
    )


class _Tokens(torch.nn.Module):
    def __init__(self, transformer: Any) -> None:
        super().__init__()
        self.transformer = transformer

    def forward(self, inputs: torch.Tensor, depths: Sequence[int], patches: bool) -> torch.Tensor:
        layers = _after_blocks(self.transformer, inputs, depths)
        parts = [first[:, 0].float() for _, first in layers]
        parts += [others.float().mean(dim=1) for others, _ in layers if patches]
        return torch.cat(parts, dim=1)


class _Stages(torch.nn.Module):
    def __init__(self, transformer: Any) -> None:
        super().__init__()
        self.transformer = transformer

    def forward(self, inputs: torch.Tensor, stages: Sequence[Sequence[int]]) -> torch.Tensor:
        """Give (views, stages, tokens, width): all tokens, averaged over each stage's blocks."""
        depths = sorted({depth for stage in stages for depth in stage})
        layers = _after_blocks(self.transformer, inputs, depths)
        after = {
            d: torch.hstack(layer[::-1]).float() for d, layer in zip(depths, layers, strict=True)
        }
        return torch.stack([torch.stack([after[d] for d in each]).mean(0) for each in stages], 1)


class _SomePatches(torch.nn.Module):
    def __init__(self, transformer: Any) -> None:
        super().__init__()
        self.transformer = transformer

    def forward(self, inputs: torch.Tensor, places: Sequence[tuple[int, Ints]]) -> torch.Tensor:
        """Give the class token of each strip of patches, which lie at these places of a grid."""
        network, rows = self.transformer, []
        for patches, (grid, kept) in zip(network.patch_embed.proj(inputs), places, strict=True):
            positions = resample_abs_pos_embed(network.pos_embed, [grid, grid])[0]
            tokens = torch.cat([network.cls_token[0], patches.flatten(1).T])
            rows.append(tokens + positions[np.append(0, kept + 1)])
        described: torch.Tensor = network.norm(network.blocks(torch.stack(rows)))[:, 0]
        return described


def _strip(view: Pixels, patch: int, count: int) -> tuple[Pixels, tuple[int, Ints]]:
    """Shrink a view until its object fits on `count` patches, and lay those side by side."""
    for grid in range(len(view) // patch, isqrt(count) - 1, -1):
        cover = cv2.resize(view[..., 3] / 255, (grid, grid), interpolation=cv2.INTER_AREA)
        if np.count_nonzero(cover > 0.01) <= count:
            break
    nearness = (cover > 0.01) + cover + cv2.GaussianBlur(cover, (0, 0), 1.5)
    kept = np.argsort(-nearness.ravel(), kind="stable")[:count]
    side = grid * patch
    small = cv2.resize(view[..., :3], (side, side), interpolation=cv2.INTER_AREA)
    patches = small.reshape(grid, patch, grid, patch, 3).swapaxes(1, 2).reshape(-1, patch, patch, 3)
    return np.hstack(list(patches[kept])).astype(np.uint8), (grid, kept)


class Backbone:
    """A frozen transformer."""

    def __init__(self, network: Network, file: Path) -> None:
        transformer: Any = timm_network(network, file, img_size=network.size)
        self._encoder = Encoder(network, _Tokens(transformer)).eval()
        self._sparse = Encoder(network, _SomePatches(transformer)).eval()
        self._staged = Encoder(network, _Stages(transformer)).eval()
        self._network = network
        self._patch: int = transformer.patch_embed.patch_size[0]

    @torch.inference_mode()
    def embed(self, views: Sequence[Pixels], depths: Sequence[int], patches: bool) -> Floats:
        """Join the class tokens after these blocks, for each view of (size, size, 3).

        With `patches`, those are followed by the mean of the other tokens after each.
        """
        batches = in_batches([view[..., :3] for view in views], VIEWS_A_BATCH)
        vectors = [self._encoder(np.stack(each), depths, patches) for each in batches]
        return torch.cat(vectors).numpy()

    @torch.inference_mode()
    def stages(self, views: Sequence[Pixels]) -> tuple[torch.Tensor, torch.Tensor]:
        """Give one batch's last class tokens, and its (views, stages, patches, width)."""
        tokens = self._staged(np.stack(views), [*self._network.stages, self._network.depths[-1:]])
        return tokens[:, -1, 0], tokens[:, :-1, 1:]

    @torch.inference_mode()
    def embed_zones(self, views: Sequence[Pixels]) -> Floats:
        """Join each film's last class token and the zones of its lungs."""
        vectors = []
        for some in in_batches(views, VIEWS_A_BATCH):
            whole, patches = self.stages(some)
            vectors.append(torch.hstack([whole, pool_zones(patches, self._probe).flatten(1)]))
        return torch.cat(vectors).numpy()

    @cached_property
    def _probe(self) -> torch.Tensor:
        return lung_probe(self._network)

    @torch.inference_mode()
    def embed_sparsely(self, views: Sequence[Pixels], count: int) -> Floats:
        """Give each masked view's class token, from the `count` patches nearest to its object.

        Most of a cut-out is blank. Leaving that out costs no accuracy, and a quarter of the time.
        """
        vectors = []
        for some in in_batches(views, VIEWS_A_BATCH):
            strips, places = zip(*(_strip(view, self._patch, count) for view in some), strict=True)
            vectors.append(self._sparse(np.stack(strips), places))
        return torch.cat(vectors).numpy()
