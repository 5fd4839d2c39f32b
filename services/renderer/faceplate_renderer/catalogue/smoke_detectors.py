"""Smoke detectors."""

from faceplate_renderer.catalogue.plates import FILM
from faceplate_renderer.catalogue.style import Model, Style, Zone
from faceplate_renderer.dice import Dice
from faceplate_renderer.scene import Part, Surface
from faceplate_renderer.shapes import box, disc, lathe, patch, slab

_LED = Surface((0.9, 0.15, 0.1), "glow")


def _spun(surface: Surface, *profile: tuple[float, float]) -> Part:
    return lathe(surface, profile, 32).turned("x", 90)


def _inlets(dice: Dice, surface: Surface, radius: float, z: tuple[float, float]) -> list[Part]:
    """Return a dark ring of openings between ribs."""
    rib = box(surface, (radius - 3, radius + 1), (-1.5, 1.5), z)
    ribs = [rib.turned("z", degrees) for degrees in range(0, 360, dice.pick(15, 24, 45))]
    return [_spun(Surface(surface.shaded(0.25).colour), (radius, z[0]), (radius, z[1])), *ribs]


def _domestic(dice: Dice, surface: Surface) -> Model:
    radius, depth = dice.uniform(52, 70), dice.uniform(32, 44)
    slot = surface.shaded(0.35)
    sounder = [patch(slot, 24 - abs(y), 1.6).at(radius * 0.4, y, depth + FILM) for y in range(-12, 13, 4)]
    return Model(
        [
            _spun(surface, (radius + 3, 0), (radius + 3, 9), (radius, 13), (0, 13)),
            *_inlets(dice, surface, radius - 2, (13, 20)),
            _spun(surface, (0, 20), (radius, 20), (radius - 2, depth - 6), (radius - 10, depth), (0, depth)),
            disc(surface.shaded(0.88), dice.uniform(18, 34), 2, 1).at(-radius * 0.25, 0, depth),
            disc(_LED, 4, 1).at(0, radius * 0.55, depth),
            *sounder,
        ]
    )


def _commercial(dice: Dice, surface: Surface) -> Model:
    radius, head = dice.uniform(48, 60), dice.uniform(24, 36)
    return Model(
        [
            _spun(surface, (radius, 0), (radius, 20), (radius - 5, 27), (head + 2, 36), (0, 36)),
            *_inlets(dice, surface, head, (36, 48)),
            _spun(surface, (0, 48), (head + 2, 48), (head, 53), (head / 2, 56), (0, 56)),
            disc(_LED, 5, 33).at(radius - 12),
        ]
    )


def _square(dice: Dice, surface: Surface) -> Model:
    side, hole = dice.uniform(100, 135), surface.shaded(0.4)
    holes = [patch(hole, 3, 3).at(r, 0, 38 + FILM).turned("z", a) for r in (30, 38) for a in range(0, 360, 15)]
    ring = disc(surface.shaded(0.8), 42, 38.5)
    return Model([slab(surface, side, side, 38, 28, 7), ring, disc(surface, 36, 40, 1), *holes])


_ZONES: dict[Zone, float] = {"ceiling": 6, "high": 1}
_COLOURS = {"white": 85.0, "ivory": 12, "grey": 2, "black": 1}
STYLES = [
    Style("smoke_detector", "domestic", _domestic, _ZONES, 4, _COLOURS),
    Style("smoke_detector", "commercial", _commercial, _ZONES, 4, _COLOURS),
    Style("smoke_detector", "perforated", _square, _ZONES, 1, _COLOURS),
]
