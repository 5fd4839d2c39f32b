"""A stored building, with its geometry."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from faceplate.v1.bim_pb2 import Building
from faceplate_renderer.buildings.rooms import Rooms
from faceplate_renderer.meshes import unpack
from faceplate_renderer.rays import Caster
from faceplate_renderer.scene import Floats, Part, bounds

STRUCTURE = ("wall", "slab")
OPAQUE = (*STRUCTURE, "door", "joinery", "furniture", "other")


class Site:
    """Its parts count from `origin`; its rooms and fixtures are in the building's own coordinates."""

    def __init__(self, building: Building, mesh: bytes) -> None:
        self.building, self.rooms, self.origin = building, Rooms(building.rooms), np.array(building.origin)
        self.groups = unpack(mesh)
        self._boxes = {
            role: np.reshape([bounds([part]) for part in self.groups[role]], (-1, 2, 3)) for role in (*OPAQUE, "glass")
        }

    @staticmethod
    @lru_cache(1)
    def load(folder: Path) -> "Site":
        return Site(Building.FromString((folder / "building").read_bytes()), (folder / "mesh").read_bytes())

    def within(self, role: str, low: Floats, high: Floats) -> list[Part]:
        """Return the parts that reach into a box of the building."""
        boxes = self._boxes[role] + self.origin
        reaching = ((boxes[:, 0] < high) & (boxes[:, 1] > low)).all(axis=1)
        return [self.groups[role][index] for index in np.flatnonzero(reaching)]

    def caster(self, roles: Sequence[str]) -> Caster:
        return Caster([[part for role in roles for part in self.groups[role]]])
