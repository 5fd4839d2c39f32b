"""Central-heating radiators."""

import numpy as np

from faceplate_renderer.catalogue.style import Model, Style
from faceplate_renderer.dice import Dice
from faceplate_renderer.paint.colours import CHROME, WHITE
from faceplate_renderer.scene import Part, Surface
from faceplate_renderer.shapes import box, cylinder, slab, tube


def _plumbed(parts: list[Part], dice: Dice, width: float, height: float) -> Model:
    """Add a valve, and pipes down to the floor."""
    pipe, level = dice.pick(WHITE, CHROME), dice.pick(40, height - 110)
    left, right = -width / 2 - 30, width / 2 + 30
    pipes = [
        tube(pipe, [(x * 0.85, y, 55), (x, y, 55), (x, y - 20, 55), (x, -400, 55)], 8)
        for x, y in ((left, 40), (right, level))
    ]
    return Model(parts, [*pipes, cylinder(WHITE, 21, 80).at(right, level, 55)])


def _panel(dice: Dice, surface: Surface) -> Model:
    width, height, depth = dice.uniform(500, 1300), dice.uniform(400, 700), dice.pick(65, 100)
    pitch = dice.pick(33, 40, 50)
    rib, slot = slab(surface, pitch * 0.7, height - 50, 9, 10, 7), Surface(surface.shaded(0.3).colour)
    parts = [box(surface, (-width / 2, width / 2), (0, height), (25, depth))]
    for x in np.arange(pitch - width / 2, width / 2 - pitch / 2, pitch):
        parts += [rib.at(x, height / 2, depth), box(slot, (x - 9, x + 9), (height, height + 1), (33, depth - 8))]
    return _plumbed(parts, dice, width, height)


def _column(dice: Dice, surface: Surface) -> Model:
    count, pitch, height = dice.randint(8, 20), dice.uniform(46, 62), dice.uniform(450, 800)
    width, depth, radius = count * pitch, dice.uniform(100, 170), dice.uniform(13, 19)
    side = [(0, 30, 40), (0, 60, 40), (0, height - 60, 40), (0, height - 25, 42), (0, height, 62)]
    far = [(0, y, depth + 40 - z) for _, y, z in reversed(side)]
    section = tube(surface, [*side, *far, (0, 5, depth - 22), (0, 5, 62), side[0]], radius)
    parts = [section.at((place - (count - 1) / 2) * pitch) for place in range(count)]
    parts += [tube(surface, [(x, y, depth / 2 + 20) for x in (-width / 2, width / 2)], 20) for y in (25, height - 20)]
    return _plumbed(parts, dice, width, height)


def _sectional(dice: Dice, surface: Surface) -> Model:
    count, height = dice.randint(5, 13), dice.uniform(420, 680)
    parts = [box(Surface(surface.shaded(0.4).colour), (20 - count * 40, count * 40 - 20), (20, height - 10), (25, 80))]
    for x in (np.arange(count) - (count - 1) / 2) * 80:
        parts.append(slab(surface, 74, height - 90, 70, 4, 3).at(x, height / 2 - 45, 30))
        parts += [slab(surface, 74, 28, 66, 3, 3).at(x, height - down, 30) for down in (14, 58)]
    return _plumbed(parts, dice, count * 80, height)


def _towel_rail(dice: Dice, surface: Surface) -> Model:
    half, height, gap = dice.uniform(200, 300), dice.uniform(750, 1400), dice.randint(5, 7)
    rungs = [y for place, y in enumerate(range(50, int(height), 48)) if place % gap != gap - 1]
    rung = tube(surface, [(-half, 0, 70), (half, 0, 70)], 11)
    posts = [tube(surface, [(x, 0, 60), (x, height, 60)], 16) for x in (-half, half)]
    return _plumbed([*posts, *(rung.at(y=y) for y in rungs)], dice, half * 2, 150)


_COLOURS = {"white": 72.0, "ivory": 12, "grey": 7, "black": 4, "metal": 4, "coloured": 1}
STYLES = [
    Style("radiator", name, build, {"skirting": 1}, weight, _COLOURS)
    for name, build, weight in (
        ("panel", _panel, 4),
        ("column", _column, 3),
        ("sectional", _sectional, 2),
        ("towel_rail", _towel_rail, 1),
    )
]
