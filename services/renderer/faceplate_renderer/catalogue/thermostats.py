"""Room thermostats."""

from faceplate_renderer.catalogue.plates import FILM, markings
from faceplate_renderer.catalogue.style import Model, Style, Zone
from faceplate_renderer.dice import Dice
from faceplate_renderer.paint.colours import DARK_GLASS, STEEL, metal
from faceplate_renderer.paint.prints import display
from faceplate_renderer.scene import Part, Surface
from faceplate_renderer.shapes import decal, disc, patch, slab


def _screen(dice: Dice, width: float, height: float, *, dark: bool) -> Part:
    picture = display(dice, f"{dice.randint(16, 78)}{dice.pick('°', '.5', '')}", dark=dark)
    return decal(picture, width, height, "glow" if dice.chance(0.2) else "gloss")


def _square(dice: Dice, surface: Surface) -> Model:
    side, depth = dice.uniform(84, 92), dice.uniform(11, 18)
    width, height, up = dice.uniform(46, 72), dice.uniform(32, 52), dice.uniform(7, 13)
    bezel = dice.pick(DARK_GLASS, surface.shaded(0.75), STEEL)
    parts = [
        slab(surface, side, side, depth, dice.pick(2, 4, 9), 2),
        patch(bezel, width + dice.uniform(1, 10), height + dice.uniform(1, 8), 2).at(0, up, depth + FILM),
    ]
    dark = dice.chance(0.75)
    lit = _screen(dice, width, height, dark=dark)
    off = patch(DARK_GLASS.shaded(dice.uniform(1, 5)), width, height)
    parts.append((off if dark and dice.chance(0.4) else lit).at(0, up, depth + 2 * FILM))
    if dice.chance(0.4):
        strip = patch(surface.shaded(dice.uniform(0.15, 0.85)), 70, dice.uniform(6, 13), 2)
        parts.append(strip.at(0, -28, depth + FILM))
    count, key, radius = dice.randint(4, 6), surface.shaded(dice.uniform(0.45, 0.92)), dice.pick(1, 5)
    size = dice.uniform(4, 9)
    for place in range(count):
        parts.append(slab(key, size, size * 0.8, 1, radius).at((place - (count - 1) / 2) * 66 / count, -28, depth))
    return Model(parts + markings(dice, side, side, depth))


def _programmable(dice: Dice, surface: Surface) -> Model:
    width, height, depth = dice.uniform(110, 150), dice.uniform(78, 98), dice.uniform(22, 30)
    key = surface.shaded(dice.uniform(0.6, 0.92))
    screen = _screen(dice, width * dice.uniform(0.38, 0.58), height * 0.45, dark=dice.chance(0.15))
    return Model(
        [
            slab(surface, width, height, depth, dice.uniform(4, 14), 4),
            screen.at(-width * dice.uniform(0, 0.12), 9, depth + FILM),
            *(slab(key, 13, 10, 2, 3).at(width * 0.35, y, depth) for y in (18, 2)),
            *(slab(key, 15, 5, 1.5, 2).at(x, -height * 0.3, depth) for x in (-30, -8, 14)),
        ]
    )


def _dial(dice: Dice, surface: Surface) -> Model:
    width, height, depth = dice.uniform(72, 86), dice.uniform(78, 112), dice.uniform(20, 32)
    mark, diameter = surface.shaded(0.35), dice.uniform(38, 52)
    ticks = [patch(mark, 0.9, 4).at(0, diameter / 2 + 4, depth + FILM).turned("z", a) for a in range(-120, 121, 20)]
    vents = [patch(mark, 2, 7).at(x, 10 - height / 2, depth + FILM) for x in range(-24, 25, 6)]
    knob = disc(dice.pick(surface.shaded(0.93), STEEL), diameter, 8, 2).at(z=depth)
    return Model([slab(surface, width, height, depth, 5, 3), knob, *ticks, *vents])


def _round(dice: Dice, surface: Surface) -> Model:
    diameter, smart = dice.uniform(80, 92), dice.chance(0.6)
    face = DARK_GLASS if smart else surface.shaded(0.9)
    return Model(
        [
            disc(surface, diameter + dice.pick(2, 22), 6, 2),
            disc(dice.pick(metal(dice), surface), diameter, 26, 3),
            disc(face, diameter - 10, 27),
            _screen(dice, 42, 28, dark=smart).at(z=27 + FILM),
        ]
    )


_ZONES: dict[Zone, float] = {"reach": 3, "eye": 2}
_COLOURS = {"white": 70.0, "ivory": 12, "grey": 8, "black": 7, "metal": 3}
STYLES = [
    Style("thermostat", name, build, _ZONES, weight, _COLOURS, row_share=0.45 * (build is _square))
    for name, build, weight in (
        ("square_lcd", _square, 6),
        ("programmable", _programmable, 2.5),
        ("dial", _dial, 1.3),
        ("round", _round, 1.2),
    )
]
