"""Trains and exports a judge. Only the starter's is made here: the models tuned from it inherit it."""

import json
from collections.abc import Sequence

import numpy as np
import onnx
import timm
import torch
from torch import Tensor, nn

from faceplate.parallel import map_ahead
from faceplate.serving.jobs import Report
from faceplate_trainer.finds import Find, filmed
from faceplate_trainer.learning.export import quantize, trace
from faceplate_trainer.learning.loop import WARM_UP, autocast
from faceplate_trainer.learning.stem import IMAGENET_MEAN, IMAGENET_STD

BACKBONE = "resnet18.a1_in1k"
BATCH = 128
PEAK_RATE = 2.5e-3
CALIBRATION_SQUARES = 512


class JudgeNetwork(nn.Module):
    """The first five blocks of a ResNet. Its last output is for none of the classes."""

    def __init__(self, classes: int) -> None:
        super().__init__()
        conv, norm, act, pool, first, second, third, *_ = timm.create_model(BACKBONE, pretrained=True).children()
        stem = nn.Sequential(conv, norm, act, pool).requires_grad_(False)
        self.body = nn.Sequential(stem, first, second, next(third.children()))
        self.head = nn.Conv2d(256, classes + 1, 1)

    def forward(self, images: Tensor) -> Tensor:
        pixels = (images.float() - torch.tensor(IMAGENET_MEAN)) / torch.tensor(IMAGENET_STD)
        logits: Tensor = self.head(self.body(pixels.permute(0, 3, 1, 2)).mean((2, 3), keepdim=True))
        return logits.flatten(1)


def train_judge(finds: Sequence[Find], classes: Sequence[str], steps: int, report: Report) -> JudgeNetwork:
    torch.manual_seed(0)
    network = JudgeNetwork(len(classes))
    network.to(memory_format=torch.channels_last)
    optimizer = torch.optim.AdamW([one for one in network.parameters() if one.requires_grad], weight_decay=0.05)
    weights = np.cumsum([find.weight for find in finds], dtype=float)

    def batch(step: int) -> tuple[Tensor, Tensor]:
        rng = np.random.default_rng(step)
        chosen = [finds[index] for index in weights.searchsorted(weights[-1] * rng.random(BATCH))]
        squares = np.stack([filmed(find, rng) for find in chosen])
        return torch.from_numpy(squares), torch.tensor([find.class_id for find in chosen])

    for step, (squares, class_ids) in enumerate(map_ahead(batch, range(steps), 1)):
        optimizer.param_groups[0]["lr"] = PEAK_RATE * min((step + 1) / steps / WARM_UP, 1.01 - step / steps)
        with autocast(torch.device("cpu")):
            logits = network(squares)
        loss = nn.functional.cross_entropy(logits.float(), class_ids, label_smoothing=0.02)
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        report("training the judge", step, steps, f"loss {loss.item():.2f}")
    return network.eval()


def export_judge(network: JudgeNetwork, classes: Sequence[str], finds: Sequence[Find]) -> bytes:
    """Return it in int8, which is all that the package has room for."""
    rng = np.random.default_rng(0)
    squares = [filmed(finds[index], rng) for index in rng.integers(len(finds), size=CALIBRATION_SQUARES)]
    exported = trace(nn.Sequential(network, nn.Softmax(1)), squares[0], {"images": ["batch"], "chances": ["batch"]})
    model = onnx.load_model_from_string(quantize(exported, squares))
    onnx.helper.set_model_props(model, {"classes": json.dumps(list(classes))})
    return bytes(model.SerializeToString())
