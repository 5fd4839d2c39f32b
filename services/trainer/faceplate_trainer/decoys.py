"""Prints lettering, leaflets and odd shapes over a picture. A B has two holes, like a socket, and renders have few."""

import string

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from faceplate.boxes import Floats
from faceplate.media.photos import Rgb

DECOYS = 30
# Those with holes come oftener.
_CHARACTERS = list(string.ascii_letters + string.digits + string.ascii_uppercase + "BBDDRROPQA8860#&@%:-  ")


def with_decoys(pixels: Rgb, spared: Floats, rng: Generator) -> Rgb:
    """The `spared` boxes stay as they were."""
    picture = Image.fromarray(pixels)
    for _ in range(DECOYS):
        decoy = (_lettering, _leaflet, _heap)[rng.choice(3, p=(0.3, 0.3, 0.4))](picture, rng)
        height = round(np.exp(rng.uniform(np.log(16), np.log(90))))
        width = max(8, round(decoy.width / decoy.height * height * rng.uniform(0.6, 1.2)))
        skew = (1, rng.normal(0, 0.05), 0, rng.normal(0, 0.15 * min(1, height / width)), 1, 0)
        decoy = decoy.transform(decoy.size, Image.Transform.AFFINE, skew, Image.Resampling.BILINEAR)
        decoy = decoy.resize((width, height), Image.Resampling.LANCZOS)
        left, top = (int(rng.integers(side)) for side in picture.size)
        picture.paste(decoy, (left - width // 2, top - height // 2), decoy)
    printed = np.array(picture)
    for left, top, right, bottom in np.add(spared, (-4, -4, 4, 4)).clip(0).astype(int):
        printed[top:bottom, left:right] = pixels[top:bottom, left:right]
    return printed


def _colour(rng: Generator, light: float) -> tuple[int, ...]:
    return tuple((255 * light + rng.normal(0, rng.choice([4, 8, 20, 60]), 3)).clip(0, 255).astype(int).tolist())


def _words(length: int, rng: Generator) -> Image.Image:
    """Return the mask of a line of text."""
    text = "".join(rng.choice(_CHARACTERS, length)).strip() or "B"
    if rng.random() < 0.5:
        mask = np.zeros((80, 64 * length + 20), np.uint8)
        cv2.putText(mask, text, (8, 60), int(rng.choice([0, 2, 3, 4])), 2, [255], int(rng.integers(2, 11)))
        line = Image.fromarray(mask)
    else:
        line = Image.new("L", (64 * length + 20, 80))
        ImageDraw.Draw(line).text((8, 4), text, 255, ImageFont.load_default(60), stroke_width=int(rng.integers(5)))
    return line.crop(line.getbbox())


def _lettering(_: Image.Image, rng: Generator) -> Image.Image:
    mask = _words(int(rng.integers(1, 7)), rng)
    ground = (*_colour(rng, rng.random()), 255 * (rng.random() < 0.3))
    sign = Image.new("RGBA", (mask.width + 24, mask.height + 24), ground)
    sign.paste((*_colour(rng, rng.choice([0.1, 0.5, 0.95, 0.95])), int(rng.integers(130, 256))), (12, 12), mask)
    return sign


def _leaflet(picture: Image.Image, rng: Generator) -> Image.Image:
    """A sheet with lines of text, bands of colour and pictures."""
    width, light = int(rng.integers(70, 170)), rng.uniform(0.5, 1) if rng.random() < 0.85 else 0.15
    sheet = Image.new("RGB", (width, 120), _colour(rng, light))
    top, margin = int(rng.integers(2, 16)), int(rng.integers(3, 14))
    while top < 105:
        kind, across = rng.random(), round((width - 2 * margin) * rng.uniform(0.5, 1))
        down = int(rng.integers(3, 16) if kind < 0.85 else rng.integers(25, 70))
        if kind < 0.75:
            line = _words(min(16, across // down + 1), rng).resize((across, down))
            sheet.paste(_colour(rng, (light + rng.uniform(0.4, 0.6)) % 1), (margin, top), line)
        elif kind < 0.85:
            sheet.paste(_colour(rng, 0.5), (0, top, width, top + down))
        else:
            sheet.paste(_cutting(picture, rng).resize((across, down)), (margin, top))
        top += down + int(rng.integers(2, 12))
    framed = Image.new("RGBA", (width + 30, 150))
    framed.paste(sheet, (15, 15))
    return framed


def _heap(picture: Image.Image, rng: Generator) -> Image.Image:
    """Shaded shapes on one another, often symmetrical, for the made things that no render has."""
    heap, light = Image.new("RGBA", (128, 128)), rng.uniform(0.2, 0.95)
    for number in range(int(rng.integers(4, 12))):
        mask, halves = Image.new("L", heap.size), rng.uniform(0.25, 1, 2) * 56 * 0.85**number
        centre = rng.uniform(halves, 128 - halves)
        box, outline = [*(centre - halves), *(centre + halves)], rng.random() < 0.3
        draw, paint = ImageDraw.Draw(mask), (None if outline else 255, 255, int(rng.integers(2, 8)))
        draw.rounded_rectangle(box, int(halves.min() * rng.random() ** 2), *paint)
        mask = mask.rotate(rng.uniform(0, 180) * (rng.random() < 0.3))
        heap.paste((0, 0, 0, 200), (2, 3), mask.filter(ImageFilter.BoxBlur(3)))
        plain = Image.new("RGB", heap.size, _colour(rng, rng.normal(light, 0.25)))
        heap.paste(Image.blend(plain, _cutting(picture, rng).resize(heap.size), rng.random() ** 2), mask=mask)
    if rng.random() < 0.5:
        heap.paste(heap.crop((0, 0, 64, 128)).transpose(Image.Transpose.FLIP_LEFT_RIGHT), (64, 0))
    return heap


def _cutting(picture: Image.Image, rng: Generator) -> Image.Image:
    side = min(picture.size) // 2
    left, top = (int(rng.integers(length - side)) for length in picture.size)
    return picture.crop((left, top, left + side, top + side))
