"""Finds a building's rooms by place and by name."""

import difflib
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import shapely

from faceplate.errors import InvalidInput
from faceplate.v1.bim_pb2 import Room
from faceplate_renderer.kinds import words_of
from faceplate_renderer.scene import Floats

_HEADROOM_M = 0.35
"""A space is often modelled a little short of its ceiling."""


def outline_of(room: Room, origin: Sequence[float] | Floats = (0, 0)) -> shapely.Polygon:
    return shapely.Polygon(np.reshape(room.outline, (-1, 2)) - origin[:2])


class Rooms:
    def __init__(self, rooms: Sequence[Room]) -> None:
        self.all = list(rooms)
        self._outlines = [outline_of(room) for room in rooms]
        self._tree = shapely.STRtree(self._outlines)

    def at(self, point: Floats, slack_m: float = 0.01) -> Room | None:
        """Return the room that a point is in, or nearest to. Of rooms within rooms, it is the smallest."""
        place = shapely.Point(point[:2])

        def misfit(index: int) -> tuple[float, float]:
            room, outline = self.all[index], self._outlines[index]
            beyond = max(0, room.floor - point[2], point[2] - room.ceiling)
            return round(outline.distance(place) + beyond, 3), outline.area * (room.ceiling - room.floor)

        near = self._tree.query(place, "dwithin", slack_m).tolist()
        level = [n for n in near if self.all[n].floor - slack_m <= point[2] <= self.all[n].ceiling + _HEADROOM_M]
        return self.all[min(level, key=misfit)] if level else None

    @cached_property
    def _by_name(self) -> dict[str, list[Room]]:
        named: dict[str, list[Room]] = {}
        for room in self.all:
            for name in {_key(room.number), _key(room.name.removeprefix(room.number))} - {""} | {_key(room.name)}:
                named.setdefault(name, []).append(room)
        return named

    def named(self, name: str) -> list[Room]:
        """Return the rooms that have this number, or name, or both. Punctuation counts only to tell 1.01 from -1.01."""

        def fit(room: Room) -> tuple[bool, ...]:
            return room.name == name, room.number == name, _key(room.name) == _key(name)

        alike = self._by_name.get(_key(name), [])
        best = max(map(fit, alike), default=())
        return [room for room in alike if fit(room) == best]

    def get(self, name: str) -> Room:
        if len(rooms := self.named(name)) == 1:
            return rooms[0]
        if rooms:
            raise InvalidInput(f"{name[:80]!r} may be {' or '.join(room.name for room in rooms)}. Give its number.")
        close = difflib.get_close_matches(name, [room.name for room in self.all], 1)
        hint = f"Did you mean {close[0]}?" if close else "`faceplate building show` lists its rooms."
        raise InvalidInput(f"The building has no room {name[:80]!r}. {hint}")


def _key(name: str) -> str:
    return words_of(name).replace(" ", "")
