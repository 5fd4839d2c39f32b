"""The small things that collect on doors, furniture and walls. From across a room, each looks much like a plate.

Each is centred, in metres, with its back on z = 0.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from faceplate_renderer.dice import Dice
from faceplate_renderer.paint.colours import BLACK, GOODS, colour, hardware, plastic
from faceplate_renderer.paint.lettering import gibberish, pictogram
from faceplate_renderer.paint.prints import INK, PAPER, WHOLE, artwork, blank, label, stamp
from faceplate_renderer.scene import Part, Picture, Surface, moved, shift, turn
from faceplate_renderer.shapes import Span, blob, curve, decal, disc, frame, patch, slab, tube

FILM_M = 0.0004
Oddment = Callable[[Dice], list[Part]]


def _card(dice: Dice) -> Picture:
    ground = colour(dice, {"white": 5, "ivory": 3, "beige": 1, "pastel": 1, "grey": 1})
    picture = blank(48, 32, ground)
    if dice.chance(0.8):
        stamp(picture, WHOLE.inset(dice.uniform(0.1, 0.3)), INK, gibberish(dice, dice.randint(0, 7)))
    return picture


def _screws(dice: Dice, surface: Surface, x: float, y: float, z: float) -> list[Part]:
    head = disc(dice.pick(surface.shaded(0.4), BLACK, hardware(dice)), dice.uniform(0.004, 0.009), z + 0.001)
    patterns = [[(-1, 0), (1, 0)], [(0, -1), (0, 1)], [(-1, -1), (1, -1), (-1, 1), (1, 1)], []]
    return [head.at(across * x, up * y) for across, up in dice.choice(patterns)]


def lock(dice: Dice) -> list[Part]:
    """Return a lock's barrel, a keyhole or a spyhole, perhaps on a plate."""
    surface, size = hardware(dice), dice.log_uniform(0.016, 0.06)
    slot = patch(BLACK, size * dice.uniform(0.1, 0.3), size * 0.5, size).turned("z", dice.pick(0, 0, 90))
    parts = [disc(surface, size, 0.008, 0.003), disc(hardware(dice), size * 0.6, 0.009), slot.at(z=0.009 + FILM_M)]
    if dice.chance(0.5):
        width, height = size * dice.uniform(1.1, 1.8), size * dice.uniform(1.2, 3)
        plate = [slab(surface, width, height, 0.003, width * dice.pick(0.03, 0.2, 0.5))]
        parts += moved([*plate, *_screws(dice, surface, width * 0.35, height * 0.4, 0.003)], shift(y=-height / 8))
    return parts


def label_holder(dice: Dice) -> list[Part]:
    surface, width = hardware(dice), dice.uniform(0.04, 0.11)
    height, border = width * dice.uniform(0.35, 0.8), dice.uniform(0.002, 0.007)
    parts = frame(surface, (-width / 2, width / 2), (-height / 2, height / 2), border, (0, 0.003))
    if dice.chance(0.8):
        parts.append(decal(_card(dice), width, height, "matte").at(z=0.001))
    if dice.chance(0.4):
        parts.append(blob(surface, width * 0.7, height * 0.4, 0.04, 0.7).at(y=-height * 0.85))
    return parts


def leaf_hinge(dice: Dice) -> list[Part]:
    """Return a hinge, a hasp or a mending plate, bare or painted over."""
    surface = dice.pick(hardware(dice), hardware(dice), plastic(dice, {"white": 2, "ivory": 1, "brown": 1}))
    height = dice.log_uniform(0.035, 0.12)
    width = height * dice.log_uniform(0.3, 1.1)
    parts = [slab(surface, width, height, 0.002, width * dice.pick(0.02, 0.2))]
    parts += _screws(dice, surface, width * 0.3, height * 0.33, 0.002)
    if dice.chance(0.7):
        x = dice.pick(0, width / 2)
        parts.append(tube(surface, [(x, -height / 2, 0.004), (x, height / 2, 0.004)], dice.uniform(0.003, 0.007)))
    return moved(parts, turn("z", dice.pick(0, 0, 90)))


def stud(dice: Dice) -> list[Part]:
    """Return a knob, a bolt head, a pin or a round magnet."""
    surface = dice.pick(hardware(dice), plastic(dice), plastic(dice, {"white": 2, "ivory": 1, "timber": 2}))
    size = dice.log_uniform(0.012, 0.06)
    head = blob(surface, size, size * dice.uniform(0.3, 0.9), size, dice.uniform(0.5, 1)).turned("x", 90)
    rose = [disc(dice.pick(surface, hardware(dice)), size * dice.uniform(1.1, 1.7), 0.003)] if dice.chance(0.4) else []
    return [head.at(z=dice.pick(0, size / 3)), *rose]


def sticker(dice: Dice) -> list[Part]:
    """Return a note, a snapshot, a price tag or a badge."""
    width = dice.log_uniform(0.025, 0.13)
    height = width * dice.log_uniform(0.4, 1.7)
    prints: list[Callable[[Dice], Picture]] = [_card, _card, artwork, partial(label, side=48)]
    picture = dice.choice(prints)(dice)
    parts = [decal(picture, width, height, dice.pick("matte", "gloss")).at(z=2 * FILM_M)]
    if dice.chance(0.4):
        parts.append(patch(plastic(dice, GOODS | {"white": 9}), width * 1.2, height + width * 0.2).at(z=FILM_M))
    return moved(parts, turn("z", dice.pick(0, dice.spread(4), dice.spread(20))))


def trinket(dice: Dice) -> list[Part]:
    """Return a magnet, a charm or a carving: a few lumps and loops."""
    size, surfaces = dice.log_uniform(0.02, 0.08), [plastic(dice), dice.pick(plastic(dice), hardware(dice))]
    parts = []
    for _ in range(dice.randint(1, 5)):
        loop = curve(*((dice.spread(size), dice.spread(size), 0.004) for _ in range(4)), steps=8)
        lump = blob(dice.choice(surfaces), size * dice.uniform(0.3, 1), size * dice.uniform(0.3, 1), 0.016, 0.7)
        parts.append(
            dice.pick(tube(surfaces[0], loop, size / 9), lump.at(dice.spread(size / 3), -size * dice.random()))
        )
    return parts


def blemish(dice: Dice) -> list[Part]:
    """Return a knot, a chip, a hole, a patch of filler or a spot of sun."""
    width = dice.log_uniform(0.012, 0.07)
    height, tint = width * dice.log_uniform(0.6, 2.5), colour(dice, {"brown": 4, "black": 2, "beige": 2, "white": 2})
    surface, radius = Surface(tint, dice.pick("matte", "matte", "gloss", "glow")), dice.pick(0.001, width, width)
    parts = [patch(surface, width, height, radius).at(z=FILM_M)]
    if dice.chance(0.5):
        core = patch(surface.shaded(dice.uniform(0.3, 0.8)), width / 2, height / 2, width)
        parts.append(core.at(dice.spread(width / 6), dice.spread(height / 6), 2 * FILM_M))
    return moved(parts, turn("z", dice.pick(0, 90, dice.uniform(0, 180))))


def sunken_pull(dice: Dice) -> list[Part]:
    surface, width = dice.pick(hardware(dice), plastic(dice)), dice.uniform(0.025, 0.06)
    height, radius = width * dice.uniform(1, 3.5), width * dice.pick(0.05, 0.5)
    well = patch(surface.shaded(dice.uniform(0.15, 0.8)), width * 0.7, height - width * 0.3, radius)
    return moved(
        [slab(surface, width, height, 0.003, radius, 0.002), well.at(z=0.003 + FILM_M)], turn("z", dice.pick(0, 90))
    )


def emblem(dice: Dice) -> list[Part]:
    """Return a maker's badge or a room's number."""
    surface, width = dice.pick(hardware(dice), plastic(dice)), dice.log_uniform(0.03, 0.12)
    height, face = width * dice.log_uniform(0.3, 1.2), blank(48, 48, surface.colour)
    ink = PAPER if sum(surface.colour) < 1.5 else INK
    stamp(face, WHOLE.inset(0.05), ink, dice.pick(pictogram(dice), gibberish(dice, dice.randint(0, 4))))
    body = slab(surface, width, height, 0.003, height * dice.pick(0.05, 0.5))
    return [body, decal(face, width * 0.65, height * 0.65).at(z=0.003 + FILM_M)]


FITTED: tuple[Oddment, ...] = (lock, lock, label_holder, leaf_hinge, stud, sunken_pull, emblem)
"""Those that furniture is made with."""
_ANY: tuple[Oddment, ...] = (*FITTED, stud, sticker, sticker, sticker, trinket, trinket, blemish, blemish, blemish)


def any_oddment(dice: Dice) -> list[Part]:
    return dice.choice(_ANY)(dice)


def strew(dice: Dice, x: Span, y: Span, z: float, per_square_metre: float) -> list[Part]:
    """Return oddments of a few kinds, apart from each other on an upright surface."""
    columns, rows = (max(1, int((high - low) / 0.13)) for low, high in (x, y))
    count = int((x[1] - x[0]) * (y[1] - y[0]) * per_square_metre * dice.expovariate(1) + dice.random())
    kinds, parts = dice.choices(_ANY, k=3), []
    for cell in dice.sample(range(columns * rows), min(count, columns * rows, 24)):
        row, column = divmod(cell, columns)
        across = np.interp(column + dice.uniform(0.35, 0.65), (0, columns), x)
        up = np.interp(row + dice.uniform(0.35, 0.65), (0, rows), y)
        parts += moved(dice.choice(kinds)(dice), shift(float(across), float(up), z))
    return parts
