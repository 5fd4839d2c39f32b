"""Chooses what a survey sends of a video: the sharpest frame of each moment, and thumbnails to track between."""

from collections.abc import Iterator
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


class Recording:
    """A video with its side files, all of which are checked before any frame is sent."""

    def __init__(self, video: Path, spaces: Path | None, poses: Path | None, pose_convention: str) -> None:
        self.video = video
        with self._named():
            self.seconds = video_seconds(video)
        self.spaces = Spaces(video, self.seconds, spaces)
        self.poses = Poses(poses, self.seconds, pose_convention) if poses else None

    def frames(self) -> Iterator[Frame]:
        with self._named():
            for _, group in groupby(read_video(self.video), lambda frame: int(frame.time * SEARCHES_PER_SECOND + 1e-3)):
                moment = [(frame, frame.photo(THUMBNAIL)) for frame in group]
                sharpest, _ = max(moment, key=lambda pair: sharpness(thumbnail(pair[1].pixels)))
                for frame, small in moment:
                    searched = frame is sharpest
                    yield self._message(frame.photo(STREAM_SIZE) if searched else small, frame.time, searched)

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
