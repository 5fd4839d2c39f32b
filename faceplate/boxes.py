"""Arrays of boxes, each row left, top, right, bottom."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from faceplate.v1.shared_pb2 import Box

Floats = NDArray[np.float32]


def to_array(boxes: Iterable[Box]) -> Floats:
    return np.array([(box.left, box.top, box.right, box.bottom) for box in boxes], np.float32).reshape(-1, 4)


def to_box(xyxy: Iterable[float]) -> Box:
    left, top, right, bottom = map(float, xyxy)
    return Box(left=left, top=top, right=right, bottom=bottom)


def areas(boxes: Floats) -> Floats:
    return np.multiply(boxes[:, 2] - boxes[:, 0], boxes[:, 3] - boxes[:, 1])


def long_sides(boxes: Floats) -> Floats:
    return np.maximum(boxes[:, 2] - boxes[:, 0], boxes[:, 3] - boxes[:, 1])


def clipped(boxes: Floats, width: float, height: float) -> Floats:
    return np.minimum(np.maximum(boxes, 0), np.array([width, height, width, height], np.float32))


def shared_areas(rows: Floats, columns: Floats) -> Floats:
    width, height = (
        np.minimum(rows[:, axis + 2, None], columns[:, axis + 2]) - np.maximum(rows[:, axis, None], columns[:, axis])
        for axis in (0, 1)
    )
    return np.asarray(np.maximum(width, 0) * np.maximum(height, 0), np.float32)


def overlaps(rows: Floats, columns: Floats) -> Floats:
    """Return intersection over union for every pair."""
    shared = shared_areas(rows, columns)
    return _share(shared, areas(rows)[:, None] + areas(columns) - shared)


def shares_inside(rows: Floats, columns: Floats) -> Floats:
    """Return how much of each row's box lies inside each column's."""
    return _share(shared_areas(rows, columns), areas(rows)[:, None])


def _share(part: Floats, whole: Floats) -> Floats:
    return np.asarray(part / np.maximum(whole, 1e-9), np.float32)
