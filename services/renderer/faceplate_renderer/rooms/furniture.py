"""Loose furniture. Each piece is centred on x, stands on the floor and has its back on z = 0."""

from dataclasses import replace

import numpy as np

from faceplate_renderer.dice import Dice
from faceplate_renderer.paint.colours import BLACK, DARK_GLASS, STEEL, WHITE, plastic
from faceplate_renderer.paint.prints import artwork
from faceplate_renderer.rooms import clutter
from faceplate_renderer.rooms.decor import FRONTS, HANDLES, Decor
from faceplate_renderer.rooms.joinery import bar, cupboard
from faceplate_renderer.rooms.room import Piece
from faceplate_renderer.scene import Part, Surface, moved, scale, shift
from faceplate_renderer.shapes import blob, block, box, cylinder, decal, slab, tube


def _legs(surface: Surface, width: float, height: float, depth: float, thickness: float) -> list[Part]:
    leg = block(surface, thickness, height, thickness)
    return [leg.at(x, 0, z) for x in (0.04 - width / 2, width / 2 - 0.04) for z in (0.04, depth - 0.04)]


def _own_style(dice: Dice, decor: Decor) -> Decor:
    joinery = dice.pick(decor.wood, decor.wood, decor.joinery, plastic(dice))
    return replace(decor, joinery=joinery, handle=dice.pick(*HANDLES), front=dice.choice(FRONTS))


def _screen(dice: Dice, width: float) -> list[Part]:
    height = width * 0.58
    lit = decal(artwork(dice), width - 0.03, height - 0.03, "glow")
    face = lit if dice.chance(0.4) else slab(DARK_GLASS, width - 0.03, height - 0.03, 0.001)
    panel = moved([slab(BLACK, width, height, 0.03), face.at(z=0.031)], shift(y=0.1 + height / 2))
    return [*panel, block(BLACK, 0.06, 0.12, 0.02), block(BLACK, width * 0.4, 0.012, 0.16)]


def chest(dice: Dice, decor: Decor) -> Piece:
    """Return a bedside table, sideboard, chest of drawers or filing cabinet."""
    half, height, style = dice.uniform(0.2, 0.75), dice.uniform(0.5, 1.15), _own_style(dice, decor)
    piece = cupboard(dice, style, (-half, half), (0.08, height), 0.44, dice.pick(0, 1, 1) * round(height / 0.24))
    piece.add(box(style.joinery, (-half - 0.015, half + 0.015), (height, height + 0.025), (0, 0.46)))
    piece.add(*_legs(style.joinery, half * 2, 0.08, 0.42, 0.05))
    if half > 0.5 and dice.chance(0.4):
        piece.add(*moved(_screen(dice, half * 1.6), shift(0, height + 0.025, 0.2)))
    elif dice.chance(0.5):
        piece.add(*moved(clutter.table_lamp(dice), shift(dice.spread(half - 0.15), height + 0.025, 0.2)))
    clutter.scatter(piece, dice, (-half, half), height + 0.025, (0.15, 0.35))
    return piece


def wardrobe(dice: Dice, decor: Decor) -> Piece:
    half = dice.uniform(0.3, 0.7)
    return cupboard(dice, _own_style(dice, decor), (-half, half), (0.02, dice.uniform(1.7, 2.1)), 0.55)


def shelves(dice: Dice, decor: Decor) -> Piece:
    half, count, surface = dice.uniform(0.3, 0.55), dice.randint(3, 6), dice.pick(decor.wood, WHITE, STEEL)
    piece = Piece([box(surface, (x, x + 0.02), (0, count * 0.35 - 0.25), (0, 0.3)) for x in (-half - 0.02, half)])
    for level in np.arange(count) * 0.35 + 0.08:
        piece.add(box(surface, (-half, half), (level, level + 0.02), (0, 0.3)))
        clutter.scatter(piece, dice, (-half, half), level + 0.02, (0.14, 0.22), 4)
    return piece


def wall_shelf(dice: Dice, decor: Decor) -> Piece:
    half, level = dice.uniform(0.25, 0.6), dice.uniform(1, 1.7)
    piece = Piece([box(dice.pick(decor.wood, decor.trim), (-half, half), (level - 0.025, level), (0, 0.22))])
    piece.add(
        *(box(decor.hardware, (x - 0.01, x + 0.01), (level - 0.16, level), (0, 0.03)) for x in (-half / 2, half / 2))
    )
    clutter.scatter(piece, dice, (-half, half), level, (0.08, 0.15), 6)
    return piece


def sofa(dice: Dice, decor: Decor) -> Piece:
    seats, cloth = dice.randint(1, 3), dice.choice(decor.fabrics)
    half = seats * 0.31
    piece = Piece([blob(cloth, half * 2 + 0.2, 0.3, 0.85, 0.2).at(0, 0.04, 0.48)])
    piece.add(*(blob(cloth, 0.22, 0.58, 0.88).at(x, 0.04, 0.49) for x in (-half - 0.1, half + 0.1)))
    for x in np.arange(seats) * 0.62 + 0.31 - half:
        piece.add(blob(cloth, 0.63, 0.17, 0.66).at(x, 0.3, 0.6), blob(cloth, 0.64, 0.6, 0.27, 0.45).at(x, 0.3, 0.2))
        cushion = blob(dice.choice(decor.fabrics), 0.4, 0.38, 0.13, 0.55).turned("x", -20)
        piece.add(cushion.turned("z", dice.spread(15)).at(x, 0.45, 0.46))
    return piece


def bed(dice: Dice, decor: Decor) -> Piece:
    width, cover = dice.uniform(0.95, 1.7), dice.choice(decor.fabrics)
    head = dice.uniform(0.8, 1.25)
    piece = Piece([slab(dice.pick(decor.wood, cover), width + 0.08, head, 0.06, 0.05, 0.01).at(y=head / 2)])
    piece.add(box(decor.wood, (-width / 2, width / 2), (0.05, 0.3), (0, 1.95)))
    piece.add(blob(cover, width + 0.1, 0.4, 2, 0.2).at(0, 0.2, 1.03))
    for x in np.linspace(-width / 4, width / 4, round(width / 0.6)):
        pillow = blob(dice.pick(WHITE, *decor.fabrics), 0.58, 0.4, 0.17, 0.55)
        piece.add(pillow.turned("x", -dice.uniform(25, 70)).at(x, 0.6, 0.42))
    return piece


def table(dice: Dice, decor: Decor) -> Piece:
    width, depth, height = dice.uniform(0.7, 1.5), dice.uniform(0.55, 0.8), dice.pick(0.44, 0.74, 0.74)
    top = dice.pick(decor.wood, decor.joinery)
    piece = Piece([box(top, (-width / 2, width / 2), (height - 0.035, height), (0, depth))])
    piece.add(*_legs(dice.pick(top, STEEL, BLACK), width, height - 0.03, depth, dice.uniform(0.025, 0.06)))
    clutter.scatter(piece, dice, (-width / 2, width / 2), height, (0.15, depth - 0.1))
    return piece


def desk(dice: Dice, decor: Decor) -> Piece:
    piece = cupboard(dice, _own_style(dice, decor), (0.25, 0.68), (0.03, 0.7), 0.6, 3)
    piece.add(box(decor.joinery, (-0.7, 0.7), (0.71, 0.74), (0, 0.68)), *_legs(STEEL, 1.4, 0.71, 0.68, 0.035))
    piece.add(*moved(_screen(dice, 0.52), shift(dice.spread(0.3), 0.74, 0.22)))
    key = block(dice.pick(BLACK, WHITE), 0.016, 0.012, 0.016)
    piece.add(*(key.at(column * 0.02 - 0.2, 0.74, 0.45 + row * 0.02) for column, row in np.ndindex(15, 4)))
    clutter.scatter(piece, dice, (-0.7, 0.7), 0.74, (0.15, 0.4), 2)
    return piece


def chair(dice: Dice, decor: Decor) -> Piece:
    surface, seat = dice.pick(decor.wood, BLACK, STEEL, WHITE), dice.pick(0.45, 0.45, 0.68)
    piece = Piece(_legs(surface, 0.44, seat, 0.44, dice.uniform(0.018, 0.04)))
    piece.add(blob(dice.pick(surface, *decor.fabrics), 0.44, 0.06, 0.44).at(0, seat - 0.02, 0.22))
    posts = np.linspace(-0.18, 0.18, dice.pick(2, 2, 5))
    piece.add(*(tube(surface, [(x, seat, 0.05), (x, seat + 0.4, 0.01)], 0.012) for x in posts))
    back = dice.uniform(0.06, 0.25)
    piece.add(slab(surface, 0.43, back, 0.025, 0.025).at(0, seat + 0.44 - back / 2))
    return piece


def floor_item(dice: Dice, _decor: Decor) -> Piece:
    """Return a bin, a pot plant, a box, a drum or a broom."""
    broom = [tube(plastic(dice), [(0, 0.05, 0), (dice.spread(0.15), 1.3, -0.22)], 0.012)]
    choices = (
        lambda: clutter.vessel(dice, 2.2),
        lambda: clutter.plant(dice, 2.4),
        lambda: moved(clutter.carton(dice), scale(2.4)),
        lambda: [cylinder(plastic(dice, {"red": 1, "grey": 2, "blue": 1}), 0.15, dice.uniform(0.3, 0.65))],
        lambda: [*broom, block(plastic(dice), 0.28, 0.08, 0.06)],
    )
    return Piece(moved(dice.choice(choices)(), shift(z=0.26)))


def towel(dice: Dice, decor: Decor) -> Piece:
    level, drop = dice.uniform(1.1, 1.45), dice.uniform(0.3, 0.6)
    piece = Piece(
        [blob(dice.choice(decor.fabrics), dice.uniform(0.2, 0.42), drop, 0.05, 0.2).at(0, level - drop, 0.05)]
    )
    piece.add(*moved(bar(decor.hardware, 0.55, 0.009), shift(y=level - 0.02)))
    return piece


def pipes(dice: Dice, decor: Decor) -> Piece:
    surface, radius = dice.pick(STEEL, decor.trim, plastic(dice, {"red": 1, "grey": 2})), dice.uniform(0.01, 0.04)
    piece = Piece()
    for x in np.arange(dice.randint(1, 3)) * radius * 3:
        piece.add(cylinder(surface, radius, 2.34).at(x, 0, radius + 0.01))
        piece.add(*(cylinder(STEEL, radius * 1.25, 0.03).at(x, y, radius + 0.01) for y in (0.5, 1.3, 2.1)))
    return piece
