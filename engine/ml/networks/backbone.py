"""Networks from timm that turn pixels into feature vectors."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import timm
import torch
from safetensors import SafetensorError

from db.errors import UserError
from engine.basics.batches import in_batches
from engine.ml.arrays import Floats, Pixels
from engine.ml.networks.hardware import Accelerated
from engine.ml.networks.inputs import as_inputs
from engine.ml.networks.registry import Network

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


class _Tokens(torch.nn.Module):
    def __init__(self, transformer: Any) -> None:
        super().__init__()
        self.transformer = transformer

    def forward(self, inputs: torch.Tensor, depths: Sequence[int], patches: bool) -> torch.Tensor:
        layers = self.transformer.forward_intermediates(
            inputs,
            indices=[depth - 1 for depth in depths],
            return_prefix_tokens=True,
            norm=True,
            output_fmt="NLC",
            intermediates_only=True,
        )
        parts = [first[:, 0].float() for _, first in layers]
        parts += [others.float().mean(dim=1) for others, _ in layers if patches]
        return torch.cat(parts, dim=1)


class Backbone:
    """A frozen transformer."""

    def __init__(self, network: Network, file: Path) -> None:
        transformer = timm_network(network, file, img_size=network.size)
        self._encoder = Encoder(network, _Tokens(transformer)).eval()

    @torch.inference_mode()
    def embed(self, views: Sequence[Pixels], depths: Sequence[int], patches: bool) -> Floats:
        """Join the class tokens after these blocks, for each view of (size, size, 3).

        With `patches`, those are followed by the mean of the other tokens after each.
        """
        batches = in_batches(views, VIEWS_A_BATCH)
        vectors = [self._encoder(np.stack(each), depths, patches) for each in batches]
        return torch.cat(vectors).numpy()
