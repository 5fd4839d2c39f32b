"""`survey.json`: what a comparison with a building needs besides the register, so that no video is searched twice."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
import numpy as np

from faceplate.cameras import Camera, Doubles
from faceplate.errors import InvalidInput
from faceplate.surveys.rows import Row
from faceplate.v1.bim_pb2 import MatchSurveyRequest
from faceplate.v1.shared_pb2 import Pose

if TYPE_CHECKING:
    from faceplate.surveys.frames import Recording

_SECONDS_APART = 0.2


class Trail(msgspec.Struct):
    model: str
    classes: list[str]  # Those of the model, if the detector said.
    spaces: list[str]
    viewpoints: dict[str, list[float]]  # Where each row's photo was taken from.
    poses: list[list[float]]  # Four intrinsics, then four rows of four.

    @classmethod
    def of(cls, recordings: Sequence["Recording"], rows: Sequence[Row], model: str, classes: Iterable[str]) -> "Trail":
        moments = [(each, time) for each in recordings for time in np.arange(0, each.seconds, _SECONDS_APART).tolist()]
        poses = {each.name: each.poses for each in recordings if each.poses}
        photographers = {row.id: poses[row.video].at(row.time or 0) for row in rows if row.video in poses}
        return cls(
            model,
            list(classes),
            list(dict.fromkeys(each.spaces.at(time) for each, time in moments)),
            {row: camera.position.tolist() for row, camera in photographers.items() if camera},
            _numbers(filter(None, (each.poses.at(time) for each, time in moments if each.poses))),
        )

    @classmethod
    def read(cls, folder: Path) -> "Trail":
        try:
            return msgspec.json.decode((folder / "survey.json").read_bytes(), type=cls)
        except msgspec.DecodeError as error:
            raise InvalidInput(f"{folder / 'survey.json'} is damaged ({error}). Survey the videos again.") from None

    def write(self, folder: Path) -> None:
        (folder / "survey.json").write_bytes(msgspec.json.encode(self))

    def cameras(self) -> list[Camera]:
        return [Camera.from_pose(Pose(intrinsics=pose[:4], camera_to_world=pose[4:])) for pose in self.poses]

    def moved(self, matrix: Doubles) -> "Trail":
        viewpoints = {row: (matrix @ [*point, 1])[:3].tolist() for row, point in self.viewpoints.items()}
        poses = _numbers(camera.moved(matrix) for camera in self.cameras())
        return msgspec.structs.replace(self, viewpoints=viewpoints, poses=poses)

    def request(
        self, building: str, rows: Sequence[Row], classes: Iterable[str], anchors: Mapping[str, str]
    ) -> MatchSurveyRequest:
        return MatchSurveyRequest(
            building=building,
            findings=[row.as_finding(self.viewpoints.get(row.id, ())) for row in rows],
            cameras=[camera.to_pose() for camera in self.cameras()],
            classes=classes,
            anchors=anchors,
            spaces=self.spaces,
        )


def _numbers(cameras: Iterable[Camera]) -> list[list[float]]:
    poses = (camera.to_pose() for camera in cameras)
    return [[round(value, 5) for value in (*pose.intrinsics, *pose.camera_to_world)] for pose in poses]
