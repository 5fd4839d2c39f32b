"""A video's pose file."""

import bisect
import json
from fractions import Fraction
from pathlib import Path

import numpy as np

from faceplate.cameras import Camera
from faceplate.errors import InvalidInput
from faceplate.surveys.tables import read_text
from faceplate.v1.shared_pb2 import Pose, PoseConvention

CONVENTIONS = {
    "opencv": "POSE_CONVENTION_UNSPECIFIED",
    "arkit": "POSE_CONVENTION_ARKIT",
    "arcore": "POSE_CONVENTION_ARCORE",
}
# Across a longer gap, such as while a phone has lost its tracking, frames have no pose.
LONGEST_GAP_SECONDS = 0.6
SAME_MOMENT_SECONDS = 0.02


class Poses:
    def __init__(self, path: Path, seconds: float, convention: str = "opencv") -> None:
        if convention.lower() not in CONVENTIONS:
            raise InvalidInput(f"There is no pose convention {convention}. Choose from {', '.join(CONVENTIONS)}.")
        axes = PoseConvention.Value(CONVENTIONS[convention.lower()])
        cameras = {}
        for number, line in enumerate(read_text(path).splitlines(), 1):
            try:
                if line.strip():
                    entry = json.loads(line)
                    matrix = np.array(entry["camera_to_world"], float).ravel()
                    pose = Pose(intrinsics=entry["intrinsics"], camera_to_world=matrix, convention=axes)
                    cameras[float(Fraction(entry["time"]))] = Camera.from_pose(pose)  # A Fraction refuses NaN.
            except InvalidInput as error:
                raise InvalidInput(f"{path} line {number}: {error}") from None
            except (ValueError, KeyError, TypeError, OverflowError):
                raise InvalidInput(
                    f"{path} line {number}: each line must be JSON with time, intrinsics and camera_to_world."
                ) from None
        self._times = sorted(cameras)
        self.cameras = [cameras[time] for time in self._times]
        if np.mean([self.at(time) is not None for time in np.linspace(0, seconds, 1000)]) < 0.03:
            raise InvalidInput(
                f"{path} has hardly a pose in the video's {seconds:.1f} seconds. "
                "Times count seconds, not milliseconds, from its first frame."
            )

    def at(self, time: float) -> Camera | None:
        after = bisect.bisect_left(self._times, time)
        if 0 < after < len(self._times) and self._times[after] - self._times[after - 1] <= LONGEST_GAP_SECONDS:
            share = (time - self._times[after - 1]) / (self._times[after] - self._times[after - 1])
            return _between(self.cameras[after - 1], self.cameras[after], share)
        near = [index for index in (after - 1, after) if 0 <= index < len(self._times)]
        return next((self.cameras[i] for i in near if abs(self._times[i] - time) <= SAME_MOMENT_SECONDS), None)


def _between(one: Camera, other: Camera, share: float) -> Camera:
    left, _, right = np.linalg.svd(one.rotation + share * (other.rotation - one.rotation))  # The nearest rotation.
    return Camera(other.focal, other.centre, left @ right, one.position + share * (other.position - one.position))
