"""A room being furnished, which knows what space is left on its walls and floor."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from faceplate_renderer.catalogue.style import Zone
from faceplate_renderer.dice import Dice
from faceplate_renderer.scene import Fixture, Floats, Part, bounds, moved, shift, transform, turn
from faceplate_renderer.shapes import Span

UPRIGHT = turn("x", 90)
"""Stands a thing that was modelled with y up in the world, where z is up."""


class Rectangle(NamedTuple):
    x: Span
    y: Span

    def overlaps(self, other: "Rectangle") -> bool:
        return all(mine[0] < theirs[1] and theirs[0] < mine[1] for mine, theirs in zip(self, other, strict=True))


@dataclass
class Piece:
    """Plain parts, and things that have a class or could be given one, in one frame."""

    parts: list[Part] = field(default_factory=list)
    things: list[Fixture] = field(default_factory=list)

    def add(self, *parts: Part) -> None:
        self.parts += parts

    def fit(self, label: str, style: str, parts: list[Part], pose: Floats) -> None:
        self.things.append(Fixture(label, style, moved(parts, pose), pose))

    def include(self, other: "Piece", pose: Floats) -> None:
        self.parts += moved(other.parts, pose)
        self.things += [replace(each, parts=moved(each.parts, pose), pose=pose @ each.pose) for each in other.things]


@dataclass(eq=False)
class Face:
    """A wall, ceiling or side of an island that things can be mounted on. Its origin is its lower left corner."""

    pose: Floats
    width: float
    height: float
    taken: list[Rectangle] = field(default_factory=list)
    openings: list[Rectangle] = field(default_factory=list)

    def is_free(self, area: Rectangle) -> bool:
        inside = area.x[0] >= 0 and area.x[1] <= self.width and area.y[0] >= -0.01 and area.y[1] <= self.height
        return inside and not any(map(area.overlaps, self.taken))


class Spot(NamedTuple):
    """Where on a face the things of one zone have their centres, or their feet if they stand."""

    zone: Zone
    face: Face
    area: Rectangle


class Surfaces(Piece):
    """The walls and ceiling of a room of any shape, and where on them things may go."""

    def __init__(self) -> None:
        super().__init__()
        self.spots: list[Spot] = []

    def offer(self, face: Face, zone: Zone, y: Span, x: Span | None = None) -> None:
        self.spots.append(Spot(zone, face, Rectangle(x or (0, face.width), y)))

    def offer_ceiling(self, ceiling: Face) -> None:
        self.offer(ceiling, "ceiling", (0.3, ceiling.height - 0.3), (0.3, ceiling.width - 0.3))

    def offer_wall(self, wall: Face) -> None:
        self.offer(wall, "floor", (0.0, 0.0))
        self.offer(wall, "skirting", (0.12, 0.25))
        self.offer(wall, "low", (0.24, 0.5))
        self.offer(wall, "reach", (0.95, 1.4))
        self.offer(wall, "eye", (1.4, 1.85))
        self.offer(wall, "high", (2.1, wall.height - 0.1))


class Room(Surfaces):
    def __init__(self, width: float, depth: float, height: float) -> None:
        super().__init__()
        self.width, self.depth, self.height = width, depth, height
        corners = ((0, depth), (width, depth), (width, 0), (0, 0))
        self.walls = [
            Face(shift(*corner) @ turn("z", -90 * side) @ UPRIGHT, (width, depth)[side % 2], height)
            for side, corner in enumerate(corners)
        ]
        self.ceiling = Face(shift(0, depth, height) @ turn("x", 180), width, depth)
        self.offer_ceiling(self.ceiling)
        self.task_lights: list[Floats] = []
        self._footprints: list[Rectangle] = []
        for wall in self.walls:
            self.offer_wall(wall)

    def put(self, piece: Piece, wall: Face, x: float) -> bool:
        """Put a piece with its back to a wall and its origin at x, unless something is in the way."""
        low, high = bounds(piece.parts)
        area = Rectangle((x + low[0], x + high[0]), (low[1], high[1]))
        if not wall.is_free(area) or not self._take_floor(piece, wall.pose @ shift(x), 0):
            return False
        wall.taken.append(area)
        return True

    def stand(self, piece: Piece, dice: Dice) -> tuple[Face, float] | None:
        """Put a piece against any wall that has room, and return where."""
        for _ in range(25):
            wall = dice.choice(self.walls)
            x = dice.uniform(0, wall.width)
            if self.put(piece, wall, x):
                return wall, x
        return None

    def stand_free(self, piece: Piece, dice: Dice, *, square: bool = False) -> Floats | None:
        """Put a piece out on the floor if there is room, and return its pose."""
        for _ in range(15):
            heading = turn("z", dice.pick(0, 90, 180, 270) if square else dice.uniform(0, 360))
            pose = shift(dice.uniform(0, self.width), dice.uniform(0, self.depth)) @ heading @ UPRIGHT
            if self._take_floor(piece, pose, 0.35):
                return pose
        return None

    def reserve(self, wall: Face, x: Span, depth: float) -> None:
        """Keep loose furniture off the floor along part of a wall."""
        self._footprints.append(_footprint(wall.pose, np.array([x[0], 0, 0]), np.array([x[1], 0, depth]), 0))

    def _take_floor(self, piece: Piece, pose: Floats, gap: float) -> bool:
        footprint = _footprint(pose, *bounds(piece.parts), gap - 0.02)
        (left, right), (near, far) = footprint
        inside = min(left, near) > -0.2 + gap and right < self.width + 0.2 - gap and far < self.depth + 0.2 - gap
        if not inside or any(map(footprint.overlaps, self._footprints)):
            return False
        self._footprints.append(footprint)
        self.include(piece, pose)
        return True


def _footprint(pose: Floats, low: Floats, high: Floats, margin: float) -> Rectangle:
    corners = transform(pose, np.array([(x, 0, z) for x in (low[0], high[0]) for z in (low[2], high[2])]))
    (left, near, _), (right, far, _) = corners.min(axis=0) - margin, corners.max(axis=0) + margin
    return Rectangle((left, right), (near, far))
