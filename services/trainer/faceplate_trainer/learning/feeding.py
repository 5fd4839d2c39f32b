"""Turns crops into batches of tensors, ahead of the step that needs them."""

from collections.abc import Callable, Iterator, Sequence
from itertools import count

import numpy as np
import torch
from torch import Tensor

from faceplate.boxes import to_array
from faceplate.parallel import map_ahead
from faceplate_trainer.crops import Crop
from faceplate_trainer.learning.loss import Targets

Batch = tuple[Tensor, Targets]


def collate(crops: Sequence[Crop], classes: Sequence[str]) -> Batch:
    most = max(1, *(len(crop.annotations) for crop in crops))
    boxes = np.zeros((len(crops), most, 4), np.float32)
    class_ids = np.zeros((len(crops), most), np.int64)
    wanted = np.zeros((len(crops), most), bool)
    for row, crop in enumerate(crops):
        known = [annotation for annotation in crop.annotations if annotation.label in classes]
        boxes[row, : len(known)] = to_array(annotation.box for annotation in known)
        class_ids[row, : len(known)] = [classes.index(annotation.label) for annotation in known]
        wanted[row, : len(known)] = [not annotation.ignore for annotation in known]
    labelled = np.array([[label in crop.labelled_classes for label in classes] for crop in crops])
    images = np.stack([crop.pixels for crop in crops])
    return torch.from_numpy(images), Targets(*map(torch.from_numpy, (boxes, class_ids, wanted, labelled)))


def batches(make: Callable[[int], Batch], first_step: int, threads: int) -> Iterator[Batch]:
    """Yield each step's batch. With no core to spare, a thread would only fight the step for its own."""
    return map_ahead(make, count(first_step), threads) if threads else map(make, count(first_step))
