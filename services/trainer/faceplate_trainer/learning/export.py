"""Turns a trained network into ONNX files, and checks them."""

import io
import json
import logging
import tempfile
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import onnx
import torch
from onnxruntime import quantization
from torch import nn

from faceplate.boxes import overlaps
from faceplate.errors import FaceplateError
from faceplate.inference.detections import Detections
from faceplate.inference.runtime import Session
from faceplate.inference.search import search
from faceplate.media.photos import Photo, Rgb
from faceplate_trainer.learning.network import Served

CONFIDENT = 0.4
SCORE_TOLERANCE = 0.15


def export_onnx(network: nn.Module, classes: Sequence[str], example: Rgb) -> bytes:
    """Export, and check on a picture of another shape than the one traced."""
    served, outputs = Served(network), dict.fromkeys(("boxes", "scores"), ("batch", "locations"))
    traced = trace(served, np.zeros((100, 130, 3), np.uint8), {"images": ("batch", "height", "width"), **outputs})
    exported = describe(traced, dict.fromkeys(classes, CONFIDENT), "float32")
    example = np.ascontiguousarray(example[:-37, :-3])
    with torch.no_grad():
        expected = served(torch.tensor(example[None]))
    for ours, theirs, tolerance in zip(Session(exported, 1)(example), expected, (0.1, 1e-3), strict=True):
        if not np.allclose(ours, theirs[0].numpy(), rtol=1e-3, atol=tolerance):
            raise FaceplateError("The ONNX file does not give the network's answers. Install the pinned versions.")
    return exported


def trace(network: nn.Module, example: Rgb, free_axes: Mapping[str, Sequence[str]]) -> bytes:
    """`free_axes` names the input and then the outputs, and the leading axes of each whose size may vary."""
    file, (source, *outputs) = io.BytesIO(), free_axes
    with warnings.catch_warnings(action="ignore"):
        # The tracing exporter takes a second, and gives the plain graph that the int8 kernels match.
        torch.onnx.export(
            network.eval(),
            (torch.tensor(example[None]),),
            file,  # type: ignore[arg-type]
            input_names=[source],
            output_names=outputs,
            dynamic_axes={name: dict(enumerate(axes)) for name, axes in free_axes.items()},
            opset_version=17,
            dynamo=False,
        )
    return file.getvalue()


def describe(exported: bytes, thresholds: Mapping[str, float], precision: str) -> bytes:
    """Set the metadata that lets the file stand alone. `thresholds` is in the order of the outputs."""
    model = onnx.load_model_from_string(exported)
    metadata = {"classes": json.dumps(list(thresholds)), "thresholds": json.dumps(list(thresholds.values()))}
    onnx.helper.set_model_props(model, metadata | {"precision": precision})
    return bytes(model.SerializeToString())


def quantize(exported: bytes, pictures: Sequence[Rgb]) -> bytes:
    """Put the convolutions in int8, but for the last ones, whose small errors would move boxes and scores."""
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as folder:
        source, prepared, result = (Path(folder, f"{stage}.onnx") for stage in ("source", "prepared", "int8"))
        source.write_bytes(exported)  # Given a model in place of a path, ONNX Runtime 1.30 loses its weights.
        quantization.quant_pre_process(source, prepared, skip_symbolic_shape=True)
        quantization.quantize_static(
            prepared,
            result,
            _Calibration(pictures),
            per_channel=True,
            activation_type=quantization.QuantType.QUInt8,
            nodes_to_quantize=_hidden_layers(onnx.load(prepared).graph),
            # The mean of each batch's extremes is a tighter range than the extremes of all.
            extra_options={"CalibMovingAverage": True},
        )
        return result.read_bytes()


def agreement(one: Session, other: Session, pictures: Sequence[Rgb]) -> float:
    """Return the share of either's confident boxes that the other gives too, with nearly the same score."""
    agreed: list[bool] = []
    for pixels in pictures:
        photo = Photo(pixels, pixels.shape[1], pixels.shape[0])
        first, second = (search(session, photo, [max(pixels.shape)], 0.1) for session in (one, other))
        agreed += _confirmed(first, second) + _confirmed(second, first)
    return float(np.mean(agreed)) if agreed else 0.0


def _confirmed(found: Detections, others: Detections) -> list[bool]:
    found = found[found.scores >= CONFIDENT]
    alike = (found.class_ids[:, None] == others.class_ids) & (found.scores[:, None] - others.scores < SCORE_TOLERANCE)
    return list((alike & (overlaps(found.boxes, others.boxes) > 0.7)).any(axis=1))


def _hidden_layers(graph: onnx.GraphProto) -> list[str]:
    """Name the nodes from the first convolution up to, but not with, the last ones."""
    after_conv: set[str] = set()
    for node in graph.node:
        if node.op_type == "Conv" or (node.op_type != "Shape" and after_conv.intersection(node.input)):
            after_conv.update(node.output)
    before_conv: set[str] = set()
    names = []
    for node in reversed(graph.node):
        hidden = before_conv.intersection(node.output)
        if node.op_type == "Conv" or (hidden and node.op_type != "Shape"):
            before_conv.update(node.input)
        if hidden & after_conv:
            names.append(node.name)
    return names


class _Calibration(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, pictures: Sequence[Rgb]) -> None:
        self._batches = ({"images": np.stack(pictures[start : start + 8])} for start in range(0, len(pictures), 8))

    def get_next(self) -> dict[str, Rgb] | None:
        return next(self._batches, None)
