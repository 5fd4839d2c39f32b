"""Power sockets. A national standard is one entry in `STANDARDS`, in millimetres."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from faceplate_renderer.catalogue import switches
from faceplate_renderer.catalogue.plates import (
    AMERICAN,
    BRITISH,
    EUROPEAN,
    FILM,
    LANDSCAPE,
    SQUARE,
    Format,
    Plate,
)
from faceplate_renderer.catalogue.style import Model, Style, Zone
from faceplate_renderer.dice import Dice
from faceplate_renderer.paint.colours import BLACK, STEEL, plastic
from faceplate_renderer.scene import Part, Surface, moved, shift
from faceplate_renderer.shapes import curve, patch, slab, tube

Point = tuple[float, float]
Rounded = tuple[float, float, float]
"""Width, height and corner radius."""


class Hole(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    radius: float = 0
    degrees: float = 0


def _pins(diameter: float, *places: Point) -> tuple[Hole, ...]:
    return tuple(Hole(x, y, diameter, diameter, diameter) for x, y in places)


@dataclass(frozen=True)
class Standard:
    """One gang: where its outlets are, the holes of each, and what surrounds them."""

    weight: float
    size: Format
    holes: tuple[Hole, ...]
    outlets: tuple[Point, ...] = ((0, 0),)
    panel: Rounded | None = None
    """One raised insert that carries all the outlets."""
    boss: Rounded | None = None
    """A raised insert round each outlet."""
    well: Rounded | None = None
    """A recess that takes the plug."""
    contacts: tuple[Hole, ...] = ()
    buttons: tuple[Hole, ...] = ()
    rockers: tuple[Point, ...] = ()
    screws: tuple[Point, ...] = ()
    usb: Point | None = None
    plug: Rounded = (26, 24, 6)


_NEMA = (Hole(-6.35, 3, 2.4, 9), Hole(6.35, 3, 2.4, 7.4), Hole(0, -8, 5.4, 5.6, 2.2))
_SLANTED = (Hole(-7, 4, 2.2, 7.6, 0, -30), Hole(7, 4, 2.2, 7.6, 0, 30), Hole(0, -9, 2.2, 7.6))
_BRITISH = (Hole(0, 11, 4.6, 9), Hole(-11, -11, 7.4, 4.6), Hole(11, -11, 7.4, 4.6))
_CHINESE = (
    *(Hole(x, 15, 2.6, 8) for x in (-6.3, 6.3)),
    *_pins(5, (-9, 15), (9, 15)),
    *(Hole(hole.x, -12 - hole.y, 2.4, 8, 0, -hole.degrees) for hole in _SLANTED),
)
_PAIR = _pins(5.6, (-9.5, 0), (9.5, 0))
_DUPLEX, _DECORA, _ROUND = ((0, 19.5), (0, -19.5)), (33, 67, 1.5), (39, 39, 20)
_ENDS = ((0, 48), (0, -48))
STANDARDS = {
    "us_duplex": Standard(9, AMERICAN, _NEMA, _DUPLEX, boss=(34, 28.5, 11), screws=((0, 0),)),
    "us_decora": Standard(3.5, AMERICAN, _NEMA, _DUPLEX, _DECORA, screws=_ENDS, usb=(0, 0)),
    "us_gfci": Standard(
        4,
        AMERICAN,
        _NEMA,
        ((0, 22), (0, -21)),
        _DECORA,
        buttons=(Hole(0, 4, 17, 6), Hole(0, -4, 17, 6)),
        screws=_ENDS,
    ),
    "schuko": Standard(
        3.5, EUROPEAN, _PAIR, well=_ROUND, contacts=(Hole(0, 17, 4, 4), Hole(0, -17, 4, 4)), plug=(36, 36, 18)
    ),
    "french": Standard(1.3, EUROPEAN, _PAIR, well=_ROUND, contacts=_pins(4.8, (0, 10)), plug=(36, 36, 18)),
    "uk": Standard(
        3, BRITISH, _BRITISH, ((0, -6),), rockers=((18, 22),), screws=((-28, 0),), usb=(0, -31), plug=(48, 46, 10)
    ),
    "australian": Standard(
        1.1, LANDSCAPE, _SLANTED, ((-32, -8), (32, -8)), rockers=((-11, 14), (11, 14)), plug=(34, 36, 14)
    ),
    "chinese": Standard(1.5, SQUARE, _CHINESE, panel=(50, 56, 2), usb=(0, -35), plug=(34, 34, 8)),
    "italian": Standard(
        0.7,
        LANDSCAPE,
        _pins(5, (0, -11), (0, 0), (0, 11)),
        ((-23, 0), (0, 0), (23, 0)),
        boss=(22, 44, 1),
        plug=(16, 38, 7),
    ),
    "swiss": Standard(0.6, EUROPEAN, _pins(4.8, (-9.5, 2), (9.5, 2), (0, -3)), well=(38, 22, 9), plug=(35, 19, 8)),
    "indian": Standard(
        0.8,
        BRITISH,
        (*_pins(7.6, (0, 12)), *_pins(5.8, (-9.5, -10), (9.5, -10))),
        ((-9, 0),),
        boss=(42, 46, 1),
        rockers=((22, 0),),
        plug=(38, 40, 12),
    ),
    "brazilian": Standard(
        0.6, Format(76, 118, 50), _pins(4.8, (-9.5, -1), (9.5, -1), (0, 2)), well=(37, 19, 8), plug=(35, 17, 8)
    ),
    "japanese": Standard(0.5, AMERICAN, _NEMA[:2], ((0, 15), (0, -21)), (26, 68, 2), plug=(24, 16, 4)),
}


def _outlet(plate: Plate, standard: Standard, z: float) -> list[Part]:
    wear = plate.dice.uniform(0.9, 1.2)
    holes = [
        patch(plate.hole, width * wear, height * wear, radius).turned("z", degrees).at(x, y, z + FILM)
        for x, y, width, height, radius, degrees in standard.holes
    ]
    return holes + [slab(STEEL, c.width, c.height, 8, c.radius).at(c.x, c.y, z) for c in standard.contacts]


def _plug(dice: Dice, standard: Standard) -> Model:
    """Return a plug or a charger, and the cord that hangs from it."""
    surface = plastic(dice, {"black": 7, "white": 4, "grey": 1, "brown": 0.3, "vivid": 0.3})
    charger = dice.chance(0.3)
    width, height, radius = (dice.uniform(28, 48), dice.uniform(30, 58), 5) if charger else standard.plug
    depth = dice.uniform(20, 38)
    body = slab(surface, width, height, depth, radius, 3)
    if charger and dice.chance(0.3):
        return Model([body])
    sideways, drop = dice.spread(350), dice.uniform(350, 700)
    start = dice.pick(((0, 0, depth), (0, 0, depth + 70)), ((0, -height / 2, 12), (0, -height - 30, 20)))
    path = curve(*start, (sideways * 0.1, -drop / 2, 50), (dice.spread(150), -drop, 10), (sideways, -drop, 12))
    return Model([body], [tube(surface, path, 1.7 if charger else dice.uniform(2.3, 3.6))])


def _fit_gang(plate: Plate, standard: Standard, x: float, *, switched: bool) -> None:
    dice = plate.dice
    level = 1.5 if standard.panel or standard.boss else 0.0
    if standard.panel:
        plate.fit(plate.boss(*standard.panel), x)
    if standard.well:
        level = -plate.well_depth
        if dice.chance(0.7):
            side = min(55, standard.size.pitch - 4)
            edges = [patch(plate.seam, 0.8, side).at(side / 2, 0, FILM).turned("z", 90 * n) for n in range(4)]
            plate.fit(edges, x)
    for across, up in standard.outlets:
        boss = plate.boss(*standard.boss) if standard.boss else []
        plate.fit(boss + _outlet(plate, standard, level), x + across, up)
    tinted = dice.chance(0.25)
    for button, tint in zip(standard.buttons, (Surface((0.7, 0.12, 0.1)), BLACK), strict=False):
        seam, key = plate.boss(button.width, button.height, 0.6, 1)
        key = key._replace(surface=tint) if tinted else key
        plate.fit([seam.at(z=level), key.at(z=level)], x + button.x, button.y)
    for across, up in standard.rockers if switched else ():
        plate.fit([*plate.rocker(11, 19), plate.pilot(4.6, 6, 2).at(y=7)], x + across * (-1 if x > 0 else 1), up)
    if standard.usb and dice.chance(0.2):
        plate.fit(plate.usb_ports(level), x + standard.usb[0], standard.usb[1])
    if dice.chance(0.85):
        plate.screws(*((x + across * (-1 if x > 0 else 1), up) for across, up in standard.screws))


def _build(standard: Standard, dice: Dice, surface: Surface) -> Model:
    plate = Plate(dice, surface, standard.size, well=standard.well or ())
    live = list(plate.centres)
    if len(live) > 1 and standard.size is AMERICAN and dice.chance(0.55):
        mechanism = switches.paddle if standard.panel or dice.chance(0.2) else switches.toggle
        for _ in range(dice.randint(1, len(live) - 1)):
            mechanism(plate, live.pop(dice.pick(0, -1)))
    switched = dice.chance(0.85)
    for x in live:
        _fit_gang(plate, standard, x, switched=switched)
    cords: list[Part] = []
    outlets = [(x + across, up) for x in live for across, up in standard.outlets]
    for x, y in dice.sample(outlets, min(len(outlets), dice.weighted({0: 68, 1: 26, 2: 6}))):
        plug = _plug(dice, standard)
        plate.fit(list(plug.parts), x, y)
        cords += moved(plug.extras, shift(x, y, plate.face))
    return Model(plate.parts, cords)


_ZONES: dict[Zone, float] = {"worktop": 9, "low": 4, "reach": 2}
STYLES = [
    Style("socket", name, partial(_build, standard), _ZONES, standard.weight, horizontal_share=0.16, row_share=0.02)
    for name, standard in STANDARDS.items()
]
