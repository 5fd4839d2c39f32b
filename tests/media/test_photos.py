import io

import numpy as np
import pillow_heif
import pytest
from PIL import ExifTags, Image, ImageOps

from faceplate.errors import InvalidInput, OverLimit
from faceplate.media.names import is_junk, is_photo
from faceplate.media.photos import decode_photo
from faceplate.settings import Settings
from tests.labeler.sources import encoded, scene

PICTURE = scene(0, (320, 192))
GREY = PICTURE.convert("L")


def assert_shows(photo, expected):
    assert (photo.width, photo.height) == expected.size
    assert photo.pixels.dtype == np.uint8
    assert np.abs(photo.pixels - np.asarray(expected.convert("RGB"), int)).mean() < 5


def tagged(orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    return exif


def heic(image, **options):
    file = io.BytesIO()
    pillow_heif.from_pillow(image).save(file, quality=90, enc_params={"preset": "ultrafast"}, **options)
    return file.getvalue()


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "HEIC"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_exif_rotation_gives_the_upright_picture(kind, orientation):
    exif = tagged(orientation).tobytes()
    data = heic(PICTURE, exif=exif) if kind == "HEIC" else encoded(PICTURE, kind, exif=exif)
    upright = PICTURE.copy()
    upright.info["exif"] = exif
    upright = ImageOps.exif_transpose(upright)
    assert_shows(decode_photo(data), upright)
    reduced = decode_photo(data, long_side=80)
    assert (reduced.width, reduced.height) == upright.size
    assert np.abs(reduced.pixels - np.asarray(upright.reduce(4), int)).mean() < 12


SIXTEEN_BITS = Image.fromarray(np.asarray(GREY).astype(np.uint16) * 257)
KINDS = {
    "a camera's MPO": (encoded(PICTURE, "MPO", save_all=True, append_images=[scene(1)]), PICTURE),
    "progressive": (encoded(PICTURE, progressive=True), PICTURE),
    "CMYK": (encoded(PICTURE.convert("CMYK")), PICTURE),
    "grey": (encoded(GREY), GREY),
    "16-bit PNG": (encoded(SIXTEEN_BITS, "PNG"), GREY),
    "16-bit TIFF": (encoded(SIXTEEN_BITS, "TIFF"), GREY),
    "palette": (encoded(PICTURE.quantize(), "PNG"), PICTURE.quantize()),
    "BMP": (encoded(PICTURE, "BMP"), PICTURE),
    "opaque alpha": (encoded(PICTURE.convert("RGBA"), "PNG"), PICTURE),
    "clear alpha": (encoded(Image.new("LA", (8, 4)), "PNG"), Image.new("RGB", (8, 4), "white")),
    "an orientation that means nothing": (encoded(PICTURE, exif=tagged(0)), PICTURE),
}


@pytest.mark.parametrize(("data", "expected"), KINDS.values(), ids=KINDS)
def test_unusual_photos_read_like_any_other(data, expected):
    assert_shows(decode_photo(data), expected)


@pytest.mark.parametrize("data", [b"", b"text", encoded(PICTURE)[:3000], encoded(PICTURE, "PNG")[:3000]], ids=range(4))
def test_what_is_not_a_whole_photo_is_refused(data):
    with pytest.raises(InvalidInput, match=r"not a JPEG|damaged"):
        decode_photo(data)


def test_limits_are_checked_before_any_pixel_is_decoded():
    header_only = encoded(PICTURE, "PNG")[:100]
    with pytest.raises(OverLimit, match="FACEPLATE_MAX_PHOTO_PIXELS"):
        decode_photo(header_only, limits=Settings(max_photo_pixels=320 * 192 - 1))
    with pytest.raises(OverLimit, match="FACEPLATE_MAX_PHOTO_BYTES"):
        decode_photo(header_only, limits=Settings(max_photo_bytes=99))


def test_capitals_are_photos_and_what_systems_leave_beside_them_is_not():
    names = ["IMG.JPG", "a/b.HEIC", ".DS_Store", "Thumbs.db", "__MACOSX/a.jpg", "a/._b.jpg", "notes.txt"]
    assert [name for name in names if is_photo(name) and not is_junk(name)] == names[:2]
