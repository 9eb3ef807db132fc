"""Writes a torch module as an ONNX file, in float32 or with its large products in int8."""

import io
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn

from engine.ml.networks.runtime import without_telemetry

OPSET = 20  # the first with GELU


def write(
    module: nn.Module,
    example: Mapping[str, Tensor],
    varying: Mapping[str, Sequence[int]],
    file: Path,
    *,
    int8: bool = False,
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
    if int8:
        _quantise(onnx.load_from_string(traced.getvalue()), file)
    else:
        file.write_bytes(traced.getvalue())


def _quantise(model: onnx.ModelProto, file: Path) -> None:
    without_telemetry()
    from onnxruntime.quantization import quant_utils, quantize_dynamic

    quant_utils.add_pre_process_metadata(model)  # or it advises a step that changes nothing here
    # Seven bits a weight, since with eight the sums of an AVX2 processor overflow.
    quantize_dynamic(model, file, ["MatMul"], per_channel=True, reduce_range=True)
