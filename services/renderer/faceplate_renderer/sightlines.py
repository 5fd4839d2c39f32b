"""What it takes for a fixture to be in clear view."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from faceplate_renderer.rays import Caster
from faceplate_renderer.scene import Fixture, Floats, bounds, moved, transform

FARTHEST_M = 3.0
WIDEST_DEGREES = 60
_CENTRE_AND_CORNERS = np.array([(0, 0), (-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)])
_PROUD_M = 0.01


def faces(
    centre: Floats, front: Floats, eyes: Floats, farthest_m: float = FARTHEST_M, degrees: float = WIDEST_DEGREES
) -> NDArray[np.bool_]:
    """Say for each eye whether it is near enough to a thing, and enough in front of it."""
    offsets = eyes - centre
    distances = np.linalg.norm(offsets, axis=-1)
    return np.asarray((distances <= farthest_m) & (offsets @ front >= distances * math.cos(math.radians(degrees))))


class Target(NamedTuple):
    """The front of a thing: its centre, then its corners."""

    points: Floats
    front: Floats

    @classmethod
    def at(cls, pose: Floats, width: float, height: float) -> "Target":
        local = np.column_stack([_CENTRE_AND_CORNERS * (width, height), np.full(5, _PROUD_M)])
        return cls(transform(pose, local), pose[:3, 2])

    @classmethod
    def on(cls, fixture: Fixture) -> "Target":
        low, high = bounds(moved(fixture.parts, np.linalg.inv(fixture.pose)))
        pose = fixture.pose.copy()
        pose[:3, 3] = transform(fixture.pose, np.array([*(low + high)[:2] / 2, high[2]]))
        return cls.at(pose, *(high - low)[:2])

    def shows_to(
        self, eyes: Floats, caster: Caster, farthest_m: float = FARTHEST_M, degrees: float = WIDEST_DEGREES
    ) -> NDArray[np.bool_]:
        """Say for each eye whether it has a clear view, if it looks this way."""
        clear = faces(self.points[0], self.front, eyes, farthest_m, degrees)
        if clear.any():
            near = eyes[clear][:, None]
            clear[clear] = (caster.cast(near, self.points - near)[1] >= 1).all(axis=1)
        return clear
