"""The walls and ceiling of a real room, as places to mount things."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
import shapely

from faceplate_renderer.rays import Caster
from faceplate_renderer.rooms.room import Face, Rectangle, Surfaces
from faceplate_renderer.scene import Fixture, Floats, facing, shift, transform, turn

_PROBE_M = 0.35
_FLAT_M = 0.002
_SHORTEST_WALL_M = 0.4


@dataclass(eq=False)
class _RealFace(Face):
    """Rays find its doors and windows, and the furniture before it. The caster's mesh 0 is the structure."""

    caster: Caster = field(kw_only=True)

    def depths(self, area: Rectangle) -> Floats:
        """Return how far behind this face the structure lies at points of an area, or NaN where it does not show."""
        across, up = np.meshgrid(np.linspace(*area.x, 5), np.linspace(*area.y, 5).clip(min=0.05))
        probes = transform(self.pose, np.column_stack([across.ravel(), up.ravel(), np.full(25, _PROBE_M)]))
        meshes, reach = self.caster.cast(probes, -self.pose[:3, 2])
        return np.where((meshes == 0) & (reach < 2 * _PROBE_M), reach - _PROBE_M, np.nan)

    def is_free(self, area: Rectangle) -> bool:
        return super().is_free(area) and bool((np.abs(self.depths(area)) < _FLAT_M).all())

    def settle(self, things: Sequence[Fixture]) -> bool:
        """Move onto the structure, and keep clear of what is mounted there. Say whether there is any."""
        depths = self.depths(Rectangle((0.1, self.width - 0.1), (0.3, self.height - 0.3)))
        if np.isnan(depths).all():
            return False
        self.pose = self.pose @ shift(z=-np.nanquantile(depths, 0.5, method="nearest"))
        for thing in things:
            corners = transform(np.linalg.inv(self.pose), thing.corners)
            low, high = corners.min(axis=0) - 0.08, corners.max(axis=0) + 0.08
            if low[2] < 0 < high[2]:
                self.taken.append(Rectangle((low[0], high[0]), (low[1], high[1])))
        return True


def real_surfaces(
    outline: shapely.Polygon, height: float, caster: Caster, things: Sequence[Fixture]
) -> Surfaces | None:
    """Return nothing for a space with no walls. The outline runs anticlockwise."""
    room = Surfaces()
    for start, end in pairwise(shapely.get_coordinates(outline.exterior)):
        if (width := float(np.linalg.norm(end - start))) >= _SHORTEST_WALL_M:
            inward = np.array([start[1] - end[1], end[0] - start[0], 0]) / width
            wall = _RealFace(shift(*end) @ facing(inward), width, height, caster=caster)
            if wall.settle(things):
                room.offer_wall(wall)
    if not room.spots:
        return None
    left, near, right, far = outline.bounds
    ceiling = _RealFace(shift(left, far, height) @ turn("x", 180), right - left, far - near, caster=caster)
    ceiling.settle(things)
    room.offer_ceiling(ceiling)
    return room
