"""Writes a torch module as an ONNX file."""

import io
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

import torch
from torch import Tensor, nn

OPSET = 20  # the first with GELU


def write(
    module: nn.Module,
    example: Mapping[str, Tensor],
    varying: Mapping[str, Sequence[int]],
    file: Path,
) -> None:
    """Export it by tracing one example. `varying` lists the axes whose length is not fixed."""
    traced = io.BytesIO()
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        torch.onnx.export(
            module.eval(),
            tuple(example.values()),
            traced,  # type: ignore[arg-type]
            input_names=list(example),
            dynamic_axes=varying,
            opset_version=OPSET,
            # torch's newer exporter needs a minute for SAM, and a file for each size of photo.
            dynamo=False,
        )
    file.write_bytes(traced.getvalue())
