"""A scene as plain data: triangles, surfaces, lights and cameras, in metres with z up.

A thing is modelled in its own frame, with x to the right, y up and z out of what it is mounted on.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Picture = NDArray[np.uint8]
"""Rows from the top, of sRGB pixels."""
Colour = tuple[float, float, float]
"""sRGB, from 0 to 1."""
Finish = Literal["matte", "gloss", "metal", "glow"]


@dataclass(frozen=True, eq=False)
class Surface:
    """What a part is made of. The picture multiplies the colour; on a part with no uv it repeats."""

    colour: Colour = (1.0, 1.0, 1.0)
    finish: Finish = "matte"
    roughness: float = 0.35
    picture: Picture | None = None
    repeat_m: float = 1.0

    def shaded(self, factor: float) -> "Surface":
        red, green, blue = (channel * factor for channel in self.colour)
        return replace(self, colour=(red, green, blue))


def shift(x: float = 0, y: float = 0, z: float = 0) -> Floats:
    return np.array([[1, 0, 0, x], [0, 1, 0, y], [0, 0, 1, z], [0, 0, 0, 1.0]])


def turn(axis: Literal["x", "y", "z"], degrees: float) -> Floats:
    first, second = {"x": (1, 2), "y": (2, 0), "z": (0, 1)}[axis]
    matrix = np.eye(4)
    matrix[first, first] = matrix[second, second] = math.cos(math.radians(degrees))
    matrix[second, first] = math.sin(math.radians(degrees))
    matrix[first, second] = -matrix[second, first]
    return matrix


def scale(factor: float) -> Floats:
    return np.diag([factor, factor, factor, 1.0])


def transform(matrix: Floats, points: Floats) -> Floats:
    return np.asarray(points @ matrix[:3, :3].T + matrix[:3, 3])


class Part(NamedTuple):
    """A triangle mesh of one surface."""

    surface: Surface
    vertices: Floats
    triangles: NDArray[np.int32]
    uv: Floats | None = None

    def at(self, x: float = 0, y: float = 0, z: float = 0) -> "Part":
        return Part(self.surface, np.add(self.vertices, (x, y, z)), self.triangles, self.uv)

    def moved(self, matrix: Floats) -> "Part":
        return Part(self.surface, transform(matrix, self.vertices), self.triangles, self.uv)

    def turned(self, axis: Literal["x", "y", "z"], degrees: float) -> "Part":
        return self.moved(turn(axis, degrees))


def moved(parts: Iterable[Part], matrix: Floats) -> list[Part]:
    return [part.moved(matrix) for part in parts]


def bounds(parts: Sequence[Part]) -> tuple[Floats, Floats]:
    vertices = np.concatenate([part.vertices for part in parts])
    return vertices.min(axis=0), vertices.max(axis=0)


def merged(parts: Sequence[Part]) -> tuple[Floats, NDArray[np.int32]]:
    """Return the vertices and triangles of one mesh that holds all the parts, in order."""
    firsts = np.cumsum([0, *(len(part.vertices) for part in parts)]).tolist()
    triangles = [part.triangles + first for part, first in zip(parts, firsts, strict=False)]
    return np.concatenate([part.vertices for part in parts]), np.concatenate(triangles)


def area_vectors(part: Part) -> Floats:
    """Return each triangle's normal, as long as the triangle is large."""
    first, second, third = part.vertices[part.triangles.T]
    return np.asarray(np.cross(second - first, third - first) / 2)


def facing(front: Floats) -> Floats:
    """Return the upright pose of a thing in the world that faces along a unit vector."""
    above = np.array([0, 1.0, 0] if abs(front[2]) > 0.9 else [0, 0, 1.0])
    up = above - front * (above @ front)
    return standing(up / np.linalg.norm(up), front)


def standing(up: Floats, front: Floats) -> Floats:
    """Return the pose whose y and z are these unit vectors."""
    pose = np.eye(4)
    pose[:3, :3] = np.column_stack([np.cross(up, front), up, front])
    return pose


@dataclass(frozen=True, eq=False)
class Fixture:
    """A thing that has a class or could be given one. Its parts are in world coordinates."""

    label: str
    style: str
    parts: Sequence[Part]
    pose: Floats
    colour: str = ""
    orientation: str = "upright"
    room: str = ""
    global_id: str = ""

    @cached_property
    def corners(self) -> Floats:
        low, high = bounds(self.parts)
        return np.array(list(product(*zip(low, high, strict=True))))

    @cached_property
    def centre(self) -> Floats:
        return np.asarray(self.corners.mean(axis=0))

    @cached_property
    def length_m(self) -> float:
        return float(np.ptp(self.corners, axis=0).max())


@dataclass(frozen=True, eq=False)
class Light:
    """A bulb, a square panel or the sun. Panels and the sun shine along their pose's z."""

    kind: Literal["bulb", "panel", "sun"]
    pose: Floats
    colour: Colour
    watts: float
    size_m: float


@dataclass(frozen=True, eq=False)
class Camera:
    """A pinhole with x right, y down and z forward. The first pixel's centre is at (0.5, 0.5)."""

    width: int
    height: int
    focal_px: float
    to_world: Floats

    @property
    def position(self) -> Floats:
        return self.to_world[:3, 3]

    def project(self, points: Floats) -> tuple[Floats, Floats]:
        """Return the pixel coordinates and depths of world points. Those behind land far off the frame."""
        local = (points - self.position) @ self.to_world[:3, :3]
        pixels = local[:, :2] / np.maximum(local[:, 2:], 1e-3) * self.focal_px
        return np.add(pixels, (self.width / 2, self.height / 2)), local[:, 2]


@dataclass(frozen=True, eq=False)
class View:
    camera: Camera
    lighting: str
    lights: Sequence[Light]
    brightness: float = 0.5
    """The sRGB grey that the frame is exposed to, on average."""


@dataclass(frozen=True, eq=False)
class Scene:
    """A room and the views of it. Fixture i has instance id i + 1; look-alikes are never labelled."""

    setting: str
    backdrop: Sequence[Part]
    fixtures: Sequence[Fixture]
    lookalikes: Sequence[Fixture]
    sky: NDArray[np.float32]
    """What the windows look out on: a panorama in linear RGB."""
    views: Sequence[View]
    surroundings: NDArray[np.float32] | None = None
    """A panorama, with a mean of 1, that shapes and colours the ambient light."""
    room: str = ""
    origin: Floats = field(default_factory=lambda: np.zeros(3))
    """Where the scene's origin is in its building, whose own coordinates may be too large for float32."""

    @property
    def unlabelled(self) -> list[Part]:
        return [*self.backdrop, *(part for thing in self.lookalikes for part in thing.parts)]

    @property
    def parts(self) -> list[Part]:
        return [*self.unlabelled, *(part for fixture in self.fixtures for part in fixture.parts)]
