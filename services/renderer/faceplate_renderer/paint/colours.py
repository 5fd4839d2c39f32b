"""The colours that interiors come in, and plain surfaces made of them."""

import colorsys
from collections.abc import Mapping

from faceplate_renderer.dice import Dice
from faceplate_renderer.scene import Colour, Surface

BLACK = Surface((0.07, 0.07, 0.075), "gloss", 0.4)
DARK_GLASS = Surface((0.05, 0.05, 0.06), "gloss", 0.08)
WHITE = Surface((0.92, 0.92, 0.9), "gloss", 0.3)
PORCELAIN = Surface((0.94, 0.94, 0.93), "gloss", 0.1)
STEEL = Surface((0.8, 0.8, 0.8), "metal", 0.33)
CHROME = Surface((0.9, 0.9, 0.9), "metal", 0.15)
BRASS = Surface((0.88, 0.74, 0.45), "metal", 0.28)
BRONZE = Surface((0.36, 0.28, 0.22), "metal", 0.4)
LAMP = Surface((2.0, 1.9, 1.7), "glow")

_Range = tuple[float, float]
# Ranges of hue in degrees, saturation and value.
_FAMILIES: dict[str, tuple[_Range, _Range, _Range]] = {
    "white": ((25, 70), (0, 0.05), (0.86, 0.95)),
    "ivory": ((36, 52), (0.08, 0.26), (0.82, 0.94)),
    "beige": ((24, 44), (0.12, 0.42), (0.6, 0.88)),
    "grey": ((20, 240), (0, 0.07), (0.36, 0.8)),
    "black": ((0, 360), (0, 0.15), (0.08, 0.22)),
    "brown": ((12, 34), (0.35, 0.7), (0.22, 0.6)),
    "timber": ((20, 38), (0.3, 0.72), (0.52, 0.88)),
    "pastel": ((0, 360), (0.08, 0.32), (0.68, 0.92)),
    "deep": ((0, 360), (0.3, 0.75), (0.25, 0.7)),
    "vivid": ((0, 360), (0.6, 0.95), (0.55, 0.92)),
    "red": ((-8, 5), (0.8, 0.96), (0.52, 0.86)),
    "green": ((128, 165), (0.7, 1), (0.45, 0.85)),
    "leaf": ((75, 130), (0.45, 0.8), (0.25, 0.6)),
    "yellow": ((44, 56), (0.7, 0.95), (0.8, 0.95)),
    "blue": ((200, 228), (0.6, 0.95), (0.45, 0.85)),
}
WALLS = {"white": 4, "ivory": 2.5, "beige": 3.5, "grey": 2, "pastel": 2, "deep": 1, "black": 0.1}
GOODS = {"white": 3, "black": 2, "grey": 1, "beige": 1, "brown": 1, "pastel": 1, "deep": 1, "vivid": 2}


def colour(dice: Dice, family: str | Mapping[str, float]) -> Colour:
    """Return a colour of one family, or of one drawn by weight."""
    name = family if isinstance(family, str) else dice.weighted(family)
    hue, saturation, value = (dice.uniform(*span) for span in _FAMILIES[name])
    return colorsys.hsv_to_rgb(hue / 360 % 1, saturation, value)


def plastic(dice: Dice, family: str | Mapping[str, float] = GOODS) -> Surface:
    return Surface(colour(dice, family), "gloss", dice.uniform(0.18, 0.5))


def metal(dice: Dice) -> Surface:
    return dice.weighted({STEEL: 4, CHROME: 2, BRASS: 1.5, BRONZE: 1.5})


def hardware(dice: Dice) -> Surface:
    """Return what a handle, hinge or tap is made of."""
    return dice.weighted({metal(dice): 7, BLACK: 2, WHITE: 1})
