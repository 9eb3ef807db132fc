"""Lets a training loop go on from its last epoch, exactly as if it had never stopped."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from safetensors.torch import load, save
from torch import nn

from engine.ml.checkpoints.store import CheckpointStore


@dataclass(frozen=True)
class Checkpoint:
    """Saves and restores all that an epoch changes, and the loop's history as JSON."""

    checkpoints: CheckpointStore
    networks: nn.Module
    optimiser: torch.optim.Optimizer
    generators: Sequence[np.random.Generator] = ()

    def save(self, history: Sequence[Any]) -> None:
        tensors = {f"network {name}": each for name, each in self.networks.state_dict().items()}
        for place, state in self.optimiser.state_dict()["state"].items():
            tensors |= {f"optimiser {place} {name}": each for name, each in state.items()}
        rest = json.dumps([history, [rng.bit_generator.state for rng in self.generators]])
        tensors["rest"] = torch.tensor(list(rest.encode()), dtype=torch.uint8)
        self.checkpoints.write(
            save({name: each.cpu().contiguous() for name, each in tensors.items()})
        )

    def restore(self) -> list[Any]:
        """Load the last saved epoch, and return the history, which is empty at a first start."""
        if not (data := self.checkpoints.read()):
            return []
        tensors = load(data)
        history, states = json.loads(tensors.pop("rest").numpy().tobytes())
        for rng, state in zip(self.generators, states, strict=True):
            rng.bit_generator.state = state
        self.networks.load_state_dict(
            {name: tensors.pop(f"network {name}") for name in self.networks.state_dict()}
        )
        parameters = [each for group in self.optimiser.param_groups for each in group["params"]]
        moments: dict[int, dict[str, torch.Tensor]] = defaultdict(dict)
        for key, tensor in tensors.items():
            _, place, name = key.split()
            parameter = parameters[int(place)]
            # A fused optimiser reads a moment in its parameter's order in memory, unchecked.
            alike = tensor.shape == parameter.shape
            moments[int(place)][name] = (
                torch.empty_like(parameter).copy_(tensor) if alike else tensor
            )
        self.optimiser.load_state_dict(self.optimiser.state_dict() | {"state": dict(moments)})
        return list(history)
