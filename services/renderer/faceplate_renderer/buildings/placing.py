"""Finds which way a model's fixture faces, and where it meets its wall. Exporters agree on no axis for that."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from faceplate.v1.bim_pb2 import ModelFixture
from faceplate_renderer.buildings.rooms import Rooms
from faceplate_renderer.kinds import KINDS, UNKNOWN
from faceplate_renderer.rays import Caster
from faceplate_renderer.scene import Floats, Part, bounds, facing, moved, transform

_STEP_M = 0.1
_LARGEST_GAP_M = 0.2


class Found(NamedTuple):
    label: str
    global_id: str
    parts: Sequence[Part]
    pose: Floats


def place_fixture(found: Found, structure: Caster, origin: Floats, rooms: Rooms) -> ModelFixture:
    """Of its six sides, take the broad one with a room before it and a wall behind. Rays count from `origin`."""
    low, high = bounds(found.parts)
    stretch = np.linalg.norm(found.pose[:3, :3], axis=0)
    sides, centre = np.maximum((high - low) * stretch, 1e-3), transform(found.pose, (low + high) / 2)
    overhead = KINDS.get(found.label, UNKNOWN).mount == "ceiling"

    def reading(axis: int, sign: int) -> tuple[float, ModelFixture]:
        front, half = found.pose[:3, axis] / stretch[axis] * sign, sides[axis] / 2
        probe = centre + front * (half + _STEP_M)
        room = rooms.at(probe)
        surface = half + _STEP_M - float(structure.cast(probe - origin, [-front])[1][0])
        backed = surface > -half - _LARGEST_GAP_M
        usual = float(front[2] < -0.7) if overhead else 2.5 * (abs(front[2]) < 0.7)
        buried = max(0, surface - half) if backed else 0
        score = 4 * bool(room) + 2 * backed + usual + sides.min() / sides[axis] - 15 * buried + 0.01 * sign * axis
        position = centre + front * (surface if backed else -half)
        return score, ModelFixture(room=room.name if room else "", position=position, facing=front)

    _, fixture = max((reading(axis, sign) for axis in range(3) for sign in (1, -1)), key=lambda each: each[0])
    low, high = bounds(moved(found.parts, facing(np.array(fixture.facing)).T @ found.pose))
    fixture.MergeFrom(ModelFixture(label=found.label, global_id=found.global_id, size=(high - low).round(4)))
    return fixture
