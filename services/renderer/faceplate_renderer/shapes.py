"""The few solids that everything built in is made of."""

import math
from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from faceplate_renderer.scene import Finish, Floats, Part, Picture, Surface

Span = tuple[float, float]

_BOX_TRIANGLES = np.array(
    [
        [(a, b, c), (a, c, d)]
        for a, b, c, d in ((0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3))
    ],
    np.int32,
).reshape(-1, 3)
_SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], float)
_QUADRANTS = np.repeat([(1, 1), (-1, 1), (-1, -1), (1, -1)], 7, axis=0)
_CORNER_ANGLES = np.radians([90 * quadrant + 15 * step for quadrant in range(4) for step in range(7)])
_CORNER_ARCS = np.stack([np.cos(_CORNER_ANGLES), np.sin(_CORNER_ANGLES)], axis=1)


@cache
def _fan(count: int) -> NDArray[np.int32]:
    return np.array([(0, corner, corner + 1) for corner in range(1, count - 1)], np.int32)


@cache
def _grid(rows: int, columns: int, closed: bool) -> NDArray[np.int32]:
    row, column = np.mgrid[: rows - 1, : columns - (not closed)]
    here, beside = row * columns + column, row * columns + (column + 1) % columns
    corners = [here, beside, beside + columns, here, beside + columns, here + columns]
    return np.asarray(np.stack(corners, axis=-1).reshape(-1, 3), np.int32)


def sheet(surface: Surface, points: Floats, *, closed: bool = False) -> Part:
    """Return the skin over a grid of points, joined into a sleeve if closed."""
    return Part(surface, points.reshape(-1, 3), _grid(points.shape[0], points.shape[1], closed))


@lru_cache(maxsize=512)
def outline(width: float, height: float, radius: float, z: float = 0) -> Floats:
    """Return points round a centred rectangle with round corners; with a large radius, a circle."""
    radius = min(max(radius, width / 500), width / 2.002, height / 2.002)
    points = np.full((len(_QUADRANTS), 3), float(z))
    points[:, :2] = _QUADRANTS * (width / 2 - radius, height / 2 - radius) + _CORNER_ARCS * radius
    return points


def rectangle(width: float, height: float, z: float = 0) -> Floats:
    return np.array([(x * width, y * height, z) for x, y in _SQUARE - 0.5])


def loft(surface: Surface, *outlines: Floats, capped: bool = True) -> Part:
    """Return the skin through outlines, with a lid on the last."""
    skin = sheet(surface, np.stack(outlines), closed=True)
    if not capped:
        return skin
    # The lid has vertices of its own so that it shades flat.
    lid = _fan(len(outlines[-1])) + len(skin.vertices)
    return Part(surface, np.concatenate([skin.vertices, outlines[-1]]), np.concatenate([skin.triangles, lid]))


def patch(surface: Surface, width: float, height: float, radius: float = 0) -> Part:
    """Return a flat, centred rectangle that faces z."""
    if radius:
        return Part(surface, outline(width, height, radius), _fan(len(_QUADRANTS)))
    return Part(surface, rectangle(width, height), _fan(4))


def decal(picture: Picture, width: float, height: float, finish: Finish = "gloss") -> Part:
    return patch(Surface(finish=finish, picture=picture), width, height)._replace(uv=_SQUARE)


def slab(surface: Surface, width: float, height: float, depth: float, radius: float = 0, bevel: float = 0) -> Part:
    """Return a centred block that stands out along z, with round corners and a softened front edge."""
    if not radius and not bevel:
        return box(surface, (-width / 2, width / 2), (-height / 2, height / 2), (0, depth))
    drop = min(bevel, depth * 0.8)
    steps = [(0, 0), (0, depth - drop), (bevel * 0.3, depth - drop * 0.3), (bevel, depth)]
    rings = [outline(width - 2 * inset, height - 2 * inset, radius - inset / 2, z) for inset, z in steps]
    return loft(surface, *(rings if bevel else rings[:2]))


def disc(surface: Surface, diameter: float, depth: float, bevel: float = 0) -> Part:
    return slab(surface, diameter, diameter, depth, diameter, bevel)


def box(surface: Surface, x: Span, y: Span, z: Span) -> Part:
    return Part(surface, np.array([(a, b, c) for a in x for b in y for c in z], float), _BOX_TRIANGLES)


def block(surface: Surface, width: float, height: float, depth: float) -> Part:
    """Return a box that stands on the origin."""
    return box(surface, (-width / 2, width / 2), (0, height), (-depth / 2, depth / 2))


def frame(surface: Surface, x: Span, y: Span, border: float, z: Span) -> list[Part]:
    """Return four bars that line the inside of a rectangle."""
    inner = (x[0] + border, x[1] - border)
    uprights = [box(surface, span, y, z) for span in ((x[0], inner[0]), (inner[1], x[1]))]
    rails = [box(surface, inner, span, z) for span in ((y[0], y[0] + border), (y[1] - border, y[1]))]
    return uprights + rails


def lathe(surface: Surface, profile: ArrayLike, sides: int = 16) -> Part:
    """Return a profile of (radius, y) points spun round y."""
    radii, heights = np.asarray(profile, float).T[..., None]
    angles = np.arange(sides) * (math.tau / sides)
    points = np.broadcast_arrays(radii * np.sin(angles), heights, radii * np.cos(angles))
    return sheet(surface, np.stack(points, axis=-1), closed=True)


def cylinder(surface: Surface, radius: float, height: float) -> Part:
    return lathe(surface, [(0, 0), (radius, 0), (radius, height), (0, height)])


def wrap(picture: Picture, radius: float, y: Span, degrees: float) -> Part:
    """Return a label that is stuck round the front of an upright cylinder."""
    across, up = np.meshgrid(np.linspace(0, 1, 17), (0.0, 1.0))
    angles = np.radians((across - 0.5) * degrees)
    points = np.stack([radius * np.sin(angles), y[0] + up * (y[1] - y[0]), radius * np.cos(angles)], axis=-1)
    label = sheet(Surface(finish="gloss", picture=picture), points)
    return label._replace(uv=np.stack([across, up], axis=-1).reshape(-1, 2))


@cache
def _superellipsoid(roundness: float) -> Floats:
    up, around = np.meshgrid(np.linspace(-math.pi / 2, math.pi / 2, 11), np.arange(20) * math.tau / 20)
    sphere = np.stack([np.cos(up) * np.sin(around), np.sin(up), np.cos(up) * np.cos(around)]).T
    return np.asarray(np.sign(sphere) * np.abs(sphere) ** roundness / 2 + (0, 0.5, 0))


def blob(surface: Surface, width: float, height: float, depth: float, roundness: float = 0.35) -> Part:
    """Return a cushion that stands on the origin: nearly a box at roundness 0.2, an ellipsoid at 1."""
    return sheet(surface, _superellipsoid(roundness) * (width, height, depth), closed=True)


def curve(*controls: Sequence[float], steps: int = 14) -> Floats:
    """Return points along a Bezier curve."""
    along, degree = np.linspace(0, 1, steps)[:, None], len(controls) - 1
    powers = np.arange(degree + 1)
    weights = [math.comb(degree, power) for power in range(degree + 1)] * along**powers
    return np.asarray(weights * (1 - along) ** (degree - powers) @ np.array(controls, float))


def tube(surface: Surface, path: ArrayLike, radius: float) -> Part:
    """Return a round bar with closed ends along a path."""
    points = np.asarray(path, float)
    ahead = np.gradient(points, axis=0)
    ahead /= np.linalg.norm(ahead, axis=1, keepdims=True) + 1e-12
    # The direction that the path runs along least keeps the rings from twisting.
    steady = np.eye(3)[np.abs(ahead).max(axis=0).argmin()]
    side = steady - ahead * (ahead @ steady)[:, None]
    side /= np.linalg.norm(side, axis=1, keepdims=True) + 1e-12
    angles = (np.arange(10) * (math.tau / 10))[:, None]
    rings = radius * (side[:, None] * np.cos(angles) + np.cross(ahead, side)[:, None] * np.sin(angles))
    ends = np.zeros((1, 10, 3))
    skin = np.concatenate([ends + points[0], rings + points[:, None], ends + points[-1]])
    return sheet(surface, skin, closed=True)
