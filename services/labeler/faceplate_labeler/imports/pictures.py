"""Makes the picture that is stored for a photo: an upright JPEG that says nothing of where it was taken."""

import threading
from contextlib import nullcontext
from typing import NamedTuple

from PIL import ExifTags

from faceplate.errors import InvalidInput
from faceplate.media.photos import decode_photo, encode_jpeg, open_photo
from faceplate.settings import Settings
from faceplate_labeler.duplicates import THUMBNAIL_SIDE, fingerprint

QUALITY = 95
MAX_JPEG_SIDE = 65_500
# Larger photos are decoded one at a time in the whole service, as one of 200 megapixels takes 600 MB a copy.
LARGE_PIXELS = 40_000_000
_one_large_photo = threading.Lock()

_START_OF_SCAN, _COMMENT, _END = 0xDA, 0xFE, b"\xff\xd9"
# The only application segments that bear on how a JPEG looks.
_KEPT_SEGMENTS = (b"JFIF\0", b"ICC_PROFILE\0", b"Adobe")


class Picture(NamedTuple):
    jpeg: bytes
    width: int
    height: int
    fingerprint: bytes


def prepare_picture(data: bytes, limits: Settings) -> Picture:
    """An upright JPEG keeps its pixels exactly. Any other photo is encoded again."""
    with open_photo(data, limits) as image:
        is_plain = image.format in ("JPEG", "MPO") and image.mode in ("RGB", "L")
        is_upright = is_plain and image.getexif().get(ExifTags.Base.Orientation, 1) == 1
        width, height = image.size
    if max(width, height) > MAX_JPEG_SIDE:
        raise InvalidInput(f"The photo is over the limit of {MAX_JPEG_SIDE:,} pixels a side.")
    with _one_large_photo if width * height > LARGE_PIXELS else nullcontext():
        jpeg = (is_upright and without_metadata(data)) or encode_jpeg(decode_photo(data).pixels, QUALITY)
        thumbnail = decode_photo(jpeg, 2 * THUMBNAIL_SIDE)
    return Picture(jpeg, thumbnail.width, thumbnail.height, fingerprint(thumbnail.pixels))


def without_metadata(jpeg: bytes) -> bytes | None:
    """Drop EXIF, XMP, IPTC, comments, and what follows the picture, such as a phone's second picture or video.

    Return None for a file that is not laid out as ITU-T T.81 annex B says.
    """
    kept, start = [jpeg[:2]], 2
    while start + 4 <= len(jpeg) and jpeg[start] == 0xFF:
        marker = jpeg[start + 1]
        if marker == _START_OF_SCAN:
            end = jpeg.find(_END, start)
            return b"".join([*kept, memoryview(jpeg)[start : end + len(_END)]]) if end > 0 else None
        end = start + 2 + int.from_bytes(jpeg[start + 2 : start + 4])
        if not (0xE0 <= marker <= 0xEF or marker == _COMMENT) or jpeg.startswith(_KEPT_SEGMENTS, start + 4):
            kept.append(jpeg[start:end])
        start = end
    return None
