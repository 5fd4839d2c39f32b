"""Face plates, and the keys, screws and ports that sockets, switches and their look-alikes share."""

from dataclasses import dataclass, replace

from faceplate_renderer.dice import Dice
from faceplate_renderer.paint.colours import STEEL, colour, plastic
from faceplate_renderer.paint.lettering import gibberish
from faceplate_renderer.paint.patterns import grime
from faceplate_renderer.paint.prints import INK, WHOLE, blank, stamp
from faceplate_renderer.scene import Part, Surface, moved, shift
from faceplate_renderer.shapes import decal, disc, loft, outline, patch, slab

FILM = 0.12
"""How far, in millimetres, a painted-on detail floats over its surface."""


@dataclass(frozen=True)
class Format:
    """The size in millimetres of a one-gang plate, and what each further gang adds to its width."""

    width: float
    height: float
    pitch: float
    gangs: tuple[float, ...] = (6, 3, 0.7, 0.3)
    """The weights of one to four gangs."""


AMERICAN = Format(72, 116, 46, (7.5, 2, 0.6, 0.2))
EUROPEAN = Format(82, 82, 71)
BRITISH = Format(86, 86, 60, (4, 5, 0.2, 0.1))
SQUARE = Format(86, 86, 86, (12, 1, 0.1, 0.05))
LANDSCAPE = Format(118, 76, 70, (9, 1, 0.1, 0.1))


def markings(dice: Dice, width: float, height: float, z: float) -> list[Part]:
    """Return what installers and makers stick on a face: a circuit's tag, a logo, a coloured dot, or nothing."""
    parts = []
    if dice.chance(0.3):
        tag = blank(64, 16, colour(dice, {"white": 6, "grey": 1, "yellow": 1}))
        stamp(tag, WHOLE.inset(0.1), INK, gibberish(dice, dice.randint(3, 8)))
        parts.append(decal(tag, width * dice.uniform(0.3, 0.6), 10).at(0, 7 - height / 2, z + 3 * FILM))
    for _ in range(dice.pick(0, 0, 0, 1, 2)):
        dot = patch(plastic(dice, {"vivid": 1, "deep": 1, "grey": 1}), dice.uniform(7, 14), dice.uniform(4, 10), 10)
        parts.append(dot.at(dice.pick(-0.38, 0.38) * width, dice.pick(-0.25, 0.4) * height, z + 3 * FILM))
    return parts


class Plate:
    """A plate being fitted out. `fit` takes parts whose z = 0 is the plate's face."""

    def __init__(self, dice: Dice, surface: Surface, size: Format, *, well: tuple[float, ...] = ()) -> None:
        if surface.finish != "metal" and dice.chance(0.12):
            surface = replace(surface, picture=grime(dice), repeat_m=dice.uniform(0.15, 0.4))
        self.dice, self.surface = dice, surface
        gangs = dice.choices(range(1, 5), size.gangs)[0]
        oversize = dice.uniform(-2, 9 if size is AMERICAN else 3)
        self.width, self.height = size.width + size.pitch * (gangs - 1) + oversize, size.height + oversize
        self.centres = [(gang - (gangs - 1) / 2) * size.pitch for gang in range(gangs)]
        contrasting = dice.chance(0.85 if surface.finish == "metal" else 0.14)
        families = {"white": 4.0, "ivory": 2, "black": 2, "brown": 0.4, "grey": 0.6}
        self.insert = plastic(dice, families) if contrasting else surface.shaded(dice.uniform(0.95, 1.01))
        self.hole = Surface(self.insert.shaded(dice.triangular(0.05, 0.6, 0.15)).colour)
        self.seam = Surface(self.insert.shaded(dice.uniform(0.4, 0.86)).colour)
        thickness = dice.uniform(9, 13) if well else dice.uniform(4, 7 if size is AMERICAN else 10)
        back_box = dice.uniform(22, 38) if dice.chance(0.08) else 0
        self.face, self.well_depth = back_box + thickness, thickness - 0.4
        self.parts = self._body(size, thickness, back_box, well)

    def _body(self, size: Format, thickness: float, back_box: float, well: tuple[float, ...]) -> list[Part]:
        width, height, dice = self.width, self.height, self.dice
        radius, bevel = dice.pick(2, 3, 4, 6, 4 if size is AMERICAN else 11), dice.uniform(1, 6.5)
        if back_box:
            base = slab(dice.pick(self.surface, self.surface, STEEL), width - 1, height - 1, back_box, radius)
        else:
            # The hairline of shadow and dirt between plate and wall.
            shadow = Surface(self.surface.shaded(dice.uniform(0.3, 0.8)).colour)
            base = patch(shadow, width + dice.uniform(0, 1.4), height + dice.uniform(0, 1.4), radius).at(z=0.1)
        if not well:
            return [base, slab(self.surface, width, height, thickness, radius, bevel).at(z=back_box)]
        cell = (size.pitch, size.height - 14)
        rim = loft(
            self.surface,
            outline(width, height, radius, back_box),
            outline(width, height, radius, self.face - 2),
            outline(width - bevel * 2, height - bevel * 2, radius, self.face),
            outline(cell[0] * len(self.centres), cell[1], 0, self.face),
            capped=False,
        )
        mouth, floor = outline(*well, self.face), outline(*well, self.face - self.well_depth)
        surround = loft(self.surface, outline(*cell, 0, self.face), mouth, capped=False)
        pit = loft(self.insert.shaded(dice.uniform(0.82, 0.97)), mouth, floor)
        return [base, rim, *(part.at(x) for x in self.centres for part in (surround, pit))]

    def fit(self, parts: list[Part], x: float = 0, y: float = 0) -> None:
        self.parts += moved(parts, shift(x, y, self.face))

    def boss(self, width: float, height: float, radius: float = 1.5, rise: float = 1.5) -> list[Part]:
        """Return a raised insert with a seam round it."""
        gap = self.dice.uniform(0.8, 1.8)
        seam = patch(self.seam, width + gap, height + gap, radius).at(z=FILM)
        return [seam, slab(self.insert, width, height, rise, radius, 0.5)]

    def rocker(self, width: float, height: float, radius: float = 1.2) -> list[Part]:
        """Return a key that tips one way or the other."""
        seam, key = self.boss(width, height, radius, rise=3.2)
        key.vertices[:, 2] *= 1 + key.vertices[:, 1] / height * self.dice.pick(-1.4, 1.4) * (1 if height < 64 else 0.4)
        return [seam, key]

    def screws(self, *places: tuple[float, float]) -> None:
        head = self.dice.pick(self.surface.shaded(0.92), self.surface.shaded(0.78), self.seam, STEEL)
        for x, y in places:
            slot = patch(self.seam, 5.4, 0.9).turned("z", self.dice.pick(90, self.dice.uniform(0, 180)))
            self.fit([disc(head, 6.2, 0.8, 0.6), slot.at(z=0.8 + FILM)], x, y)

    def usb_ports(self, z: float = 0) -> list[Part]:
        return [patch(self.hole, 5, 12.5).at(x, 0, z + FILM) for x in (-6, 6)]

    def pilot(self, z: float, width: float = 2.4, height: float = 2.4) -> Part:
        """Return a small indicator lamp."""
        tint = self.dice.pick((0.85, 0.2, 0.12), (0.3, 0.8, 0.35), (0.9, 0.6, 0.2), (0.5, 0.5, 0.5))
        return patch(Surface(tint, "gloss"), width, height, 1).at(z=z + FILM)
