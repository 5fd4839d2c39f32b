"""Light switches. A mechanism fits out one gang of a plate, so sockets can share a plate with one."""

from collections.abc import Callable
from functools import partial

from faceplate_renderer.catalogue.plates import AMERICAN, EUROPEAN, FILM, LANDSCAPE, SQUARE, Format, Plate, markings
from faceplate_renderer.catalogue.style import Model, Style, Zone
from faceplate_renderer.dice import Dice
from faceplate_renderer.scene import Surface
from faceplate_renderer.shapes import disc, patch, slab

Mechanism = Callable[[Plate, float], None]


def toggle(plate: Plate, x: float) -> None:
    dice = plate.dice
    lever = slab(plate.insert, dice.uniform(6, 8), 8, dice.uniform(14, 19), 1, 0.8).at(z=-2)
    slot = patch(dice.pick(plate.seam, plate.seam, plate.hole), 8, dice.uniform(14, 21)).at(z=0.6 + FILM)
    plate.fit([*plate.boss(10, 24, 0.6, 0.6), slot, lever.turned("x", dice.pick(-30, 30))], x)
    plate.screws((x, 30), (x, -30))


def paddle(plate: Plate, x: float) -> None:
    plate.fit([*plate.boss(33, 67, rise=0.5), *(part.at(z=0.5) for part in plate.rocker(28, 61))], x)
    if plate.dice.chance(0.3):
        plate.fit([slab(plate.insert.shaded(0.85), 3, 9, 5).at(14, plate.dice.spread(20))], x)
    if plate.dice.chance(0.65):
        plate.screws((x, 48), (x, -48))


def dimmer(plate: Plate, x: float) -> None:
    diameter = plate.dice.uniform(24, 40)
    shadow = patch(plate.seam, diameter + 2, diameter + 2, diameter).at(z=FILM)
    plate.fit([shadow, disc(plate.insert, diameter, plate.dice.uniform(9, 16), 2)], x)


def keys(plate: Plate, x: float, *, side: tuple[float, float]) -> None:
    """Fit one to four rockers that share a rectangle whose height is drawn from `side`."""
    dice = plate.dice
    height = min(dice.uniform(*side), plate.height - 3)
    width = min(max(height, dice.uniform(*side)), plate.width / len(plate.centres) - 2)
    count = dice.weighted({1: 4, 2: 4, 3: 2, 4: 0.6})
    radius, marked = dice.pick(1, 1, 2, 5), dice.chance(0.5)
    if height < 64 and dice.chance(0.4):
        trim = dice.pick(plate.seam, plate.insert.shaded(0.88), Surface((0.8, 0.78, 0.72), "metal"))
        plate.fit([patch(trim, width + 6, height + 6, radius).at(z=FILM / 2)], x)
    for key in range(count):
        parts = plate.rocker(width / count - 0.8, height, radius)
        if marked:
            parts.append(patch(plate.seam, min(8, width / count / 2), 1.5).at(0, height * 0.35, 4.9))
        plate.fit(parts, x + (key - (count - 1) / 2) * width / count)
    plate.fit(markings(dice, plate.height, plate.height, 0 if height < 64 else 5), x)


def buttons(plate: Plate, x: float) -> None:
    """Fit the small rockers of British and Australian switches."""
    count = plate.dice.randint(1, 3)
    width, height, radius = plate.dice.pick((11, 24, 1), (15, 28, 2), (14, 20, 7))
    for key in range(count):
        plate.fit(plate.rocker(width, height, radius), x + (key - (count - 1) / 2) * (width + 3))
    plate.screws((x - 30, 0), (x + 30, 0))


def _build(size: Format, mechanisms: tuple[Mechanism, ...], dice: Dice, surface: Surface) -> Model:
    plate = Plate(dice, surface, size)
    for x in plate.centres:
        (mechanisms[0] if dice.chance(0.85) else dice.choice(mechanisms))(plate, x)
    return Model(plate.parts)


_ZONES: dict[Zone, float] = {"reach": 5, "worktop": 7, "low": 0.5}
_GANGED = Format(AMERICAN.width, AMERICAN.height, AMERICAN.pitch, (5, 3.5, 1.3, 0.5))
_KINDS: dict[str, tuple[float, Format, tuple[Mechanism, ...]]] = {
    "us_toggle": (10, _GANGED, (toggle, paddle, dimmer)),
    "us_paddle": (5.5, _GANGED, (paddle, toggle)),
    "european_rocker": (2.5, EUROPEAN, (partial(keys, side=(48, 62)), dimmer)),
    "square_rocker": (3, SQUARE, (partial(keys, side=(36, 62)),)),
    "frameless_rocker": (2.6, SQUARE, (partial(keys, side=(70, 90)),)),
    "british_rocker": (1.2, SQUARE, (buttons,)),
    "modular_rocker": (0.8, LANDSCAPE, (buttons, partial(keys, side=(42, 52)))),
    "rotary_dimmer": (0.5, EUROPEAN, (dimmer,)),
}
STYLES = [
    Style(
        "switch",
        name,
        partial(_build, size, mechanisms),
        _ZONES,
        weight,
        horizontal_share=0.03,
        row_share=0.15 * (size is SQUARE),
    )
    for name, (weight, size, mechanisms) in _KINDS.items()
]
