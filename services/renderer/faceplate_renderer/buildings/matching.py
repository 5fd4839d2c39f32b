"""Compares a survey's findings with a building's model."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from faceplate.cameras import Camera
from faceplate.classes import class_key
from faceplate.errors import InvalidInput
from faceplate.v1.bim_pb2 import Finding, MatchSurveyRequest, MatchSurveyResponse, ModelFixture
from faceplate_renderer.buildings.locating import Locator
from faceplate_renderer.buildings.site import Site
from faceplate_renderer.kinds import KINDS, UNKNOWN
from faceplate_renderer.scene import Floats, facing, shift, transform
from faceplate_renderer.sightlines import FARTHEST_M, Target

_FRAMES_IN_VIEW = 3
"""The tracker needs as many sightings, so a fixture that showed in fewer was not really looked at."""
_FITTING_SHARE = 0.6
_CAMERA_HEIGHTS_M = (0.3, 2.4)
_ANCHOR_ERROR_M = 0.25
_ANCHOR_SPREAD_M = 0.3
_SAME_SPOT_M = 0.05
_UNKNOWN_SIZE_M = (0.15, 0.15, 0.05)


def match_survey(site: Site, request: MatchSurveyRequest) -> MatchSurveyResponse:
    locator, placed = Locator(site), _placed(request.findings)
    to_building = _align(locator, placed, request.anchors) if request.anchors else np.eye(4)
    placed = [_moved(finding, to_building) for finding in placed]
    cameras = [Camera.from_pose(pose).moved(to_building) for pose in request.cameras]
    places = [locator.locate(finding) for finding in placed]
    stays = Counter(_room_of(camera, site) for camera in cameras)
    indoors = 1 - stays.pop("", 0) / len(cameras) if cameras else 0

    def room_named(name: str) -> str:
        rooms = site.rooms.named(name)
        return rooms[0].name if len(rooms) == 1 else ""

    rooms = {finding.id: name for finding in request.findings if (name := room_named(finding.space))}
    if indoors < _FITTING_SHARE or sum(map(bool, places)) < _FITTING_SHARE * len(places):
        if request.anchors:
            raise InvalidInput("These anchors put the survey outside the building's rooms. Check each pair.")
        return MatchSurveyResponse(
            rooms=rooms, visited=sorted({*rooms.values(), *map(room_named, request.spaces)} - {""})
        )
    pairs = locator.pair(placed, places)
    for finding, place in zip(placed, places, strict=True):
        if room := place.room if place else site.rooms.at(np.array(finding.position)):
            rooms[finding.id] = room.name
    rooms |= {row: fixture.room for row, fixture in pairs.items() if fixture.room}
    found, known = {fixture.id for fixture in pairs.values()}, set(map(class_key, request.classes))
    sought = [fixture for fixture in site.building.fixtures if fixture.id not in found and fixture.label in known]
    return MatchSurveyResponse(
        to_building=to_building.ravel(),
        rooms=rooms,
        matches={row: fixture.id for row, fixture in pairs.items()},
        missed=[fixture.id for fixture in _in_view(sought, cameras, locator)],
        visited=sorted(name for name, frames in stays.items() if frames >= _FRAMES_IN_VIEW),
    )


def new_fixtures(site: Site, findings: Sequence[Finding]) -> tuple[list[ModelFixture], dict[str, str]]:
    """Return the findings that the model lacks, under their own ids, and why each of the others is left out."""
    locator, placed = Locator(site), _placed(findings)
    places = [locator.locate(finding) for finding in placed]
    if findings and sum(map(bool, places)) < _FITTING_SHARE * (len(placed) or 1):
        raise InvalidInput(
            "Too few rows have an x, y and z on a surface of their room. Survey with --poses, "
            "and bring the register into the building's coordinates with `faceplate building match`."
        )
    left_out = {finding.id: "no position" for finding in findings if not finding.position}
    left_out |= dict.fromkeys(locator.pair(placed, places), "already in the model")
    new, modelled = [], site.building.fixtures
    taken = np.reshape([fixture.position for fixture in modelled], (-1, 3))
    for finding, place in zip(placed, places, strict=True):
        if not place:
            left_out.setdefault(finding.id, "on no surface of its room")
        elif (clashes := np.linalg.norm(taken - place.position, axis=1) < _SAME_SPOT_M).any():
            left_out.setdefault(finding.id, f"the model has a {modelled[int(clashes.argmax())].label} there")
        elif finding.id not in left_out:
            label, (position, front, room) = class_key(finding.label), place
            size = KINDS.get(label, UNKNOWN).usual_m or _UNKNOWN_SIZE_M
            new.append(
                ModelFixture(id=finding.id, label=label, room=room.name, position=position, facing=front, size=size)
            )
    return new, left_out


def _placed(findings: Sequence[Finding]) -> list[Finding]:
    for finding in findings:
        if any(
            len(point) not in (0, 3) or not np.isfinite(point).all() for point in (finding.position, finding.viewpoint)
        ):
            raise InvalidInput(f"Row {finding.id}: x, y and z must be three plain numbers.")
    return [finding for finding in findings if finding.position]


def _moved(finding: Finding, matrix: Floats) -> Finding:
    position, viewpoint = (
        transform(matrix, np.array(point)) if point else () for point in (finding.position, finding.viewpoint)
    )
    return Finding(id=finding.id, label=finding.label, space=finding.space, position=position, viewpoint=viewpoint)


def _room_of(camera: Camera, site: Site) -> str:
    room = site.rooms.at(camera.position, 0.3)
    return room.name if room and _CAMERA_HEIGHTS_M[0] < camera.position[2] - room.floor < _CAMERA_HEIGHTS_M[1] else ""


def _in_view(fixtures: Sequence[ModelFixture], cameras: Sequence[Camera], locator: Locator) -> Iterator[ModelFixture]:
    origin = locator.site.origin
    eyes = np.array([camera.position for camera in cameras]) - origin
    tree = KDTree(eyes)
    for fixture in fixtures:
        pose = shift(*fixture.position - origin) @ facing(np.array(fixture.facing))
        target = Target.at(pose, *fixture.size[:2])
        near = np.array(tree.query_ball_point(target.points[0], FARTHEST_M), int)
        clear = [cameras[index] for index in near[target.shows_to(eyes[near], locator.caster)]]
        framed = [
            (np.abs(camera.project(target.points + origin)[0] - camera.centre) < camera.centre).all()
            for camera in clear
        ]
        if sum(framed) >= _FRAMES_IN_VIEW:
            yield fixture


def _align(locator: Locator, placed: Sequence[Finding], anchors: Mapping[str, str]) -> Floats:
    """Fit the anchors, and then every fixture that they bring near its place, which evens out their errors."""
    rows = {finding.id: finding.position for finding in placed}
    fixtures = locator.site.building.fixtures
    known = {
        name: fixture.position for fixture in fixtures for name in (fixture.id, fixture.id.lower(), fixture.global_id)
    }
    for row, fixture in anchors.items():
        if row not in rows:
            raise InvalidInput(f"The register has no row {row[:40]} with a position.")
        if fixture not in known:
            raise InvalidInput(f"The model has no fixture {fixture[:40]}. The floor plan shows their ids, such as M12.")
    ours, theirs = np.array([rows[row] for row in anchors]), np.array([known[anchors[row]] for row in anchors])
    if len(anchors) < 3 or np.linalg.svd(theirs - theirs.mean(axis=0))[1][1] < _ANCHOR_SPREAD_M:
        raise InvalidInput("Three anchors are needed that do not lie in a line. Take one from another wall.")
    matrix = _rigid_fit(ours, theirs)
    if (error := np.linalg.norm(transform(matrix, ours) - theirs, axis=1).max()) > _ANCHOR_ERROR_M:
        raise InvalidInput(f"The anchors do not fit: one is {error:.1f} m from its fixture. Check each pair.")
    aligned = [_moved(finding, matrix) for finding in placed]
    pairs = locator.pair(aligned, [locator.locate(finding) for finding in aligned])
    agreed = {row: fixture.id for row, fixture in pairs.items()} | dict(anchors)
    return _rigid_fit(np.array([rows[row] for row in agreed]), np.array([known[name] for name in agreed.values()]))


def _rigid_fit(ours: Floats, theirs: Floats) -> Floats:
    matrix = np.eye(4)
    matrix[:3, :3] = Rotation.align_vectors(theirs - theirs.mean(axis=0), ours - ours.mean(axis=0))[0].as_matrix()
    return np.asarray(shift(*theirs.mean(axis=0)) @ matrix @ shift(*-ours.mean(axis=0)))
