"""Chooses the score from which each class is reported."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from faceplate_trainer.matching import Matches

DEFAULT_THRESHOLD = 0.5
FEWEST_BOXES = 20
FEWEST_EMPTY_PHOTOS = 20
# The share of photos with no fixture that may raise an alarm.
ALARM_SHARE = 0.07


def best_threshold(matches: Matches) -> float:
    """Take the middle of the range with nearly the best F1, since on few photos the peak itself is chance."""
    thresholds = np.arange(0.05, 0.85, 0.01)
    right, wrong = np.array([matches.counts(threshold) for threshold in thresholds]).T
    f1 = 2 * right / (right + wrong + matches.boxes)
    return round(float(np.median(thresholds[f1 >= f1.max() - 0.02])), 2)


def quieten(
    thresholds: Mapping[str, float], empty_photos: Sequence[Mapping[str, float]], matches: Mapping[str, Matches]
) -> dict[str, float]:
    """Silence one photo after another, the cheapest in recall first. Each is given as its best score by class."""
    current = dict(thresholds)

    def silencing(photo: Mapping[str, float]) -> dict[str, float]:
        return {label: math.floor(100 * score + 1) / 100 for label, score in photo.items() if score >= current[label]}

    def recall_lost(label: str, threshold: float) -> float:
        if matches[label].boxes < FEWEST_BOXES:
            return 2 * (threshold - current[label])  # Right scores spread over about half of the scale.
        return (matches[label].counts(current[label])[0] - matches[label].counts(threshold)[0]) / matches[label].boxes

    while len(empty_photos) >= FEWEST_EMPTY_PHOTOS:
        options = [raised for raised in map(silencing, empty_photos) if raised]
        if len(options) <= ALARM_SHARE * len(empty_photos):
            break
        current |= min(options, key=lambda raised: sum(recall_lost(*pair) for pair in raised.items()))
    return current
