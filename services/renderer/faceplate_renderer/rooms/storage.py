"""Furniture whose rows of little doors, slats, rails and papers pass for rows of plates, or for radiators."""

import numpy as np

from faceplate_renderer.dice import Dice
from faceplate_renderer.paint import patterns
from faceplate_renderer.paint.colours import STEEL, plastic
from faceplate_renderer.paint.prints import artwork, label
from faceplate_renderer.rooms import clutter, oddments
from faceplate_renderer.rooms.decor import FRONTS, Decor
from faceplate_renderer.rooms.joinery import SHADOW, panel
from faceplate_renderer.rooms.room import Piece
from faceplate_renderer.scene import Surface, moved, shift
from faceplate_renderer.shapes import box, decal, frame, patch, tube


def _finish(dice: Dice, decor: Decor) -> Surface:
    paint = plastic(dice, {"white": 3, "ivory": 2, "grey": 3, "deep": 2, "pastel": 1, "red": 0.6, "black": 0.6})
    return dice.pick(decor.wood, patterns.wood(dice), patterns.wood(dice).shaded(0.6), paint, paint)


def lockers(dice: Dice, decor: Decor) -> Piece:
    """Return lockers, letter boxes, a card index or a plan chest."""
    surface, depth = _finish(dice, decor), dice.uniform(0.25, 0.5)
    wide, tall = dice.log_uniform(0.16, 0.5), dice.log_uniform(0.13, 0.6)
    columns, rows = max(1, round(dice.uniform(0.5, 1.4) / wide)), max(1, round(dice.uniform(0.8, 1.9) / tall))
    half, top = columns * wide / 2, 0.06 + rows * tall
    piece = Piece([box(surface, (-half - 0.01, half + 0.01), (0, top + 0.01), (0, depth - 0.02))])
    piece.add(patch(SHADOW, 2 * half, rows * tall).at(0, 0.06 + rows * tall / 2, depth - 0.019))
    front = panel(surface, dice.pick("flat", *FRONTS), wide - 0.005, tall - 0.005)
    fittings = [
        moved(dice.choice(oddments.FITTED)(dice), shift(dice.pick(0, dice.spread(wide * 0.3)), y * tall))
        for y in dice.pick((0,), (0.2, -0.2), (0.2, -0.2))
    ]
    for column, row in np.ndindex(columns, rows):
        place = shift((column + 0.5) * wide - half, 0.06 + (row + 0.5) * tall, depth)
        piece.add(front.moved(place @ shift(z=-0.02)))
        for parts in fittings:
            piece.fit("handle", "locker_fitting", parts, place)
    piece.add(*oddments.strew(dice, (-half, half), (0.1, top), depth, 1.5))
    clutter.scatter(piece, dice, (-half, half), top + 0.01, (0.1, depth - 0.08), 5)
    return piece


def noticeboard(dice: Dice, decor: Decor) -> Piece:
    half, low = dice.uniform(0.25, 0.6), dice.uniform(0.9, 1.3)
    x, y = (-half, half), (low, low + dice.uniform(0.4, 0.9))
    board = dice.pick(patterns.carpet(dice), plastic(dice, "white"), decor.wall)
    piece = Piece([box(board, x, y, (0, 0.008)), *frame(dice.pick(decor.wood, STEEL), x, y, 0.02, (0, 0.016))])
    for layer in range(dice.randint(3, 12)):
        side, picture = dice.log_uniform(0.06, 0.2), label(dice, side=64) if dice.chance(0.7) else artwork(dice)
        paper = decal(picture, side, side * dice.uniform(0.6, 1.5), "matte").turned("z", dice.gauss(0, 4))
        piece.add(paper.at(dice.spread(half - 0.1), dice.uniform(y[0] + 0.1, y[1] - 0.1), 0.0085 + layer * 0.0002))
    piece.add(*oddments.strew(dice, x, y, 0.011, 12))
    return piece


def slats(dice: Dice, decor: Decor) -> Piece:
    """Return a louvred door, a crate, a cot's side or a flight of steps."""
    surface, half, height = _finish(dice, decor), dice.uniform(0.15, 0.55), dice.log_uniform(0.25, 1.9)
    depth, pitch = dice.pick(0.05, 0.3), dice.log_uniform(0.025, 0.18)
    piece = Piece(frame(surface, (-half, half), (0, height), 0.035, (0, depth)))
    if dice.chance(0.5):
        bar = box(surface, (0, pitch * dice.uniform(0.3, 0.8)), (0, height), (depth - 0.03, depth - 0.01))
        piece.add(*(bar.at(x) for x in np.arange(-half, half - pitch / 2, pitch)))
    else:
        run = dice.pick(0, 0, 0.5) * pitch
        bar = box(surface, (-half, half), (0, pitch * 0.8), (depth - 0.02 - run, depth - 0.01)).turned("x", -2)
        piece.add(*(bar.at(0, y, (height - y) * run / pitch) for y in np.arange(0, height - pitch / 2, pitch)))
    return piece


def banister(dice: Dice, decor: Decor) -> Piece:
    """Return a flight of stairs with its balusters, or a landing's railing."""
    treads, rails = _finish(dice, decor), dice.pick(_finish(dice, decor), decor.trim, decor.hardware)
    length, depth, slope = dice.uniform(1, 2.2), dice.uniform(0.15, 0.8), dice.pick(0, 0.65, 0.75)
    places = np.arange(0, length, dice.uniform(0.07, 0.14))
    baluster = tube(rails, [(0, 0, depth), (0, 0.9, depth)], dice.uniform(0.007, 0.02))
    piece = Piece([baluster.at(x, x * slope) for x in places])
    for height, radius in ((0.9, 0.028), (0.08, dice.pick(0.02, 0.08))):
        piece.add(tube(rails, [(x, height + x * slope, depth) for x in (0, places[-1])], radius))
    riser = dice.pick(0.04, 0.2)
    for x in np.arange(0, length - 0.2, 0.25) if slope else ():
        piece.add(box(treads, (x, x + 0.27), ((x + 0.25) * slope - riser, (x + 0.25) * slope), (0, depth)))
    return piece
