"""Portable fire extinguishers, with their valve, levers and hose."""

import math
from functools import partial
from typing import Literal

from faceplate_renderer.catalogue.style import Model, Style, Zone
from faceplate_renderer.dice import Dice
from faceplate_renderer.paint.colours import BLACK, BRASS, STEEL, WHITE, colour, plastic
from faceplate_renderer.paint.prints import label
from faceplate_renderer.scene import Part, Surface, moved, shift, turn
from faceplate_renderer.shapes import box, curve, cylinder, disc, lathe, tube, wrap

Outlet = Literal["hose", "horn", "nozzle"]


def _cylinder(dice: Dice, surface: Surface, radius: float, height: float) -> list[Part]:
    dome = radius * dice.uniform(0.6, 1)
    arc = [math.radians(degrees) for degrees in range(0, 90, 16)]
    shoulder = [(radius * math.cos(angle), height - dome + dome * math.sin(angle)) for angle in arc]
    parts = [lathe(surface, [(0, 0), (radius - 5, 0), (radius, 6), (radius, 30), *shoulder, (0, height)], 28)]
    if dice.chance(0.55):
        boot = dice.uniform(20, 65)
        parts.append(lathe(BLACK, [(0, 0), (radius + 3, 0), (radius + 3, boot), (radius, boot + 2)], 28))
    top = height - dome - dice.uniform(0, 35)
    facing = dice.spread(50)
    for place in range(dice.randint(1, 3)):
        ground = dice.weighted({colour(dice, "white"): 6, surface.colour: 2, colour(dice, "yellow"): 1.5})
        span = (top - (top - 60) * dice.uniform(0.5, 1), top)
        sticker = wrap(label(dice, ground, 160), radius + 0.5 + place * 0.2, span, dice.uniform(70, 150))
        parts.append(sticker.turned("y", facing + (0, 115, -115)[place]))
    if dice.chance(0.25):
        band = plastic(dice, {"blue": 1, "ivory": 1, "black": 1, "yellow": 1})
        parts.append(lathe(band, [(radius + 1.2, top - 28), (radius + 1.2, top)], 28))
    return parts


def _valve(dice: Dice, surface: Surface) -> list[Part]:
    """Return the head, with its levers along x and its neck on the origin."""
    lever, reach = dice.weighted({BLACK: 5, surface: 3, STEEL: 2}), dice.uniform(85, 130)
    parts = [
        cylinder(dice.pick(STEEL, BRASS, BLACK), 21, 14).at(y=-4),
        cylinder(dice.pick(STEEL, BRASS), 14, 56),
        box(lever, (-18, reach), (0, 13), (-12, 12)).turned("z", dice.uniform(8, 30)).at(y=58),
        box(lever, (0, reach - 10), (0, 12), (-11, 11)).turned("z", dice.uniform(-22, 0)).at(y=40),
    ]
    ring = [(14 * math.cos(step * 0.63) - 8, 14 * math.sin(step * 0.63) + 56, 20) for step in range(11)]
    parts.append(tube(dice.pick(STEEL, plastic(dice, "yellow")), ring, 1.8))
    if dice.chance(0.75):
        dial = dice.pick(WHITE, plastic(dice, {"green": 1, "red": 1, "yellow": 1}))
        parts += [disc(STEEL, 32, 26).at(y=28), disc(dial, 26, 27).at(y=28)]
    if dice.chance(0.3):
        tag = plastic(dice, {"yellow": 1, "white": 2, "pastel": 1})
        parts.append(box(tag, (-25, 25), (-95, 0), (0, 1)).turned("x", -38).at(20, 25, 28))
    return parts


def _discharge(dice: Dice, outlet: Outlet, radius: float, height: float) -> list[Part]:
    start = (-12, height + 32, 0)
    if outlet == "nozzle":
        return [tube(BLACK, [start, (-55, height + 28, 0)], 9)]
    loose = dice.chance(0.25)
    end = (-radius - (dice.uniform(30, 130) if loose else 20), height * dice.uniform(0.08, 0.4), dice.spread(40))
    if outlet == "horn":
        end = (-radius - 42, height * dice.uniform(0.25, 0.5), 0)
    tip, length = (36, 230) if outlet == "horn" else (dice.uniform(11, 18), 75)
    join = (end[0], end[1] + length, end[2])
    bow = -radius - dice.uniform(30, 110)
    path = curve(start, (bow, height + 55, 0), (bow, height * 0.85, end[2]), join)
    nozzle = lathe(BLACK, [(0, 10), (tip, 0), (11, length), (0, length)]).at(*end)
    return [tube(BLACK, path, dice.uniform(7, 11)), nozzle]


def _build(radius: float, height: float, outlet: Outlet, dice: Dice, surface: Surface) -> Model:
    radius, height = radius * dice.uniform(0.88, 1.12), height * dice.uniform(0.85, 1.15)
    head = moved(_valve(dice, surface), shift(y=height)) + _discharge(dice, outlet, radius, height)
    facing = dice.pick(0, 180) + dice.spread(45)
    parts = _cylinder(dice, surface, radius, height) + moved(head, turn("y", facing))
    return Model(moved(parts, shift(z=radius + 30)))


_ZONES: dict[Zone, float] = {"floor": 5, "reach": 4}
_COLOURS = {"red": 93.0, "metal": 4, "white": 1, "coloured": 2}
STYLES = [
    Style("extinguisher", "powder", partial(_build, 70, 390, "hose"), _ZONES, 5, _COLOURS),
    Style("extinguisher", "water", partial(_build, 88, 480, "hose"), _ZONES, 2, _COLOURS),
    Style("extinguisher", "carbon_dioxide", partial(_build, 64, 500, "horn"), _ZONES, 1.5, _COLOURS),
    Style("extinguisher", "compact", partial(_build, 46, 270, "nozzle"), _ZONES, 1.5, _COLOURS),
]
