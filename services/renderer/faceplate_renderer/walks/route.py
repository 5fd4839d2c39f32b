"""Leads a camera round rooms until each thing in them has been seen well."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from faceplate_renderer.rays import Caster
from faceplate_renderer.scene import Floats
from faceplate_renderer.sightlines import Target
from faceplate_renderer.walks.floor import Floor

TURN_DEGREES = 12.5
STRIDE_M = 0.22
_NEAREST_M, _BEST_M, _FARTHEST_M = 1.0, 1.5, 2.5
_BASELINE_M = 0.35
_AIM_DEGREES = np.array([13, 11])
"""A thing that is this near the middle of the picture, across and up, needs no more turning."""
_FRAME_DEGREES = np.array([26, 20])
_RESTING_PITCH = -12
_LEGS = 5


class Step(NamedTuple):
    position: Floats
    aim: Floats
    """Heading from x, and pitch, in degrees."""


@dataclass(eq=False)
class Sight:
    """Something to see in some frames. If in more than two, then from places far enough apart to triangulate it."""

    target: Target
    frames: int
    costs: Floats
    """Of looking at it from each place, in metres of walking. It is infinite where the view is not clear."""
    seen_from: list[Floats] = field(default_factory=list)

    @classmethod
    def of(cls, target: Target, frames: int, floor: Floor, caster: Caster) -> "Sight":
        offsets = floor.places - target.points[0]
        distances = np.linalg.norm(offsets, axis=1)
        clear = target.shows_to(floor.places, caster, _FARTHEST_M - 0.1, 54) & (distances > 0.5)
        if not clear.any() and len(target.points) > 1:  # A glimpse past the furniture will have to do.
            return cls.of(target._replace(points=target.points[:1]), frames, floor, caster)
        steep = (np.abs(offsets[:, 2]) / distances - 0.7).clip(min=0)
        slant = 1 - offsets @ target.front / distances
        costs = np.abs(distances - _BEST_M) + 6 * (distances < _NEAREST_M) + 10 * steep + 1.5 * slant
        return cls(target, frames, np.where(clear, costs + floor.awkwardness / 2, np.inf))

    @property
    def done(self) -> bool:
        if len(self.seen_from) < self.frames:
            return False
        return self.frames <= 2 or bool(np.linalg.norm(np.ptp(self.seen_from, axis=0)) >= _BASELINE_M)


class Walker:
    def __init__(self, floor: Floor, caster: Caster, sights: Sequence[Sight], first: Sight) -> None:
        self._floor, self._caster, self._sights = floor, caster, sights
        self._place = int(first.costs.argmin())
        self._aim = _bearing(first.target.points[0] - floor.places[self._place])

    def tour(self, sights: Sequence[Sight]) -> Iterator[Step]:
        """See these afresh, always turning to the one that takes fewest frames, and then the first of them again."""
        for sight in sights:
            sight.seen_from.clear()
        pending, fixtures = list(sights), []
        while pending := [sight for sight in pending if not sight.done]:
            efforts, _ = self._floor.ways_from(self._place)
            pending.remove(sight := min(pending, key=lambda sight: self._frames_to(sight, efforts)))
            yield from self._see(sight)
            fixtures += [sight] * (sight.frames > 2)
        for sight in fixtures[:1] if len(fixtures) > 1 else ():
            sight.seen_from.clear()
            yield from self._see(sight)

    def _frames_to(self, sight: Sight, efforts: Floats) -> float:
        place = int((efforts + sight.costs).argmin())
        across, up = _turn(self._aim, _bearing(sight.target.points[0] - self._floor.places[place]))
        # Keeping to one direction sweeps the room, and leaves nothing to come back for.
        return float(max(efforts[place] / STRIDE_M, math.hypot(across * (1.8 if across > 0 else 1), up) / TURN_DEGREES))

    def _see(self, sight: Sight) -> Iterator[Step]:
        places, centre = self._floor.places, sight.target.points[0]
        for _ in range(_LEGS):
            efforts, before = self._floor.ways_from(self._place)
            start = sight.seen_from[0] if sight.seen_from else places[self._place]
            too_near = np.linalg.norm(places - start, axis=1) < _BASELINE_M + 0.1
            costs = efforts + sight.costs + 20 * too_near + 10 * (efforts < 0.1)
            if sight.done or np.isinf(costs.min()):
                return
            self._place = int(costs.argmin())
            path = self._floor.path(before, self._place)
            along = np.concatenate([[0], np.linalg.norm(np.diff(path, axis=0), axis=1).cumsum()])
            turning = np.linalg.norm(_turn(self._aim, _bearing(centre - path[-1]))) / TURN_DEGREES
            count = math.ceil(max(along[-1] / STRIDE_M, turning, sight.frames - len(sight.seen_from), 1))
            for reached in np.linspace(0, along[-1], count + 1)[1:]:
                position, ahead = (_along(path, along, each) for each in (reached, reached + 1))
                hidden = along[-1] - reached > 2 and self._caster.cast(position, [centre - position])[1][0] < 1
                yield self._step(position, ahead if hidden else centre)

    def _step(self, position: Floats, subject: Floats) -> Step:
        wanted = _turn(self._aim, _bearing(subject - position))
        turn = np.clip((0, _RESTING_PITCH - self._aim[1]), wanted - _AIM_DEGREES, wanted + _AIM_DEGREES)
        self._aim = self._aim + turn * min(1, TURN_DEGREES / (float(np.linalg.norm(turn)) + 1e-9))
        for sight in self._sights:
            framed = (np.abs(_turn(self._aim, _bearing(sight.target.points[0] - position))) < _FRAME_DEGREES).all()
            if framed and sight.target.shows_to(position[None], self._caster, _FARTHEST_M, 57)[0]:
                sight.seen_from.append(position)
        return Step(position, self._aim)


def _along(path: Floats, lengths: Floats, reached: float) -> Floats:
    return np.array([np.interp(reached, lengths, axis) for axis in path.T])


def _bearing(offset: Floats) -> Floats:
    return np.degrees([math.atan2(offset[1], offset[0]), math.atan2(offset[2], math.hypot(*offset[:2]))])


def _turn(aim: Floats, wanted: Floats) -> Floats:
    return np.asarray((wanted - aim + 180) % 360 - 180)
