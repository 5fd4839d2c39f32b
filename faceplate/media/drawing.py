"""Draws boxes on pictures."""

import colorsys
import zlib
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from faceplate.boxes import Floats, long_sides, to_box
from faceplate.media.photos import Photo, Rgb, resize
from faceplate.v1.detector_pb2 import Answer
from faceplate.v1.shared_pb2 import Box

Colour = tuple[int, int, int]
GREY: Colour = (150, 150, 150)
_HUES = {
    "socket": 0.92,
    "switch": 0.55,
    "thermostat": 0.1,
    "extinguisher": 0.47,
    "exit_sign": 0.78,
    "smoke_detector": 0.3,
    "radiator": 0.16,
}


class Mark(NamedTuple):
    box: Box
    text: str
    colour: Colour


def class_colour(label: str) -> Colour:
    hue = _HUES.get(label, zlib.crc32(label.encode()) / 2**32)
    red, green, blue = (round(255 * part) for part in colorsys.hsv_to_rgb(hue, 0.65, 1))
    return red, green, blue


def detection_marks(answer: Answer) -> list[Mark]:
    return [
        Mark(found.box, f"{found.label} {found.score:.2f}", class_colour(found.label))
        for found in reversed(answer.detections)  # The best are drawn last, on top.
    ]


def draw_marks(photo: Photo, marks: Iterable[Mark], long_side: int | None = None) -> Rgb:
    """Return a marked copy of the photo, no longer than `long_side`."""
    height, width = photo.pixels.shape[:2]
    shrink = min(1.0, long_side / max(width, height)) if long_side else 1.0
    image = Image.fromarray(resize(photo.pixels, max(1, round(width * shrink)), max(1, round(height * shrink))))
    scale, line = image.width / photo.width, max(2, max(image.size) // 500)
    canvas, font = ImageDraw.Draw(image), ImageFont.load_default(6 * line)
    for box, text, colour in marks:
        left, top = box.left * scale - line, box.top * scale - line
        canvas.rectangle((left, top, box.right * scale + line, box.bottom * scale + line), None, colour, line)
        if text:
            length = font.getlength(text) + 2 * line
            left, top = max(0, min(left, image.width - length)), max(0, top - 7 * line)
            canvas.rectangle((left, top, left + length, top + 7 * line), colour)
            canvas.text((left + line, top), text, "black", font)
    return np.asarray(image)


def close_up(photo: Photo, box: Floats, colour: Colour, side: int) -> Rgb:
    """Return a square of this many pixels round a marked box, with enough of its surroundings to find it by."""
    height, width = photo.pixels.shape[:2]
    box = box * (width / photo.width)
    cut = int(min(max(4 * long_sides(box[None])[0], side / 2), width, height))
    left, top = ((box[:2] + box[2:] - cut) / 2).clip(0, (width - cut, height - cut)).astype(int)
    pixels = resize(photo.pixels[top : top + cut, left : left + cut], side, side)
    return draw_marks(Photo(pixels, cut, cut), [Mark(to_box(box - (left, top, left, top)), "", colour)])
