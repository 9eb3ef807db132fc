"""Runs networks on the fastest thing that this computer has."""

from typing import Any

import torch
from torch import Tensor, nn

from engine.ml.arrays import Floats


def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def has_fast_bfloat16(on: torch.device) -> bool:
    """Tell whether the hardware has bfloat16, without which float32 is faster."""
    if on.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    able = torch.cpu.get_capabilities()
    limited = torch.backends.cpu.get_cpu_capability() == "AVX2"  # as ATEN_CPU_CAPABILITY can
    return not limited and bool(able.get("avx512_bf16") or able.get("amx_bf16"))


class Accelerated(nn.Module):
    """From outside, a network that takes and gives float32 in ordinary memory."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self._device, self._bfloat16 = device(), has_fast_bfloat16(device())
        self.network = network.to(self._device, memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, inputs: Tensor, *arguments: Any) -> Tensor:
        with torch.autocast(self._device.type, torch.bfloat16, enabled=self._bfloat16):
            outputs: Tensor = self.network(inputs.to(self._device), *arguments)
        return outputs.float().cpu()


def weights_of(network: nn.Module) -> dict[str, Floats]:
    return {name: tensor.cpu().numpy() for name, tensor in network.state_dict().items()}


def load_weights(network: nn.Module, weights: dict[str, Floats]) -> None:
    network.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
