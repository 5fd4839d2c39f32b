"""Lights a room for one view."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from faceplate_renderer.dice import Dice
from faceplate_renderer.rooms.room import Room
from faceplate_renderer.scene import Camera, Colour, Floats, Light, View, shift, turn

# Linear RGB, as a camera's white balance leaves them.
_WARM: Colour = (1.0, 0.72, 0.45)
_COLD: Colour = (0.8, 0.92, 1.0)
_NEUTRAL: Colour = (1.0, 0.98, 0.95)


class Interior(NamedTuple):
    """Where a room's light can come from."""

    area_m2: float
    ceiling_spot: Callable[[Dice], tuple[float, float, float]]
    windows: Sequence[tuple[Floats, float]]
    """The pose of a panel of daylight just inside each, and its size."""
    task_lights: Sequence[Floats] = ()

    @classmethod
    def of(cls, room: Room) -> "Interior":
        return cls(
            room.width * room.depth,
            lambda dice: (room.width * dice.uniform(0.25, 0.75), room.depth * dice.uniform(0.25, 0.75), room.height),
            [
                (wall.pose @ shift(sum(x) / 2, sum(y) / 2, 0.12), min(x[1] - x[0], y[1] - y[0]))
                for wall in room.walls
                for x, y in wall.openings
            ],
            room.task_lights,
        )


def light_view(room: Interior, camera: Camera, lighting: str, dice: Dice) -> View:
    tint = _tint(dice, {"warm": _WARM, "dim": _WARM, "cold": _COLD}.get(lighting, _NEUTRAL))
    watts = room.area_m2 * dice.log_uniform(1, 5)
    lights = _daylight(room, dice, watts) if lighting == "daylight" else []
    if lighting == "flash":
        flash = camera.to_world @ shift(dice.spread(0.03), -dice.uniform(0.02, 0.08))
        lights = [Light("bulb", flash, _NEUTRAL, dice.log_uniform(40, 160), 0.01)]
    count = 1 if lights else dice.randint(1, 2)
    lights += [_ceiling_light(room, dice, tint, watts * (0.4 if lights else 1.5 / count)) for _ in range(count)]
    if room.task_lights and dice.chance(0.3):
        ahead = camera.position + camera.to_world[:3, 2] * 1.5
        nearest = sorted(room.task_lights, key=lambda pose: math.dist(pose[:3, 3], ahead))[:2]
        lights += [Light("panel", pose, _tint(dice, _WARM), dice.uniform(0.5, 2), 0.12) for pose in nearest]
    brightness = dice.uniform(0.28, 0.42) if lighting == "dim" else dice.uniform(0.43, 0.74)
    return View(camera, lighting, lights, brightness)


def _tint(dice: Dice, colour: Colour) -> Colour:
    power = dice.uniform(0.3, 1.1)
    return (colour[0] ** power, colour[1] ** power, colour[2] ** power)


def _ceiling_light(room: Interior, dice: Dice, tint: Colour, watts: float) -> Light:
    x, y, height = room.ceiling_spot(dice)
    if dice.chance(0.55):
        return Light("bulb", shift(x, y, height - dice.uniform(0.35, 0.8)), tint, watts * 2, dice.uniform(0.03, 0.2))
    return Light("panel", shift(x, y, height - 0.12) @ turn("x", 180), tint, watts * 0.7, dice.uniform(0.15, 0.9))


def _daylight(room: Interior, dice: Dice, watts: float) -> list[Light]:
    if not room.windows:
        return []
    pose, size = dice.choice(room.windows)
    lights = [Light("panel", pose, _tint(dice, _COLD), watts, size)]
    if dice.chance(0.25):
        slant = pose @ turn("y", dice.spread(55)) @ turn("x", dice.uniform(10, 45))
        lights.append(Light("sun", slant, _tint(dice, (1, 0.9, 0.75)), dice.uniform(3, 8), 0.01))
    return lights
