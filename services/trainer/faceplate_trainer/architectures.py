"""The networks that `--arch` names."""

from dataclasses import dataclass
from typing import NamedTuple

from faceplate.v1.trainer_pb2 import TrainRequest


@dataclass(frozen=True)
class Architecture:
    # A timm model, pretrained on ImageNet and licensed Apache-2.0.
    backbone: str
    # The backbone's modules that give features at strides 8, 16 and 32.
    taps: tuple[str, str, str]
    # The layers after its stem that keep their ImageNet weights. They are the dearest to train, and know real photos.
    frozen: tuple[str, ...]
    neck_channels: int


class Schedule(NamedTuple):
    crop_side: int
    # The peak learning rates without a parent model, and with one.
    fresh_rate: float
    tuning_rate: float
    # Crops in a step, for each GPU.
    gpu_batch: int


IMAGENET = "imagenet"  # As a parent: the bare backbone.
DEFAULT_ARCHITECTURE = "small"
YOLOV4 = "yolov4"
ARCHITECTURES = {
    "small": Architecture(
        "mobilenetv4_conv_small.e2400_r224_in1k",
        taps=("blocks_1", "blocks_2", "blocks_3"),
        frozen=("blocks_0",),
        neck_channels=64,
    ),
    "large": Architecture(
        "resnet50.a1_in1k", taps=("layer2", "layer3", "layer4"), frozen=("layer1",), neck_channels=160
    ),
}
SCHEDULES = {
    "small": Schedule(256, 3e-3, 1e-3, gpu_batch=128),
    "large": Schedule(256, 3e-3, 1e-3, gpu_batch=64),
    YOLOV4: Schedule(416, 1e-3, 3e-4, gpu_batch=32),
}


def is_tuning(request: TrainRequest) -> bool:
    """Tell whether a resolved request starts from another model."""
    return request.parent not in ("", IMAGENET)


def origin(request: TrainRequest) -> str:
    return request.parent or ("Darknet weights" if request.upload else "random weights")
