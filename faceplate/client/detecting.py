"""Verbs that find fixtures."""

import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from faceplate.client.connection import Connection
from faceplate.client.register import Register
from faceplate.client.results import Result
from faceplate.client.streaming import FrameStream
from faceplate.errors import InvalidInput
from faceplate.v1 import detector_pb2 as pb
from faceplate.v1.detector_pb2_grpc import DetectorServiceStub

if TYPE_CHECKING:
    from faceplate.media.photos import Rgb


class DetectingVerbs(Connection):
    def detect(
        self,
        *paths: str | Path,
        model: str = "",
        min_score: float | None = None,
        size: int = 0,
        out: str | Path | None = None,
    ) -> Iterator[Result]:
        """Search photos, videos and folders of them, in order, and write annotated copies to the folder `out`.

        A file that cannot be read gives a result with an `error`, and the rest are still done.
        """
        self.start("detector")  # It loads while the imports below do.
        from faceplate.client.media import detect_files
        from faceplate.inference.options import check_options

        options = pb.DetectOptions(model=model, min_score=min_score, size=size)
        check_options(options)
        results = detect_files([Path(path) for path in paths], options, self._detector, self.settings)
        if out is None:
            return results
        from faceplate.client.annotated import write_annotated

        return write_annotated(results, Path(out))

    def detect_photo(
        self, photo: bytes, *, model: str = "", min_score: float | None = None, size: int = 0
    ) -> pb.Answer:
        """Search one photo, given as its file's bytes."""
        options = pb.DetectOptions(model=model, min_score=min_score, size=size)
        return self._detector().Detect(pb.DetectRequest(photo=photo, options=options)).answer

    def stream(
        self,
        frames: Iterable["bytes | Rgb | pb.Frame"],
        *,
        model: str = "",
        min_score: float | None = None,
        size: int = 0,
        keep: bool = False,
        register: Register | None = None,
    ) -> Iterator[pb.DetectStreamResponse]:
        """Answer JPEGs, RGB arrays or frames as they come, numbered from 0. The newest wins, unless `keep` is set.

        If the detector goes away, the stream goes on with another replica, or with the same once it is back.
        With a `register`, fixtures are tracked, and it is kept up to date.
        """
        options = pb.DetectOptions(model=model, min_score=min_score, size=size)
        self._detector()  # A camera's first frames would be dropped while it starts.
        return FrameStream(map(_as_frame, frames), options, keep, register).responses(self._detector)

    def status(self) -> pb.GetStatusResponse:
        """Say which model the detector serves, and on which device."""
        return self._detector().GetStatus(pb.GetStatusRequest())

    def _detector(self) -> DetectorServiceStub:
        return DetectorServiceStub(self.channel("detector"))


def _as_frame(frame: "bytes | Rgb | pb.Frame") -> pb.Frame:
    if isinstance(frame, pb.Frame):
        return frame
    if isinstance(frame, bytes):
        return pb.Frame(encoded=frame, time=time.monotonic())
    if frame.dtype != "uint8" or frame.shape[2:] != (3,):
        raise InvalidInput(f"A frame's array must be uint8 rows of RGB pixels, not {frame.dtype} {frame.shape}.")
    height, width = frame.shape[:2]
    raw = pb.RawImage(data=frame.tobytes(), format=pb.PIXEL_FORMAT_RGB, width=width, height=height)
    return pb.Frame(raw=raw, time=time.monotonic())
