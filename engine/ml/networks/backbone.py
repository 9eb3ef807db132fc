"""A frozen network that turns views into feature vectors."""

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
from engine.ml.networks.weights import Weights

VIEWS_A_BATCH = 16


def timm_network(weights: Weights, file: Path | None, **options: Any) -> torch.nn.Module:
    """Without its classifier, and without a `file` untrained."""
    try:
        source = {"file": str(file)} if file else None
        return timm.create_model(
            weights.name,
            pretrained=bool(file),
            pretrained_cfg_overlay=source,
            num_classes=0,
            **options,
        )
    except (SafetensorError, RuntimeError) as error:
        raise UserError(
            f"The file {file} is damaged or is not {weights.title}: delete it, and try again."
        ) from error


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
    def __init__(self, weights: Weights, file: Path, size: int) -> None:
        network = timm_network(weights, file, img_size=size)
        self._network = Accelerated(_Tokens(network)).eval()

    @torch.inference_mode()
    def embed(self, views: Sequence[Pixels], depths: Sequence[int], patches: bool) -> Floats:
        """Views of (size, size, 3) in. Out, side by side, the class token after these blocks.

        With `patches`, those are followed by the mean of the other tokens after each.
        """
        batches = in_batches(views, VIEWS_A_BATCH)
        vectors = [self._network(as_inputs(np.stack(each)), depths, patches) for each in batches]
        return torch.cat(vectors).numpy()
