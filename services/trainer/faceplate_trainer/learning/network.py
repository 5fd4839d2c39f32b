"""A one-stage, anchor-free detector: a pretrained backbone, a feature pyramid, and a head at each level."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from faceplate.media.photos import PADDING_GREY
from faceplate_trainer.architectures import Architecture
from faceplate_trainer.learning.stem import Stem

STRIDES = (8, 16, 32)
_FIRST_SCORE = 0.005


class Predictions(NamedTuple):
    boxes: Tensor  # Picture, location, then left, top, right, bottom in pixels.
    logits: Tensor  # Picture, location, class.
    locations: Tensor  # Location, then its centre's x and y, and its stride.

    @staticmethod
    def joined(levels: Sequence["Predictions"]) -> "Predictions":
        boxes, logits, locations = zip(*levels, strict=True)
        return Predictions(torch.cat(boxes, 1), torch.cat(logits, 1), torch.cat(locations))


class Network(nn.Module):
    """Takes uint8 pictures, as picture, row, column, RGB, with sides that are multiples of 32."""

    def __init__(self, architecture: Architecture, classes: int, pretrained: bool) -> None:
        super().__init__()
        self._architecture = architecture
        self.backbone, channels = _backbone(architecture, pretrained)
        width = architecture.neck_channels
        self.laterals = nn.ModuleList(_conv(inputs, width, 1) for inputs in channels)
        self.blends = nn.ModuleList(_conv(width, width, 3) for _ in STRIDES)
        self.towers = nn.ModuleList(_conv(width, width, 3) for _ in STRIDES)
        self.box_outputs = nn.ModuleList(output_conv(width, 4, bias=0) for _ in STRIDES)
        self.class_outputs = nn.ModuleList(output_conv(width, classes, math.log(_FIRST_SCORE)) for _ in STRIDES)
        for layer in self._frozen():
            layer.requires_grad_(False)

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        for layer in self._frozen():
            layer.eval()
        return self

    def forward(self, images: Tensor) -> Predictions:
        features, tapped = images, []
        for name, layer in self.backbone.items():
            features = layer(features)
            if name in self._architecture.taps:
                tapped.append(features)
        levels: list[Predictions] = []
        for level in reversed(range(len(STRIDES))):
            lateral = self.laterals[level](tapped[level])
            features = self.blends[level](
                lateral + functional.interpolate(features, scale_factor=2.0) if levels else lateral
            )
            levels.append(self._head(level, self.towers[level](features)))
        return Predictions.joined(levels)

    def _head(self, level: int, features: Tensor) -> Predictions:
        stride, cells = STRIDES[level], cells_of(features)
        raw, logits = (
            outputs[level](features).permute(0, 2, 3, 1).flatten(1, 2).float()
            for outputs in (self.box_outputs, self.class_outputs)
        )
        centres, halves = (cells + raw[..., :2]) * stride, raw[..., 2:].clamp(max=4).exp() * (2 * stride)
        locations = functional.pad(cells * stride, (0, 1), value=stride)
        return Predictions(torch.cat([centres - halves, centres + halves], 2), logits, locations)

    def _frozen(self) -> list[nn.Module]:
        return [self.backbone[name] for name in self._architecture.frozen]


class Served(nn.Module):
    """The network as it is exported: pictures of any size in, boxes and scores out."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        rows, columns = ((side + 31) // 32 * 32 - side for side in images.shape[1:3])
        boxes, logits, _ = self.network(functional.pad(images, (0, 0, 0, columns, 0, rows), value=PADDING_GREY))
        return boxes, logits.sigmoid()


class _Float32Conv(nn.Conv2d):
    """oneDNN's bfloat16 gradients of strided or wide depthwise convolutions take ten times as long as float32."""

    def forward(self, input: Tensor) -> Tensor:
        if not self.training or input.device.type != "cpu":
            return super().forward(input)
        with torch.autocast("cpu", enabled=False):
            return super().forward(input.float()).to(input.dtype)


def inherit(network: nn.Module, weights: dict[str, Tensor]) -> None:
    """Load a parent's weights. Its classes come first among ours, and any further ones start afresh."""
    for name, own in network.state_dict().items():
        if name.startswith("class_outputs"):
            own[: len(weights[name])] = weights[name]
        else:
            own.copy_(weights[name])


def cells_of(features: Tensor) -> Tensor:
    """Return the x and y of each cell's centre, in cells, row by row."""
    rows, columns = (torch.arange(side, device=features.device).float() for side in features.shape[2:])
    y, x = torch.meshgrid(rows, columns, indexing="ij")
    return torch.stack([x.flatten(), y.flatten()], 1) + 0.5


def _backbone(architecture: Architecture, pretrained: bool) -> tuple[nn.ModuleDict, list[int]]:
    """Return the backbone's layers up to the last tap, and the channels at each tap."""
    layers: list[tuple[str, Any]] = []
    for name, child in timm.create_model(architecture.backbone, pretrained=pretrained).eval().named_children():
        layers += (
            [(f"{name}_{n}", stage) for n, stage in child.named_children()] if name == "blocks" else [(name, child)]
        )
    (_, first_conv), (_, first_norm), *rest = layers
    backbone, channels, probe = nn.ModuleDict(), [], torch.zeros(1, 32, 32, 3)
    for name, layer in [("stem", Stem(first_conv, first_norm)), *rest]:
        backbone[name], probe = layer, layer(probe)
        if name in architecture.taps:
            channels.append(probe.shape[1])
        if name == architecture.taps[-1]:
            break
    for conv in backbone.modules():
        if isinstance(conv, nn.Conv2d) and conv.groups > 1 and (conv.stride[0] > 1 or conv.kernel_size[0] > 3):
            conv.__class__ = _Float32Conv
    return backbone, channels


def _conv(inputs: int, outputs: int, size: int) -> nn.Module:
    conv = nn.Conv2d(inputs, outputs, size, padding=size // 2, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def output_conv(inputs: int, outputs: int, bias: float) -> nn.Module:
    conv = nn.Conv2d(inputs, outputs, 1)
    assert conv.bias is not None
    nn.init.normal_(conv.weight, std=0.01)
    nn.init.constant_(conv.bias, bias)
    return conv
