"""Small things that stand on worktops, shelves and floors. Each stands on the origin."""

from collections.abc import Callable

import numpy as np

from faceplate_renderer.dice import Dice
from faceplate_renderer.paint.colours import (
    BLACK,
    CHROME,
    DARK_GLASS,
    GOODS,
    LAMP,
    STEEL,
    WHITE,
    colour,
    hardware,
    plastic,
)
from faceplate_renderer.paint.prints import artwork, label
from faceplate_renderer.rooms.room import Piece
from faceplate_renderer.scene import Part, Surface, moved, shift, turn
from faceplate_renderer.shapes import Span, blob, block, curve, cylinder, decal, disc, lathe, patch, sheet, tube, wrap


def bottle(dice: Dice) -> list[Part]:
    radius, height = dice.uniform(0.022, 0.048), dice.uniform(0.08, 0.22)
    neck, top = radius * dice.uniform(0.3, 0.9), height * dice.uniform(1.12, 1.45)
    profile = [(0, 0), (radius, 0), (radius, height), (neck, height * 1.1), (neck, top)]
    parts = [lathe(plastic(dice), profile), cylinder(plastic(dice), neck * 1.15, 0.02).at(y=top)]
    if dice.chance(0.65):
        parts.append(wrap(label(dice, side=48), radius + 0.001, (height * 0.2, height * 0.85), 150))
    return parts


def carton(dice: Dice) -> list[Part]:
    width, height, depth = dice.uniform(0.06, 0.22), dice.uniform(0.08, 0.28), dice.uniform(0.04, 0.12)
    surface = plastic(dice)
    face = decal(label(dice, surface.colour, 64), width, height).at(0, height / 2, depth / 2 + 0.001)
    return [block(surface, width, height, depth), face]


def vessel(dice: Dice, size: float = 1) -> list[Part]:
    """Return a vase, bowl, pot or bin."""
    radius, height = dice.uniform(0.04, 0.12) * size, dice.uniform(0.06, 0.28) * size
    side = curve(*((radius * dice.uniform(0.4, 1.3), height * step / 3) for step in range(4)), steps=8)
    return [lathe(dice.pick(plastic(dice), plastic(dice), STEEL), [(0, 0), *side, side[-1] * 0.92, (0, height / 3)])]


def mug(dice: Dice) -> list[Part]:
    """Return a mug or, scaled up, a kettle."""
    surface, size = dice.pick(WHITE, plastic(dice), STEEL), dice.pick(1, 1, 2)
    profile = np.array([(0, 0), (0.04, 0), (0.038, 0.095), (0.034, 0.095), (0, 0.06)]) * size
    grip = curve((0.038, 0.08, 0), (0.085, 0.09, 0), (0.08, 0.02, 0), (0.038, 0.02, 0)) * size
    return [lathe(surface, profile), tube(surface if size == 1 else BLACK, grip, 0.005 * size)]


def plant(dice: Dice, size: float = 1) -> list[Part]:
    parts = [lathe(plastic(dice), np.array([(0, 0), (0.045, 0), (0.065, 0.11), (0, 0.1)]) * size)]
    green, broad = Surface(colour(dice, "leaf"), "gloss"), dice.uniform(0.006, 0.03)
    spine = curve((0, 0.1, 0), (0, 0.28, 0.03), (0, 0.3, 0.16), steps=6)
    girth = np.outer([0.1, 0.2, 0.7, 1, 0.8, 0.05], (broad, 0, 0))
    leaf = sheet(green, np.stack([spine - girth, spine + girth]) * size)
    for _ in range(dice.randint(8, 24)):
        parts.append(leaf.moved(turn("y", dice.uniform(0, 360)) @ np.diag([1, dice.uniform(0.5, 1.3), 1, 1])))
    if dice.chance(0.4):
        bloom = blob(plastic(dice, {"vivid": 2, "white": 1}), 0.04, 0.035, 0.04, 1)
        parts += [bloom.at(dice.spread(0.1), dice.uniform(0.22, 0.36) * size, dice.spread(0.1)) for _ in range(7)]
    return parts


def books(dice: Dice) -> list[Part]:
    parts, x = [], -0.1
    for _ in range(dice.randint(3, 9)):
        thickness, height = dice.uniform(0.015, 0.05), dice.uniform(0.16, 0.26)
        title = patch(plastic(dice), thickness * 0.6, height * dice.uniform(0.1, 0.5)).at(0, height * 0.6, 0.081)
        parts += moved([block(plastic(dice), thickness, height, 0.16), title], shift(x + thickness / 2))
        x += thickness + 0.001
    return parts


def gadget(dice: Dice) -> list[Part]:
    """Return a toaster, radio or loudspeaker: a rounded box with knobs and slots."""
    width, height, depth = dice.uniform(0.1, 0.28), dice.uniform(0.12, 0.3), dice.uniform(0.1, 0.2)
    body, detail = dice.pick(WHITE, BLACK, STEEL, plastic(dice)), dice.pick(BLACK, CHROME, DARK_GLASS)
    parts = [blob(body, width, height, depth, dice.uniform(0.12, 0.35))]
    for _ in range(dice.randint(1, 4)):
        mark = dice.pick(disc(detail, dice.uniform(0.015, 0.06), 0.01), patch(detail, width * 0.6, 0.02).at(z=0.002))
        parts.append(mark.at(dice.spread(width * 0.15), height * dice.uniform(0.2, 0.8), depth / 2 - 0.001))
    return parts


def utensils(dice: Dice) -> list[Part]:
    parts = [cylinder(dice.pick(STEEL, plastic(dice)), 0.055, 0.14)]
    for _ in range(dice.randint(3, 7)):
        surface, tip = dice.pick(BLACK, STEEL, plastic(dice)), (dice.spread(0.08), dice.uniform(0.2, 0.3), 0)
        parts += [tube(surface, [(0, 0, 0), tip], 0.005), blob(surface, 0.045, 0.07, 0.008, 0.7).at(*tip)]
    return parts


def fruit(dice: Dice) -> list[Part]:
    piece = blob(plastic(dice, {"red": 1, "yellow": 1, "leaf": 1}), 0.07, 0.07, 0.07, 1)
    heap = [piece.at(dice.spread(0.06), dice.uniform(0.02, 0.07), dice.spread(0.06)) for _ in range(5)]
    return [lathe(plastic(dice), [(0, 0), (0.06, 0), (0.11, 0.03), (0.13, 0.07)]), *heap]


def photo(dice: Dice) -> list[Part]:
    width, height = dice.uniform(0.08, 0.2), dice.uniform(0.1, 0.22)
    picture = decal(artwork(dice), width * 0.75, height * 0.75).at(0, height / 2, 0.007)
    return moved([block(dice.pick(WHITE, BLACK, plastic(dice)), width, height, 0.012), picture], turn("x", -12))


def leaflet(dice: Dice) -> list[Part]:
    """Return a card or leaflet that leans back or lies flat."""
    width, height = dice.uniform(0.06, 0.2), dice.uniform(0.06, 0.24)
    paper = decal(label(dice, side=64), width, height).at(0, height / 2, 0.002)
    return moved([block(WHITE, width, height, 0.002), paper], turn("x", -dice.pick(8, 20, 88)))


def toy(dice: Dice) -> list[Part]:
    """Return a figurine, a bag or a soft toy: lumps on top of each other, often red."""
    surfaces, parts, y = [plastic(dice, GOODS | {"red": 6}), plastic(dice)], [], 0.0
    for _ in range(dice.randint(1, 4)):
        width, height = dice.log_uniform(0.03, 0.16), dice.log_uniform(0.03, 0.18)
        lump = blob(dice.pick(surfaces[0], *surfaces), width, height, width, dice.uniform(0.4, 1))
        spot = disc(dice.pick(BLACK, WHITE), width / 6, width / 2).at(y=y + height / 2)
        parts += [lump.at(dice.spread(0.02), y), *(spot.at(x * width / 6) for x in dice.pick((), (-1, 1)))]
        y += height * 0.8
    return parts


def table_lamp(dice: Dice) -> list[Part]:
    shade = dice.pick(LAMP.shaded(0.6), Surface(colour(dice, "ivory")))
    stem = cylinder(hardware(dice), 0.01, 0.34)
    return [*vessel(dice, 0.8), stem, lathe(shade, [(0.15, 0.3), (dice.uniform(0.07, 0.15), 0.5)])]


_KINDS: dict[Callable[[Dice], list[Part]], float] = {
    bottle: 5,
    carton: 2,
    vessel: 3,
    mug: 2,
    plant: 1.3,
    books: 1,
    gadget: 2,
    utensils: 1,
    fruit: 0.6,
    photo: 1,
    leaflet: 2,
    toy: 2,
}


def scatter(piece: Piece, dice: Dice, x: Span, y: float, z: Span, per_metre: float = 3) -> None:
    """Stand things about on a level surface."""
    for _ in range(int((x[1] - x[0]) * per_metre * dice.uniform(0.2, 1.5) + dice.random())):
        place = shift(dice.uniform(x[0] + 0.06, x[1] - 0.06), y, dice.uniform(*z)) @ turn("y", dice.spread(35))
        piece.add(*moved(dice.weighted(_KINDS)(dice), place))
