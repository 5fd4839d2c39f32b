"""Sends the user's photos and videos to the detector."""

import os
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from itertools import groupby
from pathlib import Path

from faceplate.client.results import Result
from faceplate.client.streaming import FrameStream
from faceplate.errors import InvalidInput, OverLimit
from faceplate.inference.search import STREAM_SIZE
from faceplate.limits import check_photo_bytes
from faceplate.media.names import PHOTO_SUFFIXES, is_junk, suffix_of
from faceplate.media.photos import encode_jpeg
from faceplate.parallel import map_ahead
from faceplate.settings import Settings
from faceplate.v1 import detector_pb2 as pb
from faceplate.v1.detector_pb2_grpc import DetectorServiceStub

VIDEO_SUFFIXES = {".mp4", ".m4v", ".mov", ".webm", ".mkv", ".avi"}
_SUFFIXES = PHOTO_SUFFIXES | VIDEO_SUFFIXES
PHOTOS_IN_FLIGHT = 3
VIDEO_JPEG_QUALITY = 92
Connect = Callable[[], DetectorServiceStub]


def detect_files(paths: list[Path], options: pb.DetectOptions, connect: Connect, limits: Settings) -> Iterator[Result]:
    # Listed first, so that annotated copies written into the same folder are not searched too.
    files = [file for path in paths for file in _media_under(path) or [path]]
    for is_video, group in groupby(files, lambda path: path.suffix.lower() in VIDEO_SUFFIXES):
        if is_video:
            for path in group:
                yield from _detect_video(path, options, connect)
        else:
            yield from map_ahead(
                partial(_detect_photo, options=options, connect=connect, limits=limits), group, PHOTOS_IN_FLIGHT
            )


def _media_under(folder: Path) -> list[Path]:
    """A folder that cannot be listed stands for itself, and so is reported."""
    found: list[Path] = []
    failures: list[OSError] = []
    for parent, folders, names in os.walk(folder, onerror=failures.append):
        folders[:] = [name for name in folders if not is_junk(name)]
        found += [Path(parent, name) for name in names if suffix_of(name) in _SUFFIXES and not is_junk(name)]
    return sorted(found + [Path(failure.filename) for failure in failures])


def _detect_photo(path: Path, options: pb.DetectOptions, connect: Connect, limits: Settings) -> Result:
    try:
        if path.is_dir():
            raise InvalidInput("The folder has no readable photo or video.")
        check_photo_bytes(path.stat().st_size, limits)
        return Result(path, connect().Detect(pb.DetectRequest(photo=path.read_bytes(), options=options)).answer)
    except (InvalidInput, OverLimit, OSError) as error:
        return _failed(path, error)


def _detect_video(path: Path, options: pb.DetectOptions, connect: Connect) -> Iterator[Result]:
    """Frames are sent at the size that they are searched at, so a 4K video costs little more than its decoding."""
    from faceplate.media.videos import read_video  # FFmpeg is slow to load.

    full_sizes: deque[tuple[int, int]] = deque()

    def frames() -> Iterator[pb.Frame]:
        for frame in read_video(path):
            photo = frame.photo(options.size or STREAM_SIZE)
            full_sizes.append((photo.width, photo.height))
            yield pb.Frame(encoded=encode_jpeg(photo.pixels, VIDEO_JPEG_QUALITY), time=frame.time)

    try:
        for response in FrameStream(frames(), options, keep=True).responses(connect):
            if response.error:
                raise InvalidInput(response.error)
            yield Result(path, _enlarged(response.answer, *full_sizes.popleft()), response.frame_id, response.time)
    except (InvalidInput, OSError) as error:
        yield _failed(path, error)


def _failed(path: Path, error: Exception) -> Result:
    return Result(path, pb.Answer(), error=f"{error.strerror}." if isinstance(error, OSError) else str(error))


def _enlarged(answer: pb.Answer, width: int, height: int) -> pb.Answer:
    across, down = width / answer.width, height / answer.height
    for box in (found.box for found in answer.detections):
        box.left, box.right = box.left * across, min(box.right * across, width)
        box.top, box.bottom = box.top * down, min(box.bottom * down, height)
    answer.width, answer.height = width, height
    return answer
