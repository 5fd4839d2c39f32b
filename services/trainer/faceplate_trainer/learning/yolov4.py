"""YOLOv4, layer for layer as Darknet defines it: CSPDarknet-53, SPP, PAN, and three anchors at each level."""

import math
from collections.abc import Iterator
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional

from faceplate.boxes import Floats
from faceplate_trainer.learning.network import STRIDES, Predictions, cells_of, output_conv

# Widths and heights in pixels, by level.
ANCHORS = (((12, 16), (19, 36), (40, 28)), ((36, 75), (76, 55), (72, 146)), ((142, 110), (192, 243), (459, 401)))
# How many cells wide the range of a box's centre is, by level.
CENTRE_RANGES = (1.2, 1.1, 1.05)
_FIRST_OBJECTNESS = 0.01


class _Conv(nn.Sequential):
    def __init__(self, inputs: int, outputs: int, size: int, stride: int = 1, mish: bool = False) -> None:
        conv = nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False)
        super().__init__(conv, nn.BatchNorm2d(outputs), nn.Mish() if mish else nn.LeakyReLU(0.1, inplace=True))


_mish = partial(_Conv, mish=True)


class _Stage(nn.Module):
    """Halves the picture, and sends part of its channels through residual blocks and the rest past them."""

    def __init__(self, inputs: int, part: int, blocks: int) -> None:
        super().__init__()
        self.down = _mish(inputs, 2 * inputs, 3, 2)
        self.past, self.into = _mish(2 * inputs, part, 1), _mish(2 * inputs, part, 1)
        self.blocks = nn.ModuleList(
            nn.Sequential(_mish(part, inputs, 1), _mish(inputs, part, 3)) for _ in range(blocks)
        )
        self.out_of, self.join = _mish(part, part, 1), _mish(2 * part, 2 * inputs, 1)

    def forward(self, features: Tensor) -> Tensor:
        features = self.down(features)
        through = self.into(features)
        for block in self.blocks:
            through = through + block(through)
        joined: Tensor = self.join(torch.cat([self.out_of(through), self.past(features)], 1))
        return joined


def _squeezes(inputs: int, width: int, count: int) -> nn.Sequential:
    """Return an odd number of convolutions that narrow and widen in turn."""
    pairs = ((_Conv(width, 2 * width, 3), _Conv(2 * width, width, 1)) for _ in range(count // 2))
    return nn.Sequential(_Conv(inputs, width, 1), *(conv for pair in pairs for conv in pair))


class YoloV4(nn.Module):
    """Takes and gives what `Network` does. A class's score is its probability times the objectness."""

    def __init__(self, classes: int) -> None:
        super().__init__()
        stages = ((32, 64, 1), (64, 64, 2), (128, 128, 8), (256, 256, 8), (512, 512, 4))
        self.backbone = nn.ModuleList([_mish(3, 32, 3), *(_Stage(*stage) for stage in stages)])
        self.before_pooling, self.after_pooling = _squeezes(1024, 512, 3), _squeezes(2048, 512, 3)
        self.top_down = nn.ModuleList(
            nn.ModuleList([_Conv(2 * width, width, 1), _Conv(2 * width, width, 1), _squeezes(2 * width, width, 5)])
            for width in (256, 128)
        )
        self.downs = nn.ModuleList(_Conv(width, 2 * width, 3, 2) for width in (128, 256))
        self.bottom_up = nn.ModuleList(_squeezes(2 * width, width, 5) for width in (256, 512))
        self.towers = nn.ModuleList(_Conv(width, 2 * width, 3) for width in (128, 256, 512))
        # Darknet's one output layer is two here. Both go by value and then by anchor, so classes can be added.
        self.box_outputs = nn.ModuleList(output_conv(width, 5 * 3, bias=0) for width in (256, 512, 1024))
        self.class_outputs = nn.ModuleList(output_conv(width, classes * 3, bias=0) for width in (256, 512, 1024))
        for output in self.box_outputs:
            nn.init.constant_(output.get_parameter("bias")[4 * 3 :], math.log(_FIRST_OBJECTNESS))

    def forward(self, images: Tensor) -> Predictions:
        tapped = [images.permute(0, 3, 1, 2).float() / 255]
        for stage in self.backbone:
            tapped.append(stage(tapped[-1]))
        features = self.before_pooling(tapped.pop())
        pooled = [functional.max_pool2d(features, size, 1, size // 2) for size in (13, 9, 5)]
        pyramid = [self.after_pooling(torch.cat([*pooled, features], 1))]
        for up, lateral, blend in map(nn.Module.children, self.top_down):
            enlarged = functional.interpolate(up(pyramid[-1]), scale_factor=2.0)
            pyramid.append(blend(torch.cat([lateral(tapped.pop()), enlarged], 1)))
        levels = [pyramid.pop()]
        for down, blend in zip(self.downs, self.bottom_up, strict=True):
            levels.append(blend(torch.cat([down(levels[-1]), pyramid.pop()], 1)))
        return Predictions.joined([self._head(level, self.towers[level](each)) for level, each in enumerate(levels)])

    @torch.no_grad()
    def load_darknet(self, numbers: Floats, classes: int) -> None:
        """Load as many layers as a file has. With another count of classes than ours, their outputs start afresh."""
        rest = torch.tensor(numbers)

        def take(*shape: int) -> Tensor:
            nonlocal rest
            taken, rest = rest[: math.prod(shape)], rest[math.prod(shape) :]
            return taken.view(shape)

        for layer in self._darknet_order():
            if not len(rest):
                return
            if isinstance(layer, _Conv):
                own = layer.state_dict()
                for name in ("1.bias", "1.weight", "1.running_mean", "1.running_var", "0.weight"):
                    own[name].copy_(take(*own[name].shape))
                continue
            for name in ("bias", "weight"):
                boxes, scores = (each[layer].get_parameter(name) for each in (self.box_outputs, self.class_outputs))
                by_value = take(3, 5 + classes, *boxes.shape[1:]).transpose(0, 1).flatten(0, 1)
                boxes.copy_(by_value[: len(boxes)])
                if len(scores) == 3 * classes:
                    scores.copy_(by_value[len(boxes) :])

    def _darknet_order(self) -> Iterator[_Conv | int]:
        """Yield the convolutions in the order of the file, with each level's number for its output layer."""
        parts: list[nn.Module | int] = [self.backbone, self.before_pooling, self.after_pooling, self.top_down]
        parts += [self.towers[0], 0]
        for level in (1, 2):
            parts += [self.downs[level - 1], self.bottom_up[level - 1], self.towers[level], level]
        for part in parts:
            yield from [part] if isinstance(part, int) else (one for one in part.modules() if isinstance(one, _Conv))

    def _head(self, level: int, features: Tensor) -> Predictions:
        stride, cells = STRIDES[level], cells_of(features)[:, None]
        raw, classes = (
            outputs[level](features).flatten(2).reshape(features.shape[0], -1, 3, cells.shape[0]).permute(0, 3, 2, 1)
            for outputs in (self.box_outputs, self.class_outputs)
        )
        raw, classes = raw.float(), classes.float()  # Picture, cell, anchor, value.
        centres = (cells + (raw[..., :2].sigmoid() - 0.5) * CENTRE_RANGES[level]) * stride
        halves = raw[..., 2:4].clamp(max=6).exp() * torch.tensor(ANCHORS[level], device=raw.device) / 2
        objectness = raw[..., 4:].expand_as(classes)
        # The logit of sigmoid(a) * sigmoid(b).
        logits = -torch.stack([-objectness, -classes, -objectness - classes]).logsumexp(0)
        locations = functional.pad(cells * stride, (0, 1), value=stride).expand(-1, 3, -1)
        boxes = torch.cat([centres - halves, centres + halves], 3)
        return Predictions(boxes.flatten(1, 2), logits.flatten(1, 2), locations.flatten(0, 1))
