"""Exit signs: the running man with arrows and words in several scripts, and the lettered kind."""

from collections.abc import Callable
from functools import cache, partial

import cv2
import numpy as np

from faceplate_renderer.catalogue.plates import FILM
from faceplate_renderer.catalogue.style import Model, Style, Zone
from faceplate_renderer.dice import Dice
from faceplate_renderer.paint.colours import LAMP, STEEL, colour
from faceplate_renderer.paint.lettering import CJK, LATIN, Mask, text
from faceplate_renderer.paint.prints import PAPER, Area, blank, stamp
from faceplate_renderer.scene import Colour, Picture, Surface, moved, shift
from faceplate_renderer.shapes import box, decal, disc, slab, tube

_WORDS = {
    **dict.fromkeys(("EXIT", "Exit", "Fire exit", "SALIDA", "SORTIE", "USCITA", "ВЫХОД", "NOTAUSGANG"), LATIN),
    **dict.fromkeys(("安全出口", "緊急出口", "非常口", "비상구", "出口", "避難方向"), CJK),
}
_LIMBS = (
    ((52, 33), (62, 58)),
    ((50, 34), (37, 47), (22, 45)),
    ((54, 32), (72, 33), (81, 46)),
    ((60, 58), (44, 72), (36, 93)),
    ((62, 58), (68, 77), (90, 79)),
)


@cache
def _runner() -> Mask:
    mask = np.zeros((100, 100), np.uint8)
    cv2.circle(mask, (42, 17), 9, [255], -1, cv2.LINE_AA)
    cv2.polylines(mask, [np.array(limb) for limb in _LIMBS], False, [255], 9, cv2.LINE_AA)
    cv2.line(mask, *_LIMBS[0], [255], 15, cv2.LINE_AA)
    return mask


def _arrow(dice: Dice) -> Mask:
    mask = np.zeros((100, 100), np.uint8)
    head = np.array([(50, 14), (12, 50), (50, 86)])
    if dice.chance(0.4):
        cv2.fillPoly(mask, [head], [255], cv2.LINE_AA)
    else:
        cv2.polylines(mask, [head], False, [255], 15, cv2.LINE_AA)
    cv2.rectangle(mask, (22, 41), (96, 59), [255], -1)
    return mask


def _print_runner(picture: Picture, area: Area, dice: Dice, green: Colour, ground: Colour) -> None:
    """Print the man, most often in a bright doorway."""
    if dice.chance(0.2):
        stamp(picture, area, PAPER if ground == green else green, _runner())
        return
    stamp(picture, area, green)
    margin = (area.right - area.left) * 0.17
    stamp(picture, Area(area.left + margin, area.top + 0.05, area.right - margin, area.bottom - 0.02), PAPER)
    stamp(picture, area.inset(0.06), green, _runner())


def _running_man(dice: Dice) -> Picture:
    green = colour(dice, "green")
    ground, ink = dice.weighted({(green, PAPER): 5, (PAPER, green): 4, ((0.06, 0.1, 0.08), green): 1})
    layout = dice.pick("am", "amw", "wma", "ama", "mw", "wmw", "ma", "amw", "m")
    widths = [1.4 if cell == "w" else 1.0 for cell in layout]
    picture = blank(round(96 * (sum(widths) + 0.2)), 112, ground)
    edges = (np.cumsum([0, *widths]) + 0.1) / (sum(widths) + 0.2)
    arrow, words = _arrow(dice), dice.choice(list(_WORDS))
    for place, cell in enumerate(layout):
        area = Area(edges[place], 0.08, edges[place + 1], 0.92)
        inner = area.inset(0.07)
        if cell == "m":
            _print_runner(picture, area, dice, green, ground)
        elif cell == "a":
            captioned = dice.chance(0.3)
            pointing = np.rot90(arrow, dice.pick(1, 3) if dice.chance(0.15) else 2 * bool(place))
            stamp(picture, inner._replace(bottom=0.64) if captioned else inner, ink, pointing.copy())
            if captioned:
                stamp(picture, inner._replace(top=0.68), ink, text(words, _WORDS[words]))
        elif dice.chance(0.5):
            stamp(picture, inner._replace(top=0.3, bottom=0.7), ink, text(words, _WORDS[words], 2))
        else:
            stamp(picture, inner._replace(top=0.2, bottom=0.53), ink, text(words, _WORDS[words]))
            stamp(picture, inner._replace(top=0.6, bottom=0.82), ink, text("EXIT", boldness=2))
    return picture


def _lettered(dice: Dice) -> Picture:
    tint = colour(dice, {"red": 2, "green": 1})
    ground, ink = dice.weighted({(PAPER, tint): 6, (tint, PAPER): 2, ((0.1, 0.1, 0.1), tint): 1.5})
    picture = blank(192, dice.randint(96, 124), ground)
    words = dice.weighted({"EXIT": 8, "SORTIE": 1, "SALIDA": 1})
    stamp(picture, Area(0.13, 0.16, 0.87, 0.84), ink, text(words, boldness=dice.randint(1, 3)))
    if dice.chance(0.5):
        stamp(picture, Area(0.03, 0.4, 0.1, 0.6), ink, text("<", boldness=4))
        stamp(picture, Area(0.9, 0.4, 0.97, 0.6), ink, text(">", boldness=4))
    return picture


def _lightbox(face: Callable[[Dice], Picture], depth: float, dice: Dice, surface: Surface) -> Model:
    picture = face(dice)
    height = dice.uniform(110, 200)
    width, depth = height * picture.shape[1] / picture.shape[0], depth * dice.uniform(0.5, 1.4)
    border = dice.uniform(2, 13) if depth > 8 else 0.5
    parts = [
        slab(surface, width + 2 * border, height + 2 * border, depth, dice.pick(1, 6), min(border, 3)),
        decal(picture, width, height, "glow" if depth > 8 and dice.chance(0.6) else "gloss").at(z=depth + FILM),
    ]
    if depth > 8 and dice.chance(0.35):
        rail = (height / 2, height / 2 + dice.uniform(22, 45))
        parts.append(box(surface, (-width / 2 - border, width / 2 + border), rail, (0, depth + 8)))
    elif face is _lettered and dice.chance(0.25):
        for x in (-width * 0.4, width * 0.4):
            parts += [disc(s, d, z).at(x, height / 2 + 50) for s, d, z in ((surface, 85, 60), (LAMP, 70, 61))]
    return Model(parts)


def _hanging(dice: Dice, surface: Surface) -> Model:
    sign = _lightbox(dice.pick(_running_man, _running_man, _lettered), 35, dice, surface)
    out = dice.uniform(150, 900)
    rods = [tube(STEEL, [(x, 50, out + 8), (x, 1200, out + 8)], 4) for x in (-50, 50)]
    return Model(moved(sign.parts, shift(z=out)), rods)


_ZONES: dict[Zone, float] = {"high": 5, "low": 3, "eye": 2}
_COLOURS = {"white": 5.0, "metal": 2, "grey": 2, "black": 1, "ivory": 1}
STYLES = [
    Style("exit_sign", "running_man", partial(_lightbox, _running_man, 42), _ZONES, 5, _COLOURS),
    Style("exit_sign", "photoluminescent", partial(_lightbox, _running_man, 3), _ZONES, 1.5, _COLOURS),
    Style("exit_sign", "lettered", partial(_lightbox, _lettered, 50), {"high": 1}, 2, _COLOURS),
    Style("exit_sign", "hanging", _hanging, {"high": 1}, 1.5, _COLOURS),
]
