"""Rooms that are ready to be photographed, whether built in or from a building."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import shapely

from faceplate_renderer.dice import Dice
from faceplate_renderer.library import Library
from faceplate_renderer.lighting import Interior
from faceplate_renderer.mounting import mount_fixtures
from faceplate_renderer.rays import Caster
from faceplate_renderer.recipe import Recipe
from faceplate_renderer.rooms.settings import SETTINGS, build_room
from faceplate_renderer.scene import Fixture, Floats, Part


class Venue(NamedTuple):
    """One room. Its name is the `room` of the things in it."""

    name: str
    outline: shapely.Polygon
    interior: Interior


@dataclass
class Stage:
    """Its floor is at z = 0."""

    setting: str
    room: str
    parts: list[Part]
    things: list[Fixture]
    classes: Collection[str]
    venues: list[Venue]
    """The rooms to photograph."""
    neighbours: list[Venue] = field(default_factory=list)
    doors: list[Part] = field(default_factory=list)
    """A walk opens those that it passes through."""
    origin: Floats = field(default_factory=lambda: np.zeros(3))

    @property
    def sorted_things(self) -> tuple[list[Fixture], list[Fixture]]:
        """Those that are labelled, and the look-alikes."""
        fixtures = [thing for thing in self.things if thing.label in self.classes]
        return fixtures, [thing for thing in self.things if thing.label not in self.classes]

    def caster(self, subjects: Sequence[Fixture] = ()) -> Caster:
        """Subject i is mesh i + 1, and all else is mesh 0."""
        rest = [part for thing in self.things if thing not in subjects for part in thing.parts]
        return Caster([[*self.parts, *self.doors, *rest], *(subject.parts for subject in subjects)])

    def is_indoors(self, point: Floats) -> bool:
        """A clear view is not enough: a camera could have one through a window, or from a stairwell."""
        outlines = [venue.outline for venue in (*self.venues, *self.neighbours)]
        return bool(np.any(shapely.contains_xy(outlines, point[0], point[1])))


def stage_built_in(recipe: Recipe, library: Library, dice: Dice) -> Stage:
    name = dice.weighted(recipe.setting_shares())
    room = build_room(SETTINGS[name], library, dice)
    mount_fixtures(room, library.catalogue(), recipe, SETTINGS[name].classes, dice)
    venue = Venue("", shapely.box(0, 0, room.width, room.depth), Interior.of(room))
    return Stage(name, SETTINGS[name].room, room.parts, room.things, recipe.class_shares(), [venue])
