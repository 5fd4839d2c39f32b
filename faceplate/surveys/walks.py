"""Writes a rendered walk as the files that a surveyor's phone would give, with the truth beside them."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from faceplate.cameras import Camera, Doubles
from faceplate.errors import Refused
from faceplate.media.photos import Rgb, decode_photo
from faceplate.media.videos import write_video
from faceplate.v1.renderer_pb2 import ListFramesResponse, RenderedFrame

FRAMES_PER_SECOND = 5
SHUTTER_SECONDS = 1 / 120
DRIFT_METRES = 0.03
DRIFT_DEGREES = 0.3


class Walk(NamedTuple):
    video: Path
    poses: Path
    drifting_poses: Path
    fixtures: Path
    frames: int


def write_walk(folder: Path, name: str, replies: Iterable[ListFramesResponse], seed: int) -> Walk:
    folder.mkdir(parents=True, exist_ok=True)
    files = [folder / file for file in (f"{name}.mp4", "poses.jsonl", "poses-drifting.jsonl", "fixtures.json")]
    is_repeat = files[0].exists() and files[3].exists()
    if not is_repeat and (taken := [file.name for file in files if file.exists()]):
        raise Refused(f"{folder} holds {taken[0]} already, which this walk would replace. Give another folder.")
    frames: list[RenderedFrame] = []
    cameras: list[Camera] = []
    with write_video(files[0]) as add:
        files[3].touch()  # So that a repeat knows an unfinished video for its own.
        for reply in replies:
            frames.append(RenderedFrame.FromString(reply.frame.SerializeToString()))  # Without the JPEG's memory.
            cameras.append(Camera.from_pose(reply.frame.camera))
            pixels = _blurred(decode_photo(reply.jpeg).pixels, cameras[-2:][0], cameras[-1])
            add(pixels, reply.frame.index / FRAMES_PER_SECOND)
    write_poses(files[1], cameras)
    write_poses(files[2], drifting(cameras, np.random.default_rng(seed)))
    files[3].write_text(json.dumps(true_fixtures(frames), ensure_ascii=False, indent=1), encoding="utf-8")
    return Walk(files[0], files[1], files[2], files[3], len(frames))


def drifting(cameras: Sequence[Camera], rng: np.random.Generator) -> list[Camera]:
    """Return poses that wander off as a phone's do, by `DRIFT_METRES` and `DRIFT_DEGREES` root mean square."""

    def wander(size: float) -> Doubles:
        path = rng.normal(size=(len(cameras), 3)).cumsum(axis=0)
        return np.asarray(path * size / np.sqrt((path**2).sum(axis=1).mean()))

    return [
        Camera(camera.focal, camera.centre, cv2.Rodrigues(twist)[0] @ camera.rotation, camera.position + offset)
        for camera, offset, twist in zip(cameras, wander(DRIFT_METRES), wander(np.radians(DRIFT_DEGREES)), strict=True)
    ]


def true_fixtures(frames: Iterable[RenderedFrame]) -> list[dict[str, Any]]:
    """Describe each fixture that shows in any frame."""
    fixtures: dict[int, dict[str, Any]] = {}
    for frame in frames:
        for seen in frame.fixtures:
            position = [round(value, 4) for value in seen.centre]
            about = {"class": seen.label, "space": seen.room, "global_id": seen.global_id, "position": position}
            fixture = fixtures.setdefault(seen.instance_id, about | {"frames": [], "clear_frames": []})
            fixture["frames"].append(frame.index)
            fixture["clear_frames"] += [frame.index] * seen.in_clear_view
    return list(fixtures.values())


def write_poses(path: Path, cameras: Sequence[Camera], per_second: int = FRAMES_PER_SECOND) -> None:
    with path.open("w") as file:
        for number, pose in enumerate(camera.to_pose() for camera in cameras):
            matrix = np.reshape(pose.camera_to_world, (4, 4)).round(6).tolist()
            line = {"time": number / per_second, "intrinsics": [*pose.intrinsics], "camera_to_world": matrix}
            print(json.dumps(line), file=file)


def _blurred(pixels: Rgb, before: Camera, camera: Camera) -> Rgb:
    """Smear a picture by as much as the camera turns while its shutter is open."""
    turn = cv2.Rodrigues(camera.rotation.T @ before.rotation)[0] * SHUTTER_SECONDS * FRAMES_PER_SECOND
    lens = np.vstack([np.column_stack([np.diag(camera.focal), camera.centre]), (0, 0, 1)])
    warps = [lens @ cv2.Rodrigues(turn * moment)[0] @ np.linalg.inv(lens) for moment in np.linspace(-0.5, 0.5, 5)]
    size = pixels.shape[1], pixels.shape[0]
    moments = [cv2.warpPerspective(pixels, warp, size, borderMode=cv2.BORDER_REPLICATE) for warp in warps]
    return np.asarray(np.mean(moments, axis=0, dtype=np.float32).round(), np.uint8)
