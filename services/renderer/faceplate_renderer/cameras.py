"""Places cameras where a person could hold one, with a clear view of a subject."""

import math
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from faceplate_renderer.dice import Dice
from faceplate_renderer.rays import Caster
from faceplate_renderer.recipe import DISTANCES, Recipe, reweighted
from faceplate_renderer.scene import Camera, Fixture, Floats, shift, turn

DISTANCES_M = {"close": (0.25, 0.6), "near": (0.6, 1.5), "mid": (1.5, 3.0), "far": (3.0, 7.0)}
_AXES = np.vstack([np.eye(3), -np.eye(3)])
_ATTEMPTS = 400
_ATTEMPTS_PER_CLASS = 25


def held(position: Floats, yaw: float, pitch: float, roll: float) -> Floats:
    """Return the pose of a camera that looks along y until it is turned. Angles are in degrees."""
    return np.asarray(shift(*position) @ turn("z", yaw) @ turn("x", pitch - 90) @ turn("z", roll))


class Photographer:
    """Walks round one room, and favours the fixtures that it has not yet photographed."""

    def __init__(
        self,
        caster: Caster,
        fixtures: Sequence[Fixture],
        others: Sequence[Fixture],
        recipe: Recipe,
        is_indoors: Callable[[Floats], bool],
    ) -> None:
        """Mesh i + 1 of the caster is fixture i."""
        self._is_indoors = is_indoors
        self._caster, self._fixtures, self._others, self._recipe = caster, fixtures, others, recipe
        self._times_seen: Counter[int] = Counter()

    def next_camera(self, dice: Dice) -> Camera | None:
        empty = dice.chance(self._recipe.empty_share)
        band = dice.weighted(reweighted(DISTANCES, self._recipe.distances))
        wanted = 1 if empty or band == "close" else 3
        candidates: list[tuple[Camera, list[int]]] = []
        for attempt in range(_ATTEMPTS):
            if attempt % _ATTEMPTS_PER_CLASS == 0:
                if candidates:
                    break
                subjects = self._subjects(dice, empty=empty)
            low, high = DISTANCES_M[band]
            # A room may be too small for the distance, or too full for an empty view, so late attempts come closer.
            distance = max(0.25, dice.log_uniform(low, high) * min(1, 2 - 2 * attempt / _ATTEMPTS))
            camera = self._aim(dice.weighted(subjects), distance, dice)
            if camera and (seen := self._in_view(camera)) is not None and bool(seen) != empty:
                candidates.append((camera, seen))
                if len(candidates) == wanted:
                    break
        if not candidates:
            return None
        camera, seen = max(candidates, key=lambda each: sum(0.4 ** self._times_seen[mesh] for mesh in each[1]))
        self._times_seen.update(seen)
        return camera

    def _subjects(self, dice: Dice, *, empty: bool) -> dict[Fixture, float]:
        """Choose a class, giving the rare ones more than their share, and weigh its members."""
        weights = {fixture: 0.5 ** self._times_seen[mesh] for mesh, fixture in enumerate(self._fixtures, 1)}
        if empty and self._others:
            weights = dict.fromkeys(self._others, 1.0)
        counts = Counter(thing.label for thing in weights)
        label = dice.weighted({label: count**0.7 for label, count in counts.items()})
        return {thing: weight for thing, weight in weights.items() if thing.label == label}

    def _aim(self, subject: Fixture, distance: float, dice: Dice) -> Camera | None:
        """Try one viewpoint. Return None if it is out of reach, cramped or has something in the way."""
        facing, target = subject.pose[:3, 2], subject.centre
        rise = (
            dice.uniform(0.9, 1.8) - target[2] if distance > 1 or dice.chance(0.4) else distance * dice.gauss(0.1, 0.3)
        )
        swing = dice.uniform(0, math.tau) if abs(facing[2]) > 0.9 else max(-1.25, min(1.25, dice.gauss(0, 0.6)))
        bearing = math.atan2(facing[1], facing[0]) + swing
        if abs(rise) > distance * 0.92 or subject.length_m > distance * 1.1:
            return None
        level = math.sqrt(distance**2 - rise**2)
        outward = np.array([level * math.cos(bearing), level * math.sin(bearing), rise]) / distance
        position, clear = target + outward * distance, min(subject.length_m * 0.6, 0.2)
        if not 0.2 < position[2] < 2.3 or self._caster.cast(target + outward * clear, [outward])[1][0] < distance:
            return None
        if self._caster.cast(position, _AXES)[1].min() < 0.12 or not self._is_indoors(position):
            return None
        recipe = self._recipe
        field = math.radians(dice.triangular(24, 76, 44) if distance < 0.6 else dice.triangular(45, 100, 62))
        focal = max(recipe.width, recipe.height) / 2 / math.tan(field / 2)
        if subject.length_m * focal / distance > 1.1 * max(recipe.width, recipe.height):
            return None
        slack = 0.4 * max(0.15, 1 - subject.length_m * focal / distance / min(recipe.width, recipe.height))
        yaw = math.degrees(bearing + math.atan(dice.spread(slack) * recipe.width / focal)) + 90
        pitch, leeway = -math.degrees(math.asin(outward[2])), math.degrees(math.atan(slack * recipe.height / focal))
        # People hold a camera as level as the subject allows.
        pitch = float(np.clip(dice.gauss(-6, 9), pitch - leeway, pitch + leeway))
        roll = dice.gauss(0, 16 if dice.chance(0.25 if distance < 1.5 else 0.04) else 1.5)
        return Camera(recipe.width, recipe.height, focal, held(position, yaw, pitch, roll))

    def _in_view(self, camera: Camera) -> list[int] | None:
        """Return the fixtures that a coarse look finds, or None if something close blocks much of the view."""
        meshes, depth = self._caster.look(camera, np.linspace(0, camera.width, 64), np.linspace(0, camera.height, 48))
        if np.mean(depth < np.median(depth) * 0.3) > 0.2:
            return None
        return list(np.unique(meshes[meshes > 0]).tolist())
