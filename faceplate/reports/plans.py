"""Floor plans of a building, with a survey on them."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from faceplate.cameras import Doubles
from faceplate.surveys.comparison import Comparison
from faceplate.v1.bim_pb2 import Room

_MARGIN_M = 0.8
_TEXT_M = (0.48, 0.25)


class Mark(NamedTuple):
    """In metres, with y down the page."""

    x: float
    y: float
    text: str
    kind: str = ""
    title: str = ""
    offset: Sequence[float] = (0, 0)  # Of its text.


class Plan(NamedTuple):
    storey: str
    size: Sequence[float]
    outlines: list[tuple[str, bool]]  # SVG points, and whether the room was visited.
    names: list[Mark]
    trail: list[Mark]
    marks: list[Mark]


def floor_plans(comparison: Comparison) -> list[Plan]:
    """Return the storeys that were walked. If the poses do not fit, return those on which to choose anchors."""
    building = comparison.building
    wanted = comparison.visited if comparison.is_aligned else {fixture.room for fixture in building.fixtures}
    storeys = dict.fromkeys(room.storey for room in building.rooms if room.name in wanted and comparison.trail.poses)
    return [_plan(comparison, [room for room in building.rooms if room.storey == storey]) for storey in storeys]


def _plan(comparison: Comparison, rooms: Sequence[Room]) -> Plan:
    outlines = [np.reshape(room.outline, (-1, 2)) * (1, -1) for room in rooms]
    corner = np.concatenate(outlines).min(axis=0) - _MARGIN_M
    outlines = [(outline - corner).round(2) for outline in outlines]
    names, floor = {room.name for room in rooms}, float(np.median([room.floor for room in rooms]))

    def on_page(position: Sequence[float]) -> tuple[float, float]:
        return round(position[0] - corner[0], 2), round(-position[1] - corner[1], 2)

    def marks() -> Iterator[Mark]:
        kinds = {fixture.id: "found" for _, fixture in comparison.found}
        kinds |= {fixture.id: "missing" for fixture in comparison.not_found}
        for each in comparison.building.fixtures:
            if each.room in names:
                away = (each.facing[0], -each.facing[1]) if abs(each.facing[2]) < 0.7 else (0, -1)
                yield Mark(*on_page(each.position), each.id, kinds.get(each.id, "unseen"), each.label, away)
        for row in comparison.not_in_model:
            if row.space in names:
                yield Mark(*on_page(row.position), row.id, "new", row.label, (1, 0))

    eyes = [camera.position.tolist() for camera in comparison.trail.cameras()] if comparison.is_aligned else []
    return Plan(
        rooms[0].storey,
        (np.concatenate(outlines).max(axis=0) + _MARGIN_M).round(2).tolist(),
        [
            (" ".join(map(str, outline.ravel())), room.name in comparison.visited)
            for room, outline in zip(rooms, outlines, strict=True)
        ],
        [Mark(*_middle(outline), room.name) for room, outline in zip(rooms, outlines, strict=True)],
        [Mark(*on_page(eye), "") for eye in eyes if 0 < eye[2] - floor < 2.5],
        list(_spaced_out(marks())),
    )


def _spaced_out(marks: Iterable[Mark]) -> Iterator[Mark]:
    """Put each mark's text the way that its offset points, and then up or down until it covers no other."""
    texts = np.empty((0, 2))
    for mark in marks:
        offset, step = np.multiply(mark.offset, _TEXT_M), (0, np.copysign(_TEXT_M[1], mark.offset[1]))
        while (np.abs(texts - mark[:2] - offset) < np.multiply(_TEXT_M, 0.85)).all(axis=1).any():
            offset = offset + step
        texts = np.vstack([texts, offset + mark[:2]])
        yield mark._replace(offset=offset.tolist())


def _middle(outline: Doubles) -> tuple[float, float]:
    moments = cv2.moments(outline.astype(np.float32))
    return round(moments["m10"] / moments["m00"], 2), round(moments["m01"] / moments["m00"], 2)
