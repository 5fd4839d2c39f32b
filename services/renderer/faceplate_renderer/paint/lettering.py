"""Text and pictograms as masks, in the fonts that come with Blender."""

import string
from functools import cache
from importlib.metadata import distribution

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from faceplate_renderer.dice import Dice

Mask = NDArray[np.uint8]
LATIN, MONO, CJK = "Inter", "DejaVuSansMono", "Noto Sans CJK Regular"
EMOJI = "NotoEmoji-VariableFont_wght"


@cache
def _font(name: str) -> ImageFont.FreeTypeFont:
    package = distribution("bpy")
    release = ".".join(package.version.split(".")[:2])
    return ImageFont.truetype(str(package.locate_file(f"bpy/{release}/datafiles/fonts/{name}.woff2")), 64)


def text(words: str, font: str = LATIN, boldness: int = 1) -> Mask:
    left, top, right, bottom = _font(font).getbbox(words, stroke_width=boldness)
    page = Image.new("L", (int(right - left), int(bottom - top)))
    ImageDraw.Draw(page).text((-left, -top), words, 255, _font(font), stroke_width=boldness)
    return np.asarray(page)


def gibberish(dice: Dice, length: int) -> Mask:
    """Return a line that reads as print from a distance, in Latin or Chinese script."""
    if dice.chance(0.2):
        return text("".join(chr(dice.randrange(0x4E00, 0x9FA0)) for _ in range(length // 2 + 1)), CJK)
    letters = dice.pick(string.ascii_uppercase, string.ascii_lowercase + "aeio   ")
    return text(dice.choice(string.ascii_uppercase) + "".join(dice.choices(letters, k=length)))


def pictogram(dice: Dice) -> Mask:
    """Return a plant, food or animal from the emoji font."""
    first, last = dice.pick((0x1F330, 0x1F37F), (0x1F400, 0x1F43E))
    return text(chr(dice.randint(first, last)), EMOJI, dice.randrange(2))
