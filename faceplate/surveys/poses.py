"""A video's pose file."""

import json
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import numpy as np

from faceplate.cameras import Camera, Doubles
from faceplate.errors import InvalidInput
from faceplate.v1.shared_pb2 import Pose, PoseConvention

CONVENTIONS = {
    "opencv": "POSE_CONVENTION_UNSPECIFIED",
    "arkit": "POSE_CONVENTION_ARKIT",
    "arcore": "POSE_CONVENTION_ARCORE",
}
# Across a longer gap, such as while a phone has lost its tracking, frames have no pose.
LONGEST_GAP_SECONDS = 0.6
SAME_MOMENT_SECONDS = 0.02
_MOMENT = np.dtype(
    [("time", float), ("focal", float, 2), ("centre", float, 2), ("rotation", float, (3, 3)), ("position", float, 3)]
)


class Poses:
    def __init__(self, path: Path, seconds: float, convention: str = "opencv") -> None:
        if convention.lower() not in CONVENTIONS:
            raise InvalidInput(f"There is no pose convention {convention}. Choose from {', '.join(CONVENTIONS)}.")
        axes = PoseConvention.Value(CONVENTIONS[convention.lower()])
        # An hour has over 100,000 poses, so they are kept as bare numbers.
        self._poses = np.fromiter(_read(path, axes), _MOMENT)
        self._times, self._rows = np.unique(self._poses["time"], return_index=True)
        if np.mean([self.at(time) is not None for time in np.linspace(0, seconds, 1000)]) < 0.03:
            raise InvalidInput(
                f"{path} has hardly a pose in the video's {seconds:.1f} seconds. "
                "Times count seconds, not milliseconds, from its first frame."
            )

    def at(self, time: float) -> Camera | None:
        after = int(self._times.searchsorted(time))
        if 0 < after < len(self._times) and self._times[after] - self._times[after - 1] <= LONGEST_GAP_SECONDS:
            share = (time - self._times[after - 1]) / (self._times[after] - self._times[after - 1])
            return _between(self._camera(after - 1), self._camera(after), share)
        near = [index for index in (after - 1, after) if 0 <= index < len(self._times)]
        return next((self._camera(i) for i in near if abs(self._times[i] - time) <= SAME_MOMENT_SECONDS), None)

    def _camera(self, index: int) -> Camera:
        return Camera(*self._poses[self._rows[index]].item()[1:])


def _read(path: Path, axes: PoseConvention.ValueType) -> Iterator[tuple[float, Doubles, Doubles, Doubles, Doubles]]:
    with path.open("rb") as file:
        encoding = json.detect_encoding(file.read(4))
    with path.open(encoding=encoding, errors="replace") as lines:
        for number, line in enumerate(lines, 1):
            try:
                if line.strip():
                    entry = json.loads(line)
                    matrix = np.array(entry["camera_to_world"], float).ravel()
                    pose = Pose(intrinsics=entry["intrinsics"], camera_to_world=matrix, convention=axes)
                    time, camera = float(Fraction(entry["time"])), Camera.from_pose(pose)  # A Fraction refuses NaN.
                    yield time, camera.focal, camera.centre, camera.rotation, camera.position
            except InvalidInput as error:
                raise InvalidInput(f"{path} line {number}: {error}") from None
            except (ValueError, KeyError, TypeError, OverflowError):
                raise InvalidInput(
                    f"{path} line {number}: each line must be JSON with time, intrinsics and camera_to_world."
                ) from None


def _between(one: Camera, other: Camera, share: float) -> Camera:
    left, _, right = np.linalg.svd(one.rotation + share * (other.rotation - one.rotation))  # The nearest rotation.
    return Camera(other.focal, other.centre, left @ right, one.position + share * (other.position - one.position))
