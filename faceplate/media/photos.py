"""Reads photos. Import, training and detection all come here, so they see the same upright picture."""

import io
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass

import cv2
import numpy as np
import pi_heif
import simplejpeg
from numpy.typing import NDArray
from PIL import ExifTags, Image, UnidentifiedImageError

from faceplate.errors import InvalidInput, OverLimit
from faceplate.limits import check_photo_bytes
from faceplate.settings import Settings

pi_heif.register_heif_opener()
Image.MAX_IMAGE_PIXELS = None  # Our own limit is checked before any pixel is decoded.

Rgb = NDArray[np.uint8]
PADDING_GREY = 114  # What a network sees beyond a picture's edge.
# Only JPEG can be decoded at a reduced size. Other photos with more pixels than this are decoded one at a time.
HUGE_PIXELS = 30_000_000
_HUGE_PHOTO = threading.Lock()
_FORMATS = ("JPEG", "PNG", "WEBP", "HEIF", "TIFF", "BMP")
# By EXIF orientation: whether to mirror left to right, then how many quarter turns clockwise.
_TO_UPRIGHT = {
    2: (True, 0),
    3: (False, 2),
    4: (True, 2),
    5: (True, 3),
    6: (False, 1),
    7: (True, 1),
    8: (False, 3),
}
_TURNS = {1: cv2.ROTATE_90_CLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_COUNTERCLOCKWISE}


@dataclass(frozen=True)
class Photo:
    """Upright pixels, perhaps reduced, and the full size that boxes refer to."""

    pixels: Rgb
    width: int
    height: int

    def turned(self, quarters_clockwise: int) -> "Photo":
        if not quarters_clockwise:
            return self
        size = (self.height, self.width) if quarters_clockwise % 2 else (self.width, self.height)
        return Photo(np.asarray(cv2.rotate(self.pixels, _TURNS[quarters_clockwise]), np.uint8), *size)


@contextmanager
def open_photo(data: bytes, limits: Settings | None = None) -> Iterator[Image.Image]:
    """Read the header, and turn any failure to decode inside the block into our error."""
    if limits:
        check_photo_bytes(len(data), limits)
    try:
        with Image.open(io.BytesIO(data), formats=_FORMATS) as image:
            if limits and image.width * image.height > limits.max_photo_pixels:
                raise OverLimit(
                    f"The photo has {image.width} x {image.height} pixels, over the limit of "
                    f"{limits.max_photo_pixels / 1e6:g} megapixels (FACEPLATE_MAX_PHOTO_PIXELS)."
                )
            yield image
    except UnidentifiedImageError:
        raise InvalidInput("This is not a JPEG, PNG, HEIC, WebP, TIFF or BMP photo.") from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        raise InvalidInput(f"The photo is damaged ({str(error).strip()}).") from None


def decode_photo(data: bytes, long_side: int | None = None, limits: Settings | None = None) -> Photo:
    """Decode upright. With `long_side`, the pixels may be reduced, but not to less than that."""
    with open_photo(data, limits) as image:
        factor = max(1, max(image.size) // long_side) if long_side else 1
        if image.format in ("JPEG", "MPO") and image.mode in ("RGB", "L"):
            pixels = _decode_jpeg(data, image, factor)
        else:
            with _HUGE_PHOTO if image.width * image.height > HUGE_PIXELS else nullcontext():
                pixels = _to_rgb(image, factor)
        # Read last: Pillow turns a TIFF upright as it loads it, and drops the tag.
        mirrored, quarters = _TO_UPRIGHT.get(image.getexif().get(ExifTags.Base.Orientation, 1), (False, 0))
        photo = Photo(np.ascontiguousarray(pixels[:, ::-1]) if mirrored else pixels, *image.size)
    return photo.turned(quarters)


def encode_jpeg(pixels: Rgb, quality: int = 90) -> bytes:
    return bytes(simplejpeg.encode_jpeg(np.ascontiguousarray(pixels), quality, colorsubsampling="420"))


def resize(pixels: Rgb, width: int, height: int) -> Rgb:
    """Resize without aliasing. Exact halving is far faster in OpenCV than its general area filter."""
    while pixels.shape[1] >= 2 * width and pixels.shape[0] >= 2 * height:
        halved = (pixels.shape[1] // 2, pixels.shape[0] // 2)
        pixels = np.asarray(cv2.resize(pixels, halved, interpolation=cv2.INTER_LINEAR), np.uint8)
    if pixels.shape[:2] == (height, width):
        return pixels
    return np.asarray(cv2.resize(pixels, (width, height), interpolation=cv2.INTER_LINEAR), np.uint8)


def _decode_jpeg(data: bytes, image: Image.Image, factor: int) -> Rgb:
    # libjpeg-turbo is fast only at a half, a quarter and an eighth.
    divisor = min(8, 1 << (factor.bit_length() - 1))
    size = {"min_width": -(-image.width // divisor), "min_height": -(-image.height // divisor)}
    try:
        pixels: Rgb = simplejpeg.decode_jpeg(data, **size)
    except ValueError:  # It stops at any flaw. Pillow passes over harmless ones, and refuses a cut-off file.
        return _to_rgb(image, factor)
    return pixels


def _to_rgb(image: Image.Image, factor: int) -> Rgb:
    if image.mode.startswith("I"):  # Pillow's own conversion clips 16 bits at 255.
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    mode = "RGBA" if image.has_transparency_data else "RGB"
    image = (image if image.mode == mode else image.convert(mode)).reduce(factor)
    if mode == "RGBA":
        image = Image.alpha_composite(Image.new(mode, image.size, "white"), image).convert("RGB")
    return np.asarray(image)
