"""An evaluation in words and rows, for the terminal and for pages."""

from typing import Any

from faceplate.v1.trainer_pb2 import Evaluation

_COLUMNS: dict[Any, str] = {
    "ap50": "AP50",
    "ap": "AP50:95",
    "ap_small": "small",
    "ap_medium": "medium",
    "ap_large": "large",
    "precision": "precision",
    "recall": "recall",
}


def scored_on(evaluation: Evaluation) -> str:
    text = f"{evaluation.images} real photos."
    if evaluation.synthetic:
        text = f"{evaluation.images} synthetic images, so these scores say little about real photos."
    if evaluation.unknown_classes:
        text += f" The model does not know {', '.join(evaluation.unknown_classes)}."
    return text


def score_rows(evaluation: Evaluation) -> list[list[str]]:
    """Return a header, then a row for each class."""
    rows = [["class", "boxes", *_COLUMNS.values(), "false alarms"]]
    for scores in evaluation.classes:
        cells = [f"{getattr(scores, field):.1f}" if scores.HasField(field) else "-" for field in _COLUMNS]
        rows.append([scores.label, str(scores.boxes), *cells, str(scores.false_alarms)])
    return rows
