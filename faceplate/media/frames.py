"""Reads camera frames as phones give them."""

import cv2
import numpy as np
from numpy.lib.stride_tricks import as_strided

from faceplate.errors import InvalidInput, OverLimit
from faceplate.media.photos import Photo, Rgb, decode_photo
from faceplate.settings import MIB, Settings
from faceplate.v1 import detector_pb2 as pb

_BYTES_PER_PIXEL = {pb.PIXEL_FORMAT_NV21: 1, pb.PIXEL_FORMAT_NV12: 1, pb.PIXEL_FORMAT_BGRA: 4, pb.PIXEL_FORMAT_RGB: 3}
_YUV_TO_RGB = {pb.PIXEL_FORMAT_NV21: cv2.COLOR_YUV2RGB_NV21, pb.PIXEL_FORMAT_NV12: cv2.COLOR_YUV2RGB_NV12}
# OpenCV reads only video levels, so full-range planes are mapped onto those.
_VIDEO_LUMA = np.linspace(16, 235, 256).round().astype(np.uint8)
_VIDEO_CHROMA = (128 + (np.arange(256) - 128) * 224 / 255).round().astype(np.uint8)


def decode_frame(frame: pb.Frame, long_side: int, limits: Settings) -> Photo:
    """Return the upright frame, perhaps reduced, but not to less than `long_side`."""
    if frame.rotation not in (0, 90, 180, 270):
        raise InvalidInput(f"The rotation is {frame.rotation}, but it must be 0, 90, 180 or 270 degrees.")
    if not frame.WhichOneof("image"):
        raise InvalidInput("The frame has no image. Set either `encoded` or `raw`.")
    data = frame.raw.data or frame.encoded
    if len(data) > limits.max_frame_bytes:
        raise OverLimit(
            f"The frame is over the limit of {limits.max_frame_bytes / MIB:g} MiB (FACEPLATE_MAX_FRAME_BYTES)."
        )
    if frame.HasField("raw"):
        photo = Photo(_raw_to_rgb(frame.raw, data), frame.raw.width, frame.raw.height)
    else:
        photo = decode_photo(data, long_side, limits)
    return photo.turned(frame.rotation // 90)


def _raw_to_rgb(raw: pb.RawImage, data: bytes) -> Rgb:
    if raw.format not in _BYTES_PER_PIXEL:
        raise InvalidInput("The raw frame's format must be NV21, NV12, BGRA or RGB.")
    planar = raw.format in _YUV_TO_RGB
    if not raw.width or not raw.height or (planar and (raw.width % 2 or raw.height % 2)):
        raise InvalidInput(f"A raw frame cannot be {raw.width} x {raw.height}: NV21 and NV12 need even sides above 0.")
    rows = _rows(data, raw.height * 3 // 2 if planar else raw.height, raw.width * _BYTES_PER_PIXEL[raw.format], raw)
    if not planar:
        pixels = rows.reshape(raw.height, raw.width, -1)
        return pixels if raw.format == pb.PIXEL_FORMAT_RGB else np.asarray(cv2.cvtColor(pixels, cv2.COLOR_BGRA2RGB))
    if raw.full_range:
        rows = np.vstack([cv2.LUT(rows[: raw.height], _VIDEO_LUMA), cv2.LUT(rows[raw.height :], _VIDEO_CHROMA)])
    return np.asarray(cv2.cvtColor(rows, _YUV_TO_RGB[raw.format]), np.uint8)


def _rows(data: bytes, count: int, row_bytes: int, raw: pb.RawImage) -> Rgb:
    stride = raw.row_stride or row_bytes
    if stride < row_bytes:
        raise InvalidInput(f"The row stride is {stride}, but a row takes {row_bytes} bytes.")
    # Android leaves the last row unpadded. More than a row too many means that the layout is not as described.
    least = stride * (count - 1) + row_bytes
    if not least <= len(data) < stride * (count + 1):
        raise InvalidInput(
            f"The raw frame has {len(data)} bytes, but its size, format and row stride make {stride * count}."
        )
    return as_strided(np.frombuffer(data, np.uint8), (count, row_bytes), (stride, 1), writeable=False)
