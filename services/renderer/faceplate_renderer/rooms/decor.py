"""The materials that one room is done in."""

from collections.abc import Mapping
from dataclasses import dataclass

from faceplate_renderer.dice import Dice
from faceplate_renderer.library import Library
from faceplate_renderer.paint import patterns
from faceplate_renderer.paint.colours import BLACK, STEEL, WHITE, hardware, plastic
from faceplate_renderer.paint.patterns import Pattern
from faceplate_renderer.scene import Surface

HANDLES = {
    "knob": 4,
    "bar": 3,
    "bow": 3,
    "cup": 1,
    "backplate": 1.2,
    "ornate": 1,
    "escutcheon": 1,
    "label_holder": 0.5,
    "recessed": 0.7,
}
FRONTS = ("flat", "shaker", "raised")
_SPLASHBACKS: Mapping[Pattern, float] = {
    patterns.tile: 5,
    patterns.mosaic: 2,
    patterns.stone: 1.2,
    patterns.pebbles: 0.8,
    patterns.boards: 0.4,
    patterns.brick: 0.3,
}


@dataclass(frozen=True)
class Decor:
    wall: Surface
    accent: Surface
    floor: Surface
    trim: Surface
    wood: Surface
    joinery: Surface
    worktop: Surface
    splashback: Surface
    appliance: Surface
    hardware: Surface
    fabrics: tuple[Surface, ...]
    handle: str
    front: str
    hinged: bool


def choose_decor(
    dice: Dice, walls: Mapping[Pattern, float], floors: Mapping[Pattern, float], library: Library
) -> Decor:
    def surface(choices: Mapping[Pattern, float]) -> Surface:
        return library.surface(dice, dice.weighted(choices)(dice))

    wall, wood = surface(walls), patterns.wood(dice)
    worktop = surface({patterns.stone: 7, patterns.lacquer: 2, patterns.wood: 1})
    splashback = surface(_SPLASHBACKS)
    return Decor(
        wall=wall,
        accent=surface(walls),
        floor=surface(floors),
        trim=wood if dice.chance(0.2) else plastic(dice, {"white": 8, "ivory": 1, "grey": 1}),
        wood=wood,
        joinery=wood if dice.chance(0.45) else patterns.lacquer(dice),
        worktop=worktop,
        splashback=dice.weighted({splashback: 6, wall: 3, worktop: 0.6}),
        appliance=dice.weighted({STEEL: 4, WHITE: 4, BLACK: 1.5}),
        hardware=hardware(dice),
        fabrics=tuple(patterns.fabric(dice) for _ in range(3)),
        handle=dice.weighted(HANDLES),
        front=dice.choice(FRONTS),
        hinged=dice.chance(0.3),
    )
