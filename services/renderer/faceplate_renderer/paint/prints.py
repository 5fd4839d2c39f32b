"""Printed things: labels, notices, pictures, displays and the view from a window."""

from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from faceplate_renderer.dice import Dice
from faceplate_renderer.paint import lettering
from faceplate_renderer.paint.colours import GOODS, colour
from faceplate_renderer.paint.lettering import Mask, gibberish, pictogram
from faceplate_renderer.paint.patterns import SIDE, clouds, noise
from faceplate_renderer.scene import Colour, Picture

INK: Colour = (0.08, 0.08, 0.08)
PAPER: Colour = (0.93, 0.93, 0.91)
_SOLID = np.full((1, 1), 255, np.uint8)


class Area(NamedTuple):
    """A rectangle in shares of a picture's width and height."""

    left: float
    top: float
    right: float
    bottom: float

    def inset(self, share: float) -> "Area":
        across, down = (self.right - self.left) * share, (self.bottom - self.top) * share
        return Area(self.left + across, self.top + down, self.right - across, self.bottom - down)


WHOLE = Area(0, 0, 1, 1)


def blank(width: int, height: int, ground: Colour) -> Picture:
    return np.tile(np.multiply(ground, 255).astype(np.uint8), (height, width, 1))


def stamp(picture: Picture, area: Area, ink: Colour, mask: Mask = _SOLID) -> None:
    """Print a mask on a picture, stretched over an area."""
    height, width = picture.shape[:2]
    rows = slice(round(area.top * height), round(area.bottom * height))
    region = picture[rows, round(area.left * width) : round(area.right * width)]
    if region.size:
        cover = cv2.resize(mask, region.shape[1::-1], interpolation=cv2.INTER_AREA)[..., None] / 255
        region[:] = region * (1 - cover) + np.multiply(ink, 255) * cover


def small_print(picture: Picture, area: Area, ink: Colour, lines: int, dice: Dice) -> None:
    words = gibberish(dice, 26)
    pitch = (area.bottom - area.top) / lines
    for line in range(lines):
        top, right = area.top + line * pitch, area.right - (area.right - area.left) * dice.uniform(0, 0.3)
        row = np.roll(words, dice.randrange(words.shape[1]), axis=1)
        stamp(picture, Area(area.left, top, right, top + pitch * 0.7), ink, row)


def label(dice: Dice, ground: Colour | None = None, side: int = 128) -> Picture:
    """Return bands of headline, small print and pictograms, as on a package, poster or notice."""
    ground = ground or colour(dice, GOODS | {"white": 6})
    picture = blank(side, side, ground)
    edges = [0.04, *sorted(dice.uniform(0.15, 0.85) for _ in range(dice.randint(1, 3))), 0.96]
    for top, bottom in pairwise(edges):
        band = ground
        if dice.chance(0.3):
            band = colour(dice, {"vivid": 2, "red": 1, "yellow": 1, "blue": 1, "white": 2, "black": 1})
            stamp(picture, Area(0, top, 1, bottom), band)
        ink = PAPER if sum(band) < 1.5 else colour(dice, {"black": 4, "deep": 1, "red": 1})
        area = Area(0, top, 1, bottom).inset(0.07)
        if bottom - top < 0.18:
            stamp(picture, area, ink, gibberish(dice, dice.randint(3, 10)))
        elif dice.chance(0.6):
            small_print(picture, area, ink, round((bottom - top) * dice.uniform(10, 20)), dice)
        else:
            count = max(1, round(0.8 / (bottom - top)))
            for place in range(count):
                cell = Area(place / count, top, (place + 1) / count, bottom).inset(0.1)
                stamp(picture, cell, dice.pick(ink, colour(dice, "vivid")), pictogram(dice))
    return picture


def artwork(dice: Dice) -> Picture:
    """Return overlapping shapes of all sizes, which share the statistics of photographs."""
    palette = [colour(dice, GOODS) for _ in range(dice.randint(3, 7))]
    picture = blank(160, 160, palette[0])
    for step in range(dice.randint(15, 120)):
        reach = 70 / (1 + step) ** 0.5
        ink = [channel * dice.uniform(235, 255) for channel in dice.choice(palette)]
        x, y = dice.uniform(0, 160), dice.uniform(0, 160)
        corners = np.array([(x + dice.spread(reach), y + dice.spread(reach)) for _ in range(4)], np.int32)
        if dice.chance(0.5):
            cv2.fillPoly(picture, [corners], ink, cv2.LINE_AA)
        else:
            axes = (round(dice.uniform(0.3, 1) * reach), round(dice.uniform(0.1, 0.7) * reach))
            cv2.ellipse(picture, (round(x), round(y)), axes, dice.uniform(0, 180), 0, 360, ink, -1, cv2.LINE_AA)
    if dice.chance(0.3):
        stamp(picture, WHOLE.inset(0.15), colour(dice, GOODS), pictogram(dice))
    return np.asarray(cv2.GaussianBlur(picture, (0, 0), dice.uniform(0.3, 1.6)), np.uint8)


def display(dice: Dice, reading: str, *, dark: bool) -> Picture:
    """Return a dark screen with bright digits, or a grey or backlit one with dark digits."""
    if dark:
        ground, ink = colour(dice, "black"), dice.pick(PAPER, (0.4, 0.8, 1), (0.4, 1, 0.6), (0.22, 0.23, 0.23))
    else:
        ground, ink = dice.pick((0.55, 0.6, 0.52), (0.4, 0.44, 0.4), (0.45, 0.68, 0.9), (0.6, 0.8, 0.62)), INK
    picture = blank(96, 64, ground)
    left = dice.uniform(0.1, 0.35)
    stamp(picture, Area(left, 0.2, left + 0.5, 0.68), ink, lettering.text(reading, lettering.MONO))
    stamp(picture, Area(0.1, 0.78, dice.uniform(0.5, 0.9), 0.9), ink, gibberish(dice, 9))
    return picture


def outdoors(dice: Dice) -> NDArray[np.float32]:
    """Return a panorama of sky, trees and ground, in linear RGB."""
    elevation = np.linspace(1, -1, SIDE, dtype=np.float32)[:, None]
    skyline = noise(dice, 24, 1) * 0.07 + clouds(dice, 12) * 0.03 + dice.uniform(0, 0.25)
    shade = np.exp(clouds(dice, 12, 0.8) * 0.5)[..., None]
    land = shade * np.square(colour(dice, {"leaf": 3, "beige": 1, "grey": 1}), dtype=np.float32) * 0.8
    sky = np.array(dice.pick((0.55, 0.75, 1), (0.95, 0.97, 1)), np.float32)
    panorama = np.where((elevation > skyline)[..., None], sky, land) * dice.log_uniform(1.2, 6)
    return np.tile(panorama.astype(np.float32), (1, 2, 1))
