"""Average precision as COCO defines it, kept by photo so that photos can be resampled."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from faceplate.boxes import Floats, areas, overlaps, shares_inside

Bools = NDArray[np.bool_]
OVERLAPS = np.linspace(0.5, 0.95, 10)
RECALLS = np.linspace(0, 1, 101)
ANY_AREA = (0.0, np.inf)


@dataclass(frozen=True)
class Case:
    """One class in one photo."""

    truth: Floats
    ignore: Bools
    found: Floats  # Best first.
    scores: Floats


@dataclass(frozen=True)
class Matches:
    """One class in many photos. A row is a detection, best first, and a column one of `OVERLAPS`."""

    scores: Floats
    photos: NDArray[np.intp]
    right: Bools
    wrong: Bools  # A detection in an ignore region is neither.
    boxes_by_photo: NDArray[np.intp]

    @property
    def boxes(self) -> int:
        return int(self.boxes_by_photo.sum())

    def precision_curve(self, column: int = 0, repeats: NDArray[np.int64] | None = None) -> NDArray[np.float64]:
        """Return the precision at each of `RECALLS`, counting each photo as often as `repeats` says."""
        repeats = np.ones(len(self.boxes_by_photo), np.int64) if repeats is None else repeats
        right = np.cumsum(self.right[:, column] * repeats[self.photos])
        wrong = np.cumsum(self.wrong[:, column] * repeats[self.photos])
        precision = np.maximum.accumulate((right / np.maximum(right + wrong, 1))[::-1])[::-1]
        recall = right / max(1, self.boxes_by_photo @ repeats)
        return np.append(precision, 0)[np.searchsorted(recall, RECALLS)]

    def ap50(self, repeats: NDArray[np.int64] | None = None) -> float:
        return 100 * float(self.precision_curve(0, repeats).mean())

    def ap(self) -> float:
        return 100 * float(np.mean([self.precision_curve(column) for column in range(len(OVERLAPS))]))

    def counts(self, threshold: float) -> tuple[int, int]:
        """Return how many detections at this score or more are right, and how many wrong."""
        reported = self.scores >= threshold
        return int(self.right[reported, 0].sum()), int(self.wrong[reported, 0].sum())


def match_all(cases: Sequence[Case], area_range: tuple[float, float] = ANY_AREA) -> Matches:
    right, wrong, boxes = [], [], []
    for case in cases:
        counted = ~case.ignore & _within(case.truth, area_range)
        taken = match_case(case, counted)
        right.append(np.append(counted, False)[taken])
        wrong.append((taken < 0) & _within(case.found, area_range)[:, None])
        boxes.append(counted.sum())
    scores = np.concatenate([case.scores for case in cases])
    photos = np.repeat(np.arange(len(cases)), [len(case.scores) for case in cases])
    order = np.argsort(-scores, kind="stable")
    return Matches(
        scores[order], photos[order], np.concatenate(right)[order], np.concatenate(wrong)[order], np.array(boxes)
    )


def match_case(case: Case, counted: Bools) -> NDArray[np.intp]:
    """Return the true box that each detection takes at each of `OVERLAPS`, or -1."""
    fit = np.where(case.ignore, shares_inside(case.found, case.truth), overlaps(case.found, case.truth))
    taken = np.full((len(case.found), len(OVERLAPS)), -1)
    free = np.ones((len(OVERLAPS), len(case.truth)), bool)
    for row in np.flatnonzero((fit >= OVERLAPS[0]).any(axis=1)):
        # A box that counts goes before one that does not, whatever their fit.
        merit = (fit[row] + 2 * counted) * (free & (fit[row] >= OVERLAPS[:, None]))
        columns = np.flatnonzero(merit.any(axis=1))
        taken[row, columns] = best = merit.argmax(axis=1)[columns]
        free[columns, best] = case.ignore[best]
    return taken


def resampled_ap50(matches: Matches) -> NDArray[np.float64]:
    """Return AP50 over resamplings of the photos. They are the same for any model, so differences are paired."""
    photos = len(matches.boxes_by_photo)
    draws = np.random.default_rng(0).multinomial(photos, np.full(photos, 1 / photos), size=1000)
    return np.array([matches.ap50(draw) for draw in draws])


def interval(resampled: NDArray[np.float64]) -> tuple[float, float]:
    """Return the range of the middle 95%."""
    low, high = np.percentile(resampled, [2.5, 97.5])
    return float(low), float(high)


def _within(boxes: Floats, area_range: tuple[float, float]) -> Bools:
    return (areas(boxes) >= area_range[0]) & (areas(boxes) <= area_range[1])
