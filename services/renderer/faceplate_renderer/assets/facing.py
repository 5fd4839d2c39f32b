"""Works out which way a model faces and which way is up, by looking at it from each side."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from faceplate_renderer.kinds import Kind
from faceplate_renderer.rays import Caster
from faceplate_renderer.scene import Floats, Part, bounds

AXES = {f"{sign}{name}": np.eye(3)[axis] * int(f"{sign}1") for axis, name in enumerate("xyz") for sign in "+-"}
_USUAL_FRONTS = {"y": "+z", "z": "-y", "x": "+z"}
"""Where modellers put the front, for each up."""
_RAYS_A_SIDE = 96
_BACK_BOX = 0.16
"""A block that stands out of a plate by this share of the plate's breadth belongs in the wall."""


class Side(NamedTuple):
    """What shows from one direction."""

    area: float
    bulge: float
    """How far the middle stands proud of the rim, as a share of the breadth. A back is flat or hollow."""
    contrast: float
    triangles: int


class Inspector:
    def __init__(self, parts: Sequence[Part]) -> None:
        self._parts = parts
        self.low, self.high = bounds(parts)
        self._caster = Caster([[part] for part in parts])
        self.side = cache(self._look)

    def broadest(self, but: str = "") -> str:
        """Return the axis along which the model looks largest."""
        return max((axis for axis in "zyx" if axis not in but), key=lambda axis: self.side(f"+{axis}").area)

    def front(self, axis: str, kind: Kind, usual: str) -> str:
        """Return the end of an axis that looks more like a front."""
        one, other = self.side(f"+{axis}"), self.side(f"-{axis}")
        shape = np.tanh((one.bulge - other.bulge) / 0.015)
        flatter, prouder = sorted((one.bulge, other.bulge))
        if kind.shape == "plate" and prouder > _BACK_BOX and flatter > -_BACK_BOX / 2:
            shape *= -2.5
        votes = (
            2 * np.tanh((one.contrast - other.contrast) / 0.04)
            + shape * (kind.shape != "bottle")
            + np.tanh(np.log(one.triangles / other.triangles))
            + (0.8 if kind.shape == "plate" else 1.5) * AXES[usual]["xyz".index(axis)]
        )
        return f"{'+' if votes >= 0 else '-'}{axis}"

    def lighter_end(self, axis: str) -> str:
        along = "xyz".index(axis)
        side = f"+{self.broadest(but=axis)}"
        seen = self._rays(side)[self._caster.cast(self._rays(side), -AXES[side])[0] >= 0][:, along]
        return f"{'+' if seen.mean() <= (self.low + self.high)[along] / 2 + 0.02 * np.ptp(seen) else '-'}{axis}"

    def _rays(self, direction: str) -> Floats:
        """Return a grid of points outside the model on one side."""
        along, sides = "xyz".index(direction[1]), self.high - self.low
        shares = np.meshgrid(*[(np.arange(_RAYS_A_SIDE) + 0.5) / _RAYS_A_SIDE] * 2)
        grid = np.insert(np.stack(shares, axis=-1), along, 0.5, axis=-1)
        return np.asarray(self.low + grid * sides + AXES[direction] * sides.max())

    def _look(self, direction: str) -> Side:
        hits = self._caster.hits(self._rays(direction), -AXES[direction])
        seen, face = hits["geomID"] >= 0, np.delete(self.high - self.low, "xyz".index(direction[1]))
        if not seen.any() or not face.all():
            return Side(0, 0, 0, 1)
        hull = cv2.fillConvexPoly(np.zeros(seen.shape, np.uint8), cv2.convexHull(np.argwhere(seen.T)), [1])
        inset = cv2.distanceTransform(np.pad(hull, 1), cv2.DIST_L2, 3)[1:-1, 1:-1]
        rim, middle = seen & (inset <= 1.5), seen & (inset > 0.15 * _RAYS_A_SIDE)
        bulge = np.median(hits["tfar"][rim]) - np.median(hits["tfar"][middle]) if middle.any() else 0
        mesh, triangle, u, v = (hits[key][seen] for key in ("geomID", "primID", "u", "v"))
        colours = [
            _colours(part, triangle[mesh == number], u[mesh == number], v[mesh == number])
            for number, part in enumerate(self._parts)
        ]
        contrast = np.concatenate(colours).std(axis=0).mean()
        return Side(hull.mean() * face.prod(), bulge / face.min(), contrast, len({*zip(mesh, triangle, strict=True)}))


def _colours(part: Part, triangles: Floats, u: Floats, v: Floats) -> Floats:
    picture = part.surface.picture
    if picture is None or part.uv is None:
        return np.tile(part.surface.colour, (len(triangles), 1))
    uv = np.einsum("nc,ncd->nd", np.column_stack([1 - u - v, u, v]), part.uv[part.triangles[triangles.astype(int)]]) % 1
    columns, rows = (uv * np.subtract(picture.shape[1::-1], 1)).astype(int).T
    return np.asarray(picture[::-1][rows, columns] / 255)


def opposite(direction: str) -> str:
    return f"{'-' if direction[0] == '+' else '+'}{direction[1]}"


def orient(parts: Sequence[Part], kind: Kind, mount: str, file_up: str, up: str, front: str) -> tuple[str, str]:
    """Return the up and front of the model's own frame, keeping those that are given. On a ceiling, front is down."""
    inspector = Inspector(parts)
    sides = dict(zip("xyz", inspector.high - inspector.low, strict=True))
    usual = _USUAL_FRONTS[up[1:] or file_up or "y"]
    if mount == "ceiling":
        front, up, usual = front or (up and opposite(up)), "", f"-{file_up or 'z'}"
    if kind.shape in ("plate", "panel") and mount != "floor":
        front = front or inspector.front(inspector.broadest(but=up), kind, usual)
    elif mount == "ceiling":
        front = front or f"-{file_up or 'y'}"
    elif kind.shape == "bottle":
        tallest = max((axis for axis in "yzx" if axis not in front), key=sides.__getitem__)
        up = up or (f"+{tallest}" if tallest == file_up else inspector.lighter_end(tallest))
        front = front or inspector.front(inspector.broadest(but=up), kind, _USUAL_FRONTS[up[1]])
    front = front or usual
    return up or _upright(front, file_up, kind, sides), front


def _upright(front: str, file_up: str, kind: Kind, sides: dict[str, float]) -> str:
    if file_up and file_up not in front:
        return f"+{file_up}"
    if front[1] == "x":
        tall = not kind.usual_m or kind.usual_m[1] > kind.usual_m[0]
        return "+z" if (sides["z"] > sides["y"] * 1.05 if tall else sides["y"] > sides["z"] * 1.05) else "+y"
    # What lies on its back in a y-up file has its top away from the viewer.
    return "+y" if front[1] == "z" else "-z" if (front, file_up) == ("+y", "y") else "+z"
