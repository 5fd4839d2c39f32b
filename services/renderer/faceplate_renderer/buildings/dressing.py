"""Gives a model's flat colours materials, which differ from scene to scene."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from faceplate_renderer.dice import Dice
from faceplate_renderer.library import Library
from faceplate_renderer.paint.colours import colour
from faceplate_renderer.rooms.decor import choose_decor
from faceplate_renderer.rooms.settings import SETTINGS
from faceplate_renderer.scene import Colour, Part, Surface, bounds

_SWELL_M = 0.0006


def dress(groups: Mapping[str, Sequence[Part]], library: Library, dice: Dice) -> dict[str, list[Part]]:
    """The floor of the room that matters is at z = 0."""
    setting = dice.choice(list(SETTINGS.values()))
    decor = choose_decor(dice, setting.walls, setting.floors, library)
    ceiling = Surface(colour(dice, {"white": 8, "ivory": 1, "grey": 1}))
    finishes: dict[tuple[str, Colour], Surface] = {}

    def surfaces(role: str, part: Part) -> list[Part]:
        if role == "slab":
            underfoot = part.vertices[part.triangles, 2].mean(axis=1) < 0.5
            halves = ((decor.floor, underfoot), (ceiling, ~underfoot))
            return [Part(surface, part.vertices, part.triangles[which]) for surface, which in halves if which.any()]
        own = replace(part.surface, roughness=0.4)
        choices = {
            "wall": (decor.wall, decor.wall, decor.wall, decor.accent),
            "door": (decor.joinery, decor.trim, decor.wood),
            "joinery": (decor.trim, decor.wood),
            "furniture": (own, decor.joinery, decor.wood, decor.worktop, decor.fabrics[0]),
        }
        surface = dice.choice(choices.get(role, (own, own, decor.appliance)))
        # What the model shows in one colour stays alike, but for walls.
        return [part._replace(surface=surface if role == "wall" else finishes.setdefault((role, own.colour), surface))]

    return {
        role: [dressed for part in parts for dressed in surfaces(role, _swollen(part, dice))]
        for role, parts in groups.items()
    }


def _swollen(part: Part, dice: Dice) -> Part:
    """Models are full of faces that coincide, and Cycles renders those black."""
    low, high = bounds([part])
    outward = (2 * part.vertices - low - high) / np.maximum(high - low, 1e-6)
    return part._replace(vertices=part.vertices + outward * dice.uniform(0, _SWELL_M))
