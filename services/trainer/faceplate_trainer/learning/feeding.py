"""Turns crops into batches of tensors, ahead of the step that needs them."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from faceplate.boxes import to_array
from faceplate.parallel import map_ahead
from faceplate_trainer.crops import Crop
from faceplate_trainer.learning.loss import Targets

Batch = tuple[Tensor, Targets]
T = TypeVar("T")
MadeT = TypeVar("MadeT")
MOST_LOADERS = 16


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


def fed(make: Callable[[T], MadeT], orders: Iterator[T], device: torch.device, loaders: int) -> Iterator[MadeT]:
    """Like `map`, but ahead of the reader.

    A GPU's step is a thousand short calls, each of which would wait for a thread to let go of the interpreter. So it is
    fed by processes. On a CPU with no core to spare, even a thread would only fight the step for its own.
    """
    if device.type == "cuda":
        return in_processes(make, orders, loaders)
    return map_ahead(make, orders, loaders) if loaders else map(make, orders)


def in_processes(make: Callable[[T], MadeT], orders: Iterator[T], processes: int) -> Iterator[MadeT]:
    """They are forked, and end with this one. Tensors come back through shared memory."""

    class Made(Dataset[MadeT]):
        def __getitem__(self, order: T) -> MadeT:
            return make(order)

    pinned = torch.cuda.is_available()
    return iter(
        DataLoader(
            Made(), None, sampler=orders, num_workers=processes, pin_memory=pinned, multiprocessing_context="fork"
        )
    )


def loaders_for(device: torch.device, cores: int) -> int:
    return min(max(1, cores - 1), MOST_LOADERS) if device.type == "cuda" else cores // 3
