"""Chooses what a survey sends of a video: the sharpest frame of each moment, and thumbnails to track between."""

import os
import posixpath
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path

from faceplate.errors import InvalidInput
from faceplate.inference.search import STREAM_SIZE
from faceplate.media.photos import Photo, encode_jpeg
from faceplate.media.sharpness import THUMBNAIL, sharpness, thumbnail
from faceplate.media.videos import read_video, video_seconds
from faceplate.surveys.poses import Poses
from faceplate.surveys.spaces import Spaces
from faceplate.v1.detector_pb2 import Frame

SEARCHES_PER_SECOND = 10
THUMBNAIL_SECONDS = 0.045  # No thumbnail is sent sooner than this after another frame.


def short_names(videos: Sequence[str | Path]) -> list[str]:
    """Name videos by their files. Where those are alike, as for two flats' kitchens, the folders tell them apart."""
    paths = [Path(video).absolute() for video in videos]
    names = [path.name for path in paths]
    if len({path.stem for path in paths}) < len(paths):
        root = os.path.commonpath([path.parent for path in paths])
        names = [path.relative_to(root).as_posix() for path in paths]
    return [name.encode(errors="replace").decode() for name in names]  # Protobuf takes only valid Unicode.


class Recording:
    """A video with its side files, all of which are checked before any frame is sent."""

    def __init__(self, video: Path, name: str, spaces: Path | None, poses: Path | None, pose_convention: str) -> None:
        self.video, self.name = video, name
        with self._named():
            self.seconds = video_seconds(video)
        self.spaces = Spaces(posixpath.splitext(name)[0], self.seconds, spaces)
        self.poses = Poses(poses, self.seconds, pose_convention) if poses else None

    def frames(self) -> Iterator[Frame]:
        sent = 0.0
        with self._named():
            for _, group in groupby(read_video(self.video), lambda frame: int(frame.time * SEARCHES_PER_SECOND + 1e-3)):
                moment = [(frame, frame.photo(THUMBNAIL)) for frame in group]
                sharpest, _ = max(moment, key=lambda pair: sharpness(thumbnail(pair[1].pixels)))
                for frame, small in moment:
                    searched = frame is sharpest
                    if searched or frame.time - sent >= THUMBNAIL_SECONDS:
                        yield self._message(frame.photo(STREAM_SIZE) if searched else small, frame.time, searched)
                        sent = frame.time

    def _message(self, photo: Photo, time: float, searched: bool) -> Frame:
        frame = Frame(
            encoded=encode_jpeg(photo.pixels, 92), time=time, space=self.spaces.at(time), track_only=not searched
        )
        if self.poses and (camera := self.poses.at(time)):
            frame.pose.CopyFrom(camera.scaled(photo.pixels.shape[1] / photo.width).to_pose())
        return frame

    @contextmanager
    def _named(self) -> Iterator[None]:
        try:
            yield
        except InvalidInput as error:
            raise InvalidInput(f"{self.video}: {error}") from None
