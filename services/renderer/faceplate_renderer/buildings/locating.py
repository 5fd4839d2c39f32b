"""Finds what a surveyed position means in a building: a surface, a room, and perhaps a fixture of the model."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely
from scipy.optimize import linear_sum_assignment
from scipy.spatial import KDTree

from faceplate.classes import class_key
from faceplate.v1.bim_pb2 import Finding, ModelFixture, Room
from faceplate_renderer.buildings.rooms import outline_of
from faceplate_renderer.buildings.site import OPAQUE, Site
from faceplate_renderer.scene import Floats

SAME_FIXTURE_M = 0.4
_NEAR_M = 0.3
_TURNS = np.arange(256) * np.pi * (3 - 5**0.5)
_HEIGHTS = np.linspace(-1, 1, 256)
_EVERY_WAY = np.column_stack([*np.sqrt(1 - _HEIGHTS**2) * (np.cos(_TURNS), np.sin(_TURNS)), _HEIGHTS])


class Place(NamedTuple):
    position: Floats
    front: Floats
    room: Room


class Locator:
    def __init__(self, site: Site) -> None:
        self.site, self.caster = site, site.caster(OPAQUE)

    def locate(self, finding: Finding) -> Place | None:
        """Return the nearest spot of a surface. The error may be as large as a wall is thick, so the side matters."""
        point, rooms = np.array(finding.position), self.site.rooms
        outside = np.array(finding.viewpoint) if finding.viewpoint else self._inside_its_room(finding)
        if outside is None:
            return None
        probe = point + (outside - point) * min(1, _NEAR_M / (float(np.linalg.norm(outside - point)) + 1e-9))
        hits = self.caster.hits(probe - self.site.origin, _EVERY_WAY)
        spots = probe + _EVERY_WAY * np.where(hits["geomID"] < 0, 1e3, hits["tfar"])[:, None]
        ray = np.linalg.norm(spots - point, axis=1).argmin()
        if np.linalg.norm(spots[ray] - point) > _NEAR_M:
            return None
        normal = hits["Ng"][ray].astype(float)
        front = normal / np.linalg.norm(normal) * -np.sign(normal @ _EVERY_WAY[ray])
        position = point - front * ((point - spots[ray]) @ front)
        room = rooms.at(position + front * 0.1, _NEAR_M)
        return Place(position, front, room) if room else None

    def _inside_its_room(self, finding: Finding) -> Floats | None:
        point, rooms = np.array(finding.position), self.site.rooms
        spot = shapely.Point(point[:2])
        candidates = rooms.named(finding.space) or [room for room in [rooms.at(point, _NEAR_M)] if room]
        for room in candidates:
            outline = outline_of(room)
            if outline.distance(spot) <= _NEAR_M and room.floor - _NEAR_M < point[2] < room.ceiling + _NEAR_M:
                inner = outline.buffer(-_NEAR_M) or outline.representative_point()
                x, y = shapely.shortest_line(inner, spot).coords[0]
                return np.array([x, y, np.clip(point[2], room.floor + _NEAR_M, room.ceiling - _NEAR_M)])
        return None

    def pair(self, findings: Sequence[Finding], places: Sequence[Place | None]) -> dict[str, ModelFixture]:
        """Return the fixture that each finding is, if any: of its class, near it, and on its side of the wall."""
        fixtures = self.site.building.fixtures
        if not findings or not fixtures:
            return {}
        points = np.array([finding.position for finding in findings])
        near = KDTree([fixture.position for fixture in fixtures]).query_ball_point(points, SAME_FIXTURE_M)
        columns = {index: column for column, index in enumerate(sorted({index for each in near for index in each}))}
        gains = np.zeros((len(findings), len(columns)), np.float32)
        for row, (finding, place, indices) in enumerate(zip(findings, places, near, strict=True)):
            for index in indices:
                fixture = fixtures[index]
                if fixture.label == class_key(finding.label) and not (place and place.front @ fixture.facing < -0.5):
                    gains[row, columns[index]] = 1 - np.square(points[row] - fixture.position).sum()
        order = list(columns)
        pairs = zip(*linear_sum_assignment(gains, maximize=True), strict=True)
        return {findings[row].id: fixtures[order[column]] for row, column in pairs if gains[row, column]}
