"""Stores a network's weights in fewer bits: four for a table of vectors, and eight for its layers."""

import logging
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import onnx
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic


def in_four_bits(table: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Two values to a byte, and each row's step. Level `n`, from 0 to 15, stands for `n - 7.5` steps."""
    steps = table.std(dim=1, keepdim=True) * 0.335 + 1e-9  # the best for 16 levels of a normal
    levels = ((table / steps).floor() + 8).clamp(0, 15).byte()
    return levels[:, ::2] * 16 + levels[:, 1::2], steps


def quantised_onnx(
    model: torch.nn.Module,
    inputs: Mapping[str, torch.Tensor],
    axes: Mapping[str, int],
    outputs: Sequence[str] | None = None,
) -> bytes:
    """`inputs` are examples, by name. `axes` says which axis of an input or output runs along the text."""
    with TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        full, small = Path(folder, "full.onnx"), Path(folder, "small.onnx")
        torch.onnx.export(
            model.eval(),
            tuple(inputs.values()),
            full,
            input_names=list(inputs),
            output_names=outputs,
            dynamic_axes={name: {axis: "tokens"} for name, axis in axes.items()},
            dynamo=False,
        )
        logging.disable(logging.WARNING)
        try:
            # Seven bits of each byte, as processors without VNNI would overflow with eight.
            quantize_dynamic(full, small, per_channel=True, reduce_range=True, weight_type=QuantType.QInt8)
        finally:
            logging.disable(logging.NOTSET)
        packed = onnx.load(small)
    packed.graph.ClearField("value_info")  # the shapes between steps, which ONNX Runtime works out anyway
    return bytes(packed.SerializeToString())
