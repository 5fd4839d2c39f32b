"""How the picture moved between two frames. Fixtures stand still, so this is how they moved too."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from faceplate.boxes import Floats
from faceplate.media.photos import Photo, Rgb, resize

SIDE = 320
FEWEST_POINTS = 8
# How far off a prediction may be: for each unit moved, and for a frame in which nothing could be followed.
SLACK_PER_SHIFT = 0.1
BLIND_SLACK = 0.08
NEIGHBOURHOOD = 0.2
MOST_PARALLAX = 0.08


@dataclass(frozen=True)
class Motion:
    similarity: Floats  # Two rows of three.
    before: Floats  # The points that were followed.
    after: Floats

    @cached_property
    def slack(self) -> float:
        if not len(self.before):
            return BLIND_SLACK
        return SLACK_PER_SHIFT * float(np.median(np.linalg.norm(self.after - self.before, axis=1)))

    def move(self, box: Floats) -> tuple[Floats, float]:
        """Move with the whole picture, and then with the nearest points, which share the box's parallax.

        Also return how much farther off it may be if none was followed, as on a bare wall beside a doorway.
        """
        linear, shift = self.similarity[:, :2], self.similarity[:, 2]
        centre, half = (box[:2] + box[2:]) / 2, (box[2:] - box[:2]) / 2 * np.hypot(*linear[0])
        distances = np.hypot(*(self.before - centre).T)
        nearest = np.argsort(distances)[: min(7, np.count_nonzero(distances < NEIGHBOURHOOD))]
        if followed := len(nearest) >= 3:
            shift = np.median(self.after[nearest] - self.before[nearest] @ linear.T, axis=0)
        centre = linear @ centre + shift
        parallax = 0 if followed else min(self.slack / SLACK_PER_SHIFT, MOST_PARALLAX)
        return np.concatenate([centre - half, centre + half]), parallax


def shrunk(photo: Photo, side: int) -> Rgb:
    scale = side / max(photo.width, photo.height)
    return resize(photo.pixels, max(16, round(photo.width * scale)), max(16, round(photo.height * scale)))


def small_grey(photo: Photo, side: int = SIDE) -> Rgb:
    return np.asarray(cv2.cvtColor(shrunk(photo, side), cv2.COLOR_RGB2GRAY), np.uint8)


def estimate_motion(before: Rgb, after: Rgb) -> Motion:
    """Follow corners from no shift and, if that loses many, from the shift that phase correlation finds."""
    if abs(before.shape[0] - after.shape[0]) + abs(before.shape[1] - after.shape[1]) > 2:  # The phone was turned.
        return _shift_only(np.zeros(2, np.float32))
    after = np.asarray(cv2.resize(after, before.shape[::-1]), np.uint8)
    found = cv2.goodFeaturesToTrack(before, 120, 0.005, 9)
    corners = np.zeros((0, 2), np.float32) if found is None else found.reshape(-1, 2).astype(np.float32)
    motion = _follow(before, after, corners, np.zeros(2, np.float32))
    if len(motion.before) <= 0.6 * len(corners):
        motion = max(_follow(before, after, corners, _shift(before, after)), motion, key=lambda one: len(one.before))
    return motion


def _shift(before: Rgb, after: Rgb) -> Floats:
    halves = [cv2.pyrDown(grey).astype(np.float32) for grey in (before, after)]
    window = cv2.createHanningWindow(halves[0].shape[::-1], cv2.CV_32F)
    shift, response = cv2.phaseCorrelate(halves[0] - halves[0].mean(), halves[1] - halves[1].mean(), np.sqrt(window))
    return 2 * np.array(shift if response > 0.05 else (0, 0), np.float32)


def _follow(before: Rgb, after: Rgb, corners: Floats, shift: Floats) -> Motion:
    if len(corners) < FEWEST_POINTS:
        return _shift_only(shift)
    moved, there = _flow(before, after, corners, shift)
    returned, back = _flow(after, before, moved, -shift)
    sound = there & back & (np.linalg.norm(returned - corners, axis=1) < 1.5)
    if sound.sum() < FEWEST_POINTS:
        return _shift_only(shift)
    starts, ends = corners[sound] / SIDE, moved[sound] / SIDE
    similarity, fitting = cv2.estimateAffinePartial2D(starts, ends, ransacReprojThreshold=0.02)
    if similarity is None or fitting.sum() < FEWEST_POINTS:
        return _shift_only(shift)
    return Motion(similarity.astype(np.float32), starts, ends)


def _flow(source: Rgb, target: Rgb, points: Floats, shift: Floats) -> tuple[Floats, NDArray[np.bool_]]:
    moved, status, _ = cv2.calcOpticalFlowPyrLK(
        source, target, points, points + shift, winSize=(15, 15), maxLevel=3, flags=cv2.OPTFLOW_USE_INITIAL_FLOW
    )
    return np.asarray(moved, np.float32), status.ravel() == 1


def _shift_only(shift: Floats) -> Motion:
    nothing = np.zeros((0, 2), np.float32)
    return Motion(np.column_stack([np.eye(2), shift / SIDE]).astype(np.float32), nothing, nothing)
