"""Reads videos as upright frames in ordinary colours with their true times, and writes them."""

import functools
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

from faceplate.errors import InvalidInput
from faceplate.media.photos import Photo, Rgb

# FFmpeg picks a reader by a file's content. Some, such as playlists, would open other files or addresses.
_CONTAINERS = {"format_whitelist": "mov,mp4,matroska,webm,avi"}
# Transfer characteristics, as ITU-T H.273 numbers them.
_PQ, _HLG = 16, 18
_BT2020_TO_BT709 = np.array([[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]])
_LINEAR_WHITE = 2**13  # Leaves three stops above white in 16 bits.
# Unless x264 is told to be independent of the CPU, the same frames give another file each time on some.
_H264 = {"preset": "veryfast", "crf": "21", "x264-params": "cpu-independent=1"}
_TIME_BASE = Fraction(1, 90_000)


@dataclass(frozen=True)
class VideoFrame:
    index: int
    # Seconds since the first frame.
    time: float
    _frame: av.VideoFrame
    # By width, since setting one up for another size costs more than converting a frame.
    _converters: defaultdict[int, VideoReformatter]

    def photo(self, long_side: int | None = None) -> Photo:
        """Convert the frame, no longer than `long_side`. A frame that is passed over costs only its decoding."""
        frame = self._frame
        scale = min(1, long_side / max(frame.width, frame.height)) if long_side else 1
        width, height = max(1, round(frame.width * scale)), max(1, round(frame.height * scale))
        converted = self._converters[width].reformat(frame, width, height, "rgb24", interpolation="AREA")
        pixels = np.asarray(converted.to_ndarray(), np.uint8)
        if frame.color_trc in (_PQ, _HLG):
            pixels = _tone_map(pixels, frame.color_trc)
        return Photo(pixels, frame.width, frame.height).turned(round(-frame.rotation / 90) % 4)


def read_video(path: Path) -> Iterator[VideoFrame]:
    with _opened(path) as container:
        stream = container.streams.video[0]
        stream.thread_type = "AUTO"
        start, count, time = None, 0, 0.0
        converters: defaultdict[int, VideoReformatter] = defaultdict(VideoReformatter)
        for count, frame in enumerate(container.decode(stream), 1):
            start = frame.time if start is None else start
            # AVI stores no times, and FFmpeg's guesses are out of order where there are B-frames.
            time = (count - 1) / float(stream.base_rate or 30) if container.format.name == "avi" else frame.time - start
            yield VideoFrame(count - 1, time, frame, converters)
        # FFmpeg takes the end of a cut-off file for the end of the video.
        promised = float(stream.duration * stream.time_base) if stream.duration and stream.time_base else 0
        if not stream.frames:  # Matroska counts no frames, and its duration is that of the longest track.
            promised = (container.duration or 0) / av.time_base - 1
        if not count or (count != stream.frames and time < promised - 1):
            raise InvalidInput(f"The video is cut off after {time:.1f} seconds.")


def video_seconds(path: Path) -> float:
    with _opened(path) as container:
        if container.duration:
            return container.duration / av.time_base
        # A browser's recorder writes no duration.
        packets = container.demux(video=0)
        return max((float(packet.pts * packet.time_base) for packet in packets if packet.pts), default=0)


@contextmanager
def _opened(path: Path) -> Iterator[InputContainer]:
    try:
        with path.open("rb") as file, av.open(file, "r", container_options=_CONTAINERS) as container:
            if not container.streams.video:
                raise InvalidInput("The file has no video track.")
            yield container
    except av.FFmpegError as error:
        raise InvalidInput(f"This is not a readable MP4, MOV, WebM, MKV or AVI video ({error.strerror}).") from None


@contextmanager
def write_video(path: Path) -> Iterator[Callable[[Rgb, float], None]]:
    """Give a function that adds a picture at a time in seconds to an H.264 MP4 file."""
    with path.open("wb") as file, av.open(file, "w", format="mp4") as container:
        stream = container.add_stream("libx264", options=_H264)
        assert isinstance(stream, av.VideoStream)
        stream.codec_context.time_base = _TIME_BASE
        last = -1

        def add(pixels: Rgb, time: float) -> None:
            nonlocal last
            if last < 0:
                stream.height, stream.width = (side + side % 2 for side in pixels.shape[:2])  # H.264 needs even sides.
            frame = av.VideoFrame.from_ndarray(pixels, format="rgb24")
            last = max(last + 1, round(time / _TIME_BASE))
            frame.pts, frame.time_base = last, _TIME_BASE
            container.mux(stream.encode(frame))

        try:
            yield add
        finally:
            if last >= 0:
                container.mux(stream.encode())


def _tone_map(pixels: Rgb, transfer: int) -> Rgb:
    """Bring HDR to sRGB. Read as it is, it looks pale and grey, and a white plate fades into its wall."""
    to_linear, to_srgb = _tone_tables(transfer)
    return to_srgb.take(np.asarray(cv2.transform(cv2.LUT(pixels, to_linear), _BT2020_TO_BT709), np.uint16))


@functools.cache
def _tone_tables(transfer: int) -> tuple[NDArray[np.uint16], NDArray[np.uint8]]:
    """The curves are those of ITU-R BT.2100, scaled so that BT.2408's reference white is 1."""
    signal = np.linspace(0, 1, 256)
    if transfer == _PQ:
        root = signal ** (1 / 78.84375)
        light = (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578) * 10_000 / 203
    else:
        scene = np.where(signal < 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)
        light = scene**1.2 * 1000 / 203
    linear = np.arange(2**16) / _LINEAR_WHITE
    rolled = np.where(linear < 0.6, linear, 0.6 + 0.4 * np.tanh((linear - 0.6) / 0.6))
    srgb = np.where(rolled < 0.0031308, 12.92 * rolled, 1.055 * rolled ** (1 / 2.4) - 0.055)
    return (light * _LINEAR_WHITE).clip(0, 2**16 - 1).astype(np.uint16), (255 * srgb).round().astype(np.uint8)
