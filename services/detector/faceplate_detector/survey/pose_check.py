"""Refuses poses that do not fit the way that the picture moves."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from faceplate.cameras import FLIP_Y_AND_Z, Camera, Doubles
from faceplate.errors import Refused
from faceplate_detector.survey.motion import Motion

LEAST_SHIFT = 0.008
FRAMES_TO_JUDGE = 12
NEARNESSES = np.linspace(0.03, 2, 100) ** 2  # One over depths from a kilometre to 25 cm.
# Ways to read a pose, and what to say if one fits when the first does not.
_READINGS: tuple[tuple[Callable[[Camera], Camera], str], ...] = (
    (lambda camera: camera, "Check that they belong to this video, start at its time 0, and are in metres."),
    (
        lambda camera: replace(camera, rotation=camera.rotation @ FLIP_Y_AND_Z),
        "They fit the other convention: ARKit and ARCore have y up and z backward, and ours y down and z forward. "
        "Name the right one (--pose-convention).",
    ),
    (
        lambda camera: replace(camera, rotation=camera.rotation.T, position=-camera.rotation.T @ camera.position),
        "They fit as world-to-camera matrices. Invert them.",
    ),
)


class PoseCheck:
    """Sums two faults for each reading, as shares of the picture's shift.

    The misfit is how far points land from where any depth in front of the camera would put them. A sideways walk
    fits a wrong reading too, but only with depths that jump from frame to frame: that is the second.
    """

    def __init__(self) -> None:
        self._frames = 0
        self._misfits = np.zeros(len(_READINGS))
        self._jumps = np.zeros(len(_READINGS))
        self._nearness: Doubles | None = None

    def add(self, motion: Motion, before: Camera, after: Camera) -> None:
        shift = np.median(np.linalg.norm(motion.after - motion.before, axis=1)) if len(motion.before) else 0
        if shift < LEAST_SHIFT or self._frames > 10 * FRAMES_TO_JUDGE:
            return
        misfits, nearness = np.array([_fit(motion, read(before), read(after)) for read, _ in _READINGS]).T
        if self._nearness is not None:
            baseline = np.linalg.norm(after.position - before.position) * after.focal[0]
            self._jumps += np.minimum(np.abs(nearness - self._nearness) * baseline / shift, 1)
        self._misfits += np.minimum(misfits / shift, 2)
        self._frames, self._nearness = self._frames + 1, nearness
        faults = (self._misfits + self._jumps) / self._frames
        other_fits = faults.min() < 0.45 * faults[0] - 0.02
        if self._frames >= FRAMES_TO_JUDGE and (other_fits or self._misfits[0] / self._frames > 0.9):
            hint = _READINGS[faults.argmin() if other_fits else 0][1]
            raise Refused(f"These poses would put fixtures behind the camera, or away from where they are. {hint}")


def _fit(motion: Motion, before: Camera, after: Camera) -> tuple[float, float]:
    """Return the points' median error at the depths that suit them best, and the median of 1 / those depths."""
    starts, ends = motion.before[::3], motion.after[::3]
    points, depths = after.project(before.position + before.directions(starts)[:, None] / NEARNESSES[:, None])
    errors = np.where(depths > 0, np.linalg.norm(points - ends[:, None], axis=2), np.inf)
    return float(np.median(errors.min(axis=1))), float(np.median(NEARNESSES[errors.argmin(axis=1)]))
