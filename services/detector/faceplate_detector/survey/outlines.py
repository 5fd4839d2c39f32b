"""Recognises a fixture on a plain wall, where SIFT finds too little, by lining up the edges round it."""

import itertools
from collections.abc import Sequence
from contextlib import suppress

import cv2
import numpy as np

from faceplate.boxes import Floats, to_array
from faceplate.media.photos import decode_photo
from faceplate.v1.survey_pb2 import Surroundings

SIDE = 160
MOST_TRIED = 4
# A view with a greater share of edges may be of tiles or bricks, which match anywhere.
MOST_EDGE = 0.35
# The walls' colours, as differences of logarithms. Exposure changes far more than tint does.
SAME_TINT, SAME_BRIGHTNESS = 0.06, 0.6
# Contrasts of logarithms, under which an edge is faint.
FAINT_DETAIL, FAINT_SLOPE = 0.015, 0.012
# So many pixels of edge that match nothing are added in each direction, so that a few cannot agree by chance.
DOUBT_PIXELS = 15
LEAST_OVERLAP = 0.2
LEAST_AGREEMENT = 0.4
# How a view may differ round its fixture: in zoom, foreshortening, the slope of the wall's horizontals, and roll.
_GUESSES = np.array(
    [
        [[zoom * squeeze, zoom * roll], [zoom * slope, zoom]]
        for zoom, squeeze, slope, roll in itertools.product(
            (0.85, 1, 1.18), (0.6, 0.78, 1, 1.28, 1.65), np.linspace(-0.5, 0.5, 7), (-0.15, 0, 0.15)
        )
    ]
)
_BACKWARDS = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 15, 0.01)


class _Outline:
    """A view's edges, without those of any fixture."""

    def __init__(self, view: Surroundings) -> None:
        pixels = decode_photo(view.thumbnail).pixels
        self.light = np.log(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY).astype(np.float32) + 20)
        self.clear = np.ones_like(self.light)
        for left, top, right, bottom in (to_array(view.fixtures) * SIDE + (-2, -2, 3, 3)).clip(0).astype(int):
            self.clear[top:bottom, left:right] = 0
        start, end = to_array([view.box]).reshape(2, 2) * SIDE
        self.centre, self.size = (start + end - 1) / 2, end - start
        left, top, right, bottom = np.add([*start, *end], np.repeat([-1, 1], 2) * (self.size.max() + 3)).clip(0)
        self.colour = np.log(np.median(pixels[int(top) : int(bottom), int(left) : int(right)], axis=(0, 1)) + 10)
        self.details: list[Floats] = []  # The coarsest comes first.
        light, clear = self.light, self.clear
        for _ in range(3):
            detail = light - cv2.GaussianBlur(light, (0, 0), 2.5, borderType=cv2.BORDER_REPLICATE)
            contrast = np.sqrt(cv2.GaussianBlur(detail**2, (0, 0), 2.5) + FAINT_DETAIL**2)
            self.details.insert(0, detail / contrast * (clear > 0.7))
            light, clear = cv2.pyrDown(light), cv2.pyrDown(clear)


def best_match(view: Surroundings, earlier: Sequence[Surroundings]) -> int | None:
    """Return the index of the earlier view that shows the same place, if one does."""
    ours, pairs = _Outline(view), {}
    if (_slopes(ours.light) ** 2).sum(axis=0).mean() > MOST_EDGE:
        return None
    for index, theirs in enumerate(map(_Outline, earlier)):
        change = ours.colour - theirs.colour
        if np.ptp(change) < SAME_TINT and abs(change.mean()) < SAME_BRIGHTNESS:
            pairs[index] = (ours, theirs) if ours.size[1] < theirs.size[1] else (theirs, ours)
    likeliest = sorted(pairs, key=lambda index: -_guess(*pairs[index], np.eye(2, dtype=np.float32))[0])[:MOST_TRIED]
    agreement, best = max(((_compare(*pairs[index]), index) for index in likeliest), default=(0, None))
    return best if agreement >= LEAST_AGREEMENT else None


def _guess(far: _Outline, near: _Outline, distortion: Floats) -> tuple[float, Floats]:
    """Return a mapping of the coarsest details that takes one fixture onto the other, after how well it fits."""
    across, down = near.size / far.size
    linear = down * distortion * [[np.sqrt(across / down), 1], [1, 1]]
    mapping = np.column_stack([linear, (near.centre - linear @ far.centre) / 4])
    moved = cv2.warpAffine(near.details[0], mapping, far.details[0].shape[::-1], flags=_BACKWARDS)
    return float(np.vdot(moved, far.details[0]) / np.sqrt(np.vdot(moved, moved) + 5)), mapping


def _compare(far: _Outline, near: _Outline) -> float:
    """Refine the best guesses with no regard to the fixtures. A true match leaves one on the other."""
    agreements = [0.0]
    for _, guess in sorted((_guess(far, near, each) for each in _GUESSES), key=lambda pair: -pair[0])[:2]:
        mapping = np.vstack([guess, (0, 0, 1)])
        with suppress(cv2.error):  # It does not converge.
            for zoom, ours, theirs in zip((1, 2, 2), far.details, near.details, strict=True):
                mapping = (np.diag([zoom, zoom, 1]) @ mapping / [zoom, zoom, 1]).astype(np.float32)
                _, mapping = cv2.findTransformECC(ours, theirs, mapping, cv2.MOTION_HOMOGRAPHY, _STOP)
            centre, below = cv2.perspectiveTransform(far.centre + np.array([[(0.0, 0), (0, 1)]]), mapping)[0]
            growth = np.linalg.norm(below - centre) * far.size[1] / near.size[1]
            if np.linalg.norm(centre - near.centre) < 0.6 * near.size.max() and 0.7 < growth < 1.45:
                agreements.append(_agreement(far, near, mapping))
    return max(agreements)


def _agreement(far: _Outline, near: _Outline, mapping: Floats) -> float:
    """Correlate the edges in the direction in which they agree least, since any skirting board matches another."""
    size = far.light.shape[::-1]
    shared = cv2.warpPerspective(near.clear, mapping, size, flags=_BACKWARDS) * far.clear > 0.99
    if shared.mean() < LEAST_OVERLAP:
        return 0
    moved = cv2.warpPerspective(near.light, mapping, size, flags=_BACKWARDS, borderMode=cv2.BORDER_REPLICATE)
    ours, theirs = _slopes(far.light)[:, shared], _slopes(moved)[:, shared]
    possible = ours @ ours.T + theirs @ theirs.T + 2 * DOUBT_PIXELS * np.eye(2)
    return float(np.linalg.eigvals(np.linalg.solve(possible, ours @ theirs.T + theirs @ ours.T)).real.min())


def _slopes(light: cv2.typing.MatLike) -> Floats:
    """Return gradients of length one, but for the faint ones."""
    slopes = np.array(np.gradient(cv2.GaussianBlur(light, (0, 0), 1.1)))
    steepness = np.hypot(*slopes)
    return np.asarray(slopes * steepness / (steepness**2 + FAINT_SLOPE**2))
