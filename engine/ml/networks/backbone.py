"""Networks from timm, in torch: those that are fine-tuned, and the frozen ones for their export."""

from pathlib import Path
from typing import Any

import timm
import torch
from safetensors import SafetensorError

from engine.ml.networks.hardware import Accelerated
from engine.ml.networks.inputs import as_inputs
from engine.ml.networks.registry import Network
from engine.ml.networks.weights import damaged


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
        raise damaged(network, file) from error


class Encoder(Accelerated):
    """A network that takes pixels, and normalises them as its entry says."""

    def __init__(self, entry: Network, layers: torch.nn.Module) -> None:
        super().__init__(layers)
        self.entry = entry

    def forward(self, images: Any, *arguments: Any) -> torch.Tensor:
        return super().forward(as_inputs(images, self.entry), *arguments)
