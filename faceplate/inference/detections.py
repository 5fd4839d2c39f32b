"""What was found in one picture."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from faceplate.boxes import Floats, overlaps, shares_inside

SAME_BOX_OVERLAP = 0.6
PART_SHARE = 0.8  # A box with more of itself than this inside another is part of it.


@dataclass(frozen=True)
class Detections:
    boxes: Floats
    scores: Floats
    class_ids: NDArray[np.intp]

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, rows: NDArray[Any] | slice) -> "Detections":
        return Detections(self.boxes[rows], self.scores[rows], self.class_ids[rows])

    def best_first(self) -> "Detections":
        return self[np.argsort(-self.scores, kind="stable")]

    def above(self, thresholds: Floats) -> "Detections":
        """Keep those that reach their class's threshold."""
        return self[self.scores >= thresholds[self.class_ids]]

    def one_class_each(self) -> "Detections":
        """Drop second opinions, such as a socket's lower score as a switch. The detections must be best first."""
        if len(self) < 2:
            return self
        return self[~np.tril(overlaps(self.boxes, self.boxes) > SAME_BOX_OVERLAP, -1).any(axis=1)]

    def one_box_each(self) -> "Detections":
        """Drop what is part of an earlier find of its class, or takes one in, such as with its shadow."""
        parts = shares_inside(self.boxes, self.boxes) > PART_SHARE
        return self[~np.tril((parts | parts.T) & (self.class_ids[:, None] == self.class_ids), -1).any(axis=1)]

    @staticmethod
    def joined(parts: Sequence["Detections"]) -> "Detections":
        return Detections(
            np.concatenate([part.boxes for part in parts]),
            np.concatenate([part.scores for part in parts]),
            np.concatenate([part.class_ids for part in parts]),
        )
