"""What the catalogue knows of a kind of fixture."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from faceplate_renderer.dice import Dice
from faceplate_renderer.paint.colours import metal, plastic
from faceplate_renderer.scene import Part, Surface

Zone = Literal["skirting", "low", "worktop", "reach", "eye", "high", "floor", "ceiling"]
"""Where in a room a thing is mounted."""

COLOURS = ("white", "ivory", "grey", "black", "metal", "red", "coloured")
ORIENTATIONS = ("upright", "horizontal")
PLATE_COLOURS = {"white": 56, "ivory": 17, "grey": 4, "black": 9, "metal": 9, "coloured": 5}


class Model(NamedTuple):
    """One fixture in millimetres, with its back on z = 0."""

    parts: Sequence[Part]
    extras: Sequence[Part] = ()
    """What comes with it but lies outside its box, such as a cord or a pipe."""


@dataclass(frozen=True, eq=False)
class Style:
    """A way to build fixtures of one class. Weights are relative to the class's other styles."""

    label: str
    name: str
    build: Callable[[Dice, Surface], Model]
    zones: Mapping[Zone, float]
    weight: float = 1
    colours: Mapping[str, float] = field(default_factory=lambda: PLATE_COLOURS)
    horizontal_share: float = 0
    """How often it is mounted a quarter turn from upright."""
    row_share: float = 0
    """How often it starts a row of its own kind, edge to edge."""


def body_surface(dice: Dice, colour: str) -> Surface:
    """Return a surface of one of the named `COLOURS`."""
    if colour == "metal":
        return metal(dice)
    if colour == "coloured":
        return plastic(dice, {"brown": 2, "beige": 2, "timber": 1, "pastel": 1, "deep": 1, "vivid": 1})
    return plastic(dice, colour)
