"""Doors and drawers, with the handles and hinges that are most often mistaken for sockets."""

import numpy as np

from faceplate_renderer.dice import Dice
from faceplate_renderer.paint.prints import PAPER
from faceplate_renderer.rooms.decor import Decor
from faceplate_renderer.rooms.oddments import strew
from faceplate_renderer.rooms.room import Piece
from faceplate_renderer.scene import Part, Surface, moved, shift, turn
from faceplate_renderer.shapes import Span, blob, box, curve, disc, frame, lathe, loft, patch, rectangle, slab, tube

SHADOW = Surface((0.1, 0.09, 0.08))
_SCROLLS = ((0.04, 0, 0.004), (0.028, 0.45, -0.004), (0.018, 0.8, 0.006), (0.014, 0, 0.028))


def knob(surface: Surface, radius: float) -> Part:
    profile = np.array([(0.6, 0), (0.35, 0.3), (0.4, 0.8), (1, 1.2), (0.85, 1.6), (0, 1.8)]) * radius
    return lathe(surface, profile, 12).turned("x", 90)


def bar(surface: Surface, length: float, radius: float = 0.005) -> list[Part]:
    out = radius * 3 + 0.015
    posts = [disc(surface, radius * 1.7, out).at(x) for x in (-length * 0.4, length * 0.4)]
    return [tube(surface, [(-length / 2, 0, out), (length / 2, 0, out)], radius), *posts]


def handle(style: str, surface: Surface, length: float) -> list[Part]:
    half = length / 2
    match style:
        case "knob":
            return [knob(surface, 0.01 + length / 20)]
        case "bar":
            return bar(surface, length * 1.3)
        case "bow":
            return [tube(surface, curve((-half, 0, 0), (-half, 0, 0.04), (half, 0, 0.04), (half, 0, 0)), 0.005)]
        case "cup":
            return [blob(surface, length * 0.8, 0.035, 0.045, 0.8), patch(SHADOW, length * 0.6, 0.008).at(z=0.001)]
        case "backplate":
            bail = curve((-half * 0.6, 0, 0.01), (-half, -0.05, 0.02), (half, -0.05, 0.02), (half * 0.6, 0, 0.01))
            return [slab(surface, length, 0.04, 0.003, 0.012), tube(surface, bail, 0.003)]
        case "ornate":
            rose = [disc(surface, size, size / 10).at(x * half, y) for size, out, y in _SCROLLS for x in (-out, out)]
            return [*rose, tube(surface, curve((-half / 2, 0, 0.01), (0, -0.06, 0.02), (half / 2, 0, 0.01)), 0.003)]
        case "escutcheon":
            keyhole = [patch(SHADOW, 0.008, 0.008, 1), patch(SHADOW, 0.004, 0.012).at(y=-0.007)]
            plate = slab(surface, length * 0.35, length * 0.8, 0.003, 0.008)
            return [plate, knob(surface, 0.011).at(y=half * 0.35), *moved(keyhole, shift(0, -half * 0.3, 0.0035))]
        case "label_holder":
            card = patch(Surface(PAPER), 0.06, 0.028).at(0, 0.035, 0.0035)
            return [slab(surface, 0.075, 0.042, 0.003).at(y=0.035), card, *bar(surface, length)]
        case _:
            return [slab(surface, length, 0.042, 0.002, 0.006), patch(SHADOW, length - 0.016, 0.024).at(z=0.0025)]


def hinge(surface: Surface, height: float) -> list[Part]:
    pin = tube(surface, [(0, -height / 2, 0.003), (0, height / 2, 0.003)], height / 14)
    return [slab(surface, height * 0.4, height * 0.9, 0.002), pin]


def panel(surface: Surface, style: str, width: float, height: float) -> Part:
    """Return a centred door or drawer front, 2 cm thick."""
    steps: list[tuple[float, float]] = [(0, 0), (0, 0.017), (0.003, 0.02)]
    stile = min(0.06, height / 4.5, width / 4.5)
    if style != "flat":
        steps += [(stile, 0.02), (stile + 0.003, 0.011)]
    if style == "raised" and min(width, height) > 0.24:
        steps += [(stile + 0.012, 0.011), (stile + 0.026, 0.02)]
    return loft(surface, *(rectangle(width - 2 * inset, height - 2 * inset, z) for inset, z in steps))


def cupboard(dice: Dice, decor: Decor, x: Span, y: Span, depth: float, drawers: int = 0) -> Piece:
    """Return a carcass with a stack of drawers, or with doors."""
    piece, width, height = Piece(), x[1] - x[0], y[1] - y[0]
    piece.add(box(decor.joinery, x, y, (0, depth - 0.02)))
    reveal = 0.03 if decor.hinged else 0.005
    if not decor.hinged:
        piece.add(patch(SHADOW, width - 0.002, height - 0.006).at(sum(x) / 2, sum(y) / 2, depth - 0.019))
    columns, rows = (max(1, round(width / 0.75)), drawers) if drawers else (max(1, round(width / 0.45)), 1)
    wide, tall = width / columns, height / rows
    front = panel(decor.joinery, decor.front, wide - reveal, tall - reveal)
    pull = handle(decor.handle, decor.hardware, dice.uniform(0.09, 0.13))
    upright = turn("z", 0 if decor.handle in ("escutcheon", "label_holder") else 90)
    for column, row in np.ndindex(columns, rows):
        across, up = x[0] + (column + 0.5) * wide, y[0] + (row + 0.5) * tall
        piece.add(front.at(across, up, depth - 0.02))
        if drawers:
            piece.fit("handle", decor.handle, pull, shift(across, up, depth))
            continue
        side, grip = 1 - column % 2 * 2, min(max(1.1, y[0] + 0.11), y[1] - 0.11)
        piece.fit("handle", decor.handle, pull, shift(across + side * (wide / 2 - 0.045), grip, depth) @ upright)
        for level in (y[0] + 0.1, y[1] - 0.1) if decor.hinged else ():
            place = shift(across - side * (wide - reveal) / 2, level, depth - 0.002)
            piece.fit("hinge", "surface_hinge", hinge(decor.hardware, 0.055), place)
    piece.add(*strew(dice, x, y, depth, 2))
    return piece


def door(dice: Dice, decor: Decor) -> Piece:
    piece, half, height = Piece(), dice.uniform(0.36, 0.46), 2.03
    leaf = dice.pick(decor.trim, decor.trim, decor.wood, decor.joinery)
    piece.add(*frame(decor.trim, (-half - 0.075, half + 0.075), (0, height + 0.075), 0.07, (0, 0.028))[:2])
    piece.add(box(decor.trim, (-half - 0.005, half + 0.005), (height + 0.005, height + 0.075), (0, 0.028)))
    piece.add(box(SHADOW, (-half - 0.01, half + 0.01), (0, height + 0.01), (0, 0.003)))
    piece.add(box(leaf, (-half, half), (0.01, height), (0, 0.008)))
    columns, rows, style = *dice.pick((1, 1), (1, 2), (2, 2), (2, 3)), dice.pick("flat", "shaker", "raised")
    if style != "flat":
        wide, tall = (2 * half - 0.12) / columns, (height - 0.16) / rows
        inlay = panel(leaf, style, wide, tall)
        for column, row in np.ndindex(columns, rows):
            piece.add(inlay.at(0.06 - half + (column + 0.5) * wide, 0.1 + (row + 0.5) * tall, -0.002))
    side, metal = dice.pick(-1, 1), decor.hardware
    lever = tube(metal, [(0, 0, 0), (0, 0, 0.045), (-side * 0.015, 0, 0.052), (-side * 0.12, 0, 0.052)], 0.009)
    latch = [knob(metal, 0.028) if dice.chance(0.45) else lever]
    if dice.chance(0.5):
        back = slab(metal, dice.uniform(0.04, 0.07), dice.uniform(0.13, 0.24), 0.006, dice.pick(0.003, 0.02), 0.002)
        latch += moved([back, patch(SHADOW, 0.007, 0.02, 0.003).at(0, -0.035, 0.0065)], shift(y=-0.025))
    else:
        latch += [disc(metal, 0.06, 0.008, 0.003), disc(metal, dice.pick(0.02, 0.058), 0.014, 0.004).at(y=0.13)]
    piece.fit("handle", "door_handle", latch, shift(side * (half - 0.065), 1, 0.018))
    for level in (0.25, 1, 1.8):
        piece.fit("hinge", "butt_hinge", hinge(metal, 0.09), shift(-side * half, level, 0.028))
    piece.add(*strew(dice, (-half, half), (0.5, 1.9), 0.008 if style == "flat" else 0.018, 3))
    return piece
