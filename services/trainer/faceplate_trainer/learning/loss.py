"""Task-aligned assignment of locations to boxes, and the loss that follows from it."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional
from torchvision.ops import box_iou, complete_box_iou_loss

from faceplate_trainer.learning.network import STRIDES, Predictions

LOCATIONS_PER_BOX = 8
BOX_WEIGHT = 2.0
FORGETTING_WEIGHT = 0.5
# A level answers for boxes whose long side is within this many of its strides. Neighbouring levels overlap.
STRIDES_PER_BOX = (2.5, 10)


class Targets(NamedTuple):
    """Each picture's boxes, padded with empty ones to the same number."""

    boxes: Tensor  # Picture, box, then left, top, right, bottom.
    class_ids: Tensor  # Picture, box.
    wanted: Tensor  # Picture, box: it is neither padding nor an ignore region.
    labelled: Tensor  # Picture, class: what has no box is known not to be of this class.


def detection_loss(predictions: Predictions, targets: Targets) -> Tensor:
    with torch.no_grad():
        quality, owner = _assign(predictions, targets)
        positive = quality > 0
        wanted_scores = torch.zeros_like(predictions.logits)
        wanted_scores.scatter_(2, targets.class_ids.gather(1, owner)[..., None], quality[..., None])
        counted = targets.labelled[:, None] & (positive | ~_ignored(predictions, targets))[..., None]
        # Varifocal weights: the many easy negatives count for little.
        hardness = 0.75 * predictions.logits.sigmoid() ** 1.5 + 0.01
        weights = torch.where(wanted_scores > 0, 1.0, hardness) * counted
        wanted_boxes = targets.boxes.gather(1, owner[..., None].expand(-1, -1, 4))
    class_loss = functional.binary_cross_entropy_with_logits(
        predictions.logits, wanted_scores, weights, reduction="sum"
    )
    box_loss = (complete_box_iou_loss(predictions.boxes[positive], wanted_boxes[positive]) * quality[positive]).sum()
    total: Tensor = (class_loss + BOX_WEIGHT * box_loss) / quality.sum().clamp(min=len(quality))
    return total


def forgetting_loss(predictions: Predictions, parent: Predictions, kept: Tensor) -> Tensor:
    """Hold classes to the parent's answers. `kept` is true for a picture and class that nothing else teaches."""
    wanted = parent.logits.sigmoid()
    weights = (predictions.logits.detach().sigmoid() - wanted).abs().sqrt() * kept[:, None]
    class_loss = functional.binary_cross_entropy_with_logits(predictions.logits, wanted, weights, reduction="sum")
    total: Tensor = FORGETTING_WEIGHT * class_loss / len(kept)
    return total


def _assign(predictions: Predictions, targets: Targets) -> tuple[Tensor, Tensor]:
    """Return, for each location, the score that it should give, and the box that it should give it for."""
    x, y, stride = predictions.locations.unbind(1)
    left, top, right, bottom = targets.boxes[..., None].unbind(2)
    width, height = right - left, bottom - top
    # A thin box may hold no location's centre, so the nearest count as inside.
    inside = ((x - (left + right) / 2).abs() < torch.maximum(width / 2, 0.75 * stride)) & (
        (y - (top + bottom) / 2).abs() < torch.maximum(height / 2, 0.75 * stride)
    )
    strides_long = torch.maximum(width, height) / stride
    suited = ((strides_long > STRIDES_PER_BOX[0]) | (stride == STRIDES[0])) & (
        (strides_long < STRIDES_PER_BOX[1]) | (stride == STRIDES[-1])
    )
    overlap = box_iou(targets.boxes, predictions.boxes).nan_to_num() * (inside & suited & targets.wanted[..., None])
    scores = predictions.logits.transpose(1, 2).gather(1, targets.class_ids[..., None].expand_as(overlap)).sigmoid()
    alignment = scores.sqrt() * overlap**4
    chosen = alignment >= alignment.topk(LOCATIONS_PER_BOX, dim=2).values[..., -1:]
    owner = (overlap * chosen).argmax(1)
    chosen &= owner[:, None] == torch.arange(overlap.shape[1], device=owner.device)[:, None]
    alignment, best_overlap = alignment * chosen, (overlap * chosen).amax(2, keepdim=True)
    quality = alignment / alignment.amax(2, keepdim=True).clamp(min=1e-20) * best_overlap
    return quality.amax(1), owner


def _ignored(predictions: Predictions, targets: Targets) -> Tensor:
    """Tell the locations in or beside an ignore region, of whatever class: often its kind could not be told."""
    x, y, stride = predictions.locations.unbind(1)
    left, top, right, bottom = targets.boxes[..., None].unbind(2)
    margin = stride / 2
    near = (x > left - margin) & (x < right + margin) & (y > top - margin) & (y < bottom + margin)
    return (near & (right > left) & ~targets.wanted[..., None]).any(1)
