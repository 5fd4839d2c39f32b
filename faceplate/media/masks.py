"""Masks as COCO's uncompressed run lengths: alternately outside and inside, down the picture's columns."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray


def mask_runs(mask: NDArray[np.bool_]) -> list[int]:
    changes = np.flatnonzero(np.diff(mask.ravel("F"), prepend=False))
    return list(map(int, np.diff(changes, prepend=0, append=mask.size)))


def mask_from_runs(runs: Sequence[int], width: int, height: int) -> NDArray[np.bool_]:
    return np.repeat(np.arange(len(runs)) % 2 == 1, runs).reshape((height, width), order="F")
