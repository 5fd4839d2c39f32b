"""Chooses the score from which each class is reported."""

import heapq
import math
from collections.abc import Mapping, Sequence
from itertools import starmap

import numpy as np

from faceplate_trainer.matching import Matches

DEFAULT_THRESHOLD = 0.5
FEWEST_BOXES = 20
FEWEST_EMPTY_PHOTOS = 20
# The share of photos with no fixture that may raise an alarm, or come within the margin of one.
# Thresholds that are fitted to these photos let about twice that share of others through.
ALARM_SHARE = 0.05
ALARM_MARGIN = 0.04
CHOICES = 30


def best_threshold(matches: Matches) -> float:
    """Take the middle of the range with nearly the best F1, since on few photos the peak itself is chance."""
    thresholds = np.arange(0.05, 0.85, 0.01)
    right, wrong = np.array([matches.counts(threshold) for threshold in thresholds]).T
    f1 = 2 * right / (right + wrong + matches.boxes)
    return round(float(np.median(thresholds[f1 >= f1.max() - 0.02])), 2)


def quieten(
    thresholds: Mapping[str, float], empty_photos: Sequence[Mapping[str, float]], matches: Mapping[str, Matches]
) -> dict[str, float]:
    """Silence all photos but the few that would cost the most recall. Each is given as its best score by class."""
    if len(empty_photos) < FEWEST_EMPTY_PHOTOS:
        return dict(thresholds)

    ranked = {label: np.argsort([-photo.get(label, 0) for photo in empty_photos]).tolist() for label in thresholds}

    def loudest(label: str, spared: frozenset[int]) -> int:
        return next(int(number) for number in ranked[label] if number not in spared)

    def silencing(spared: frozenset[int]) -> dict[str, float]:
        scores = {label: empty_photos[loudest(label, spared)].get(label, 0) + ALARM_MARGIN for label in thresholds}
        return {label: max(thresholds[label], math.floor(100 * score + 1) / 100) for label, score in scores.items()}

    def recall(label: str, threshold: float) -> float:
        if label not in matches or matches[label].boxes < FEWEST_BOXES:
            return -threshold  # With too few boxes to tell, a guess at the slope.
        return matches[label].counts(threshold)[0] / matches[label].boxes

    # Sparing one photo gains nothing while another is as loud, so several choices are followed at once.
    choices: list[frozenset[int]] = [frozenset()]
    for _ in range(int(ALARM_SHARE * len(empty_photos))):
        wider = dict.fromkeys(spared | {loudest(label, spared)} for spared in choices for label in thresholds)
        choices = heapq.nlargest(CHOICES, wider, lambda spared: sum(starmap(recall, silencing(spared).items())))
    return silencing(choices[0])
