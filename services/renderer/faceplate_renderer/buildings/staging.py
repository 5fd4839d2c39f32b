"""Stages rooms of a building: cut out of it, dressed, and with detailed fixtures in place of the model's."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import shapely

from faceplate.errors import InvalidInput
from faceplate.v1.bim_pb2 import ModelFixture, Room
from faceplate_renderer.buildings.dressing import dress
from faceplate_renderer.buildings.faces import real_surfaces
from faceplate_renderer.buildings.rooms import outline_of
from faceplate_renderer.buildings.site import OPAQUE, Site
from faceplate_renderer.catalogue.style import Style
from faceplate_renderer.dice import Dice
from faceplate_renderer.library import Library
from faceplate_renderer.lighting import Interior
from faceplate_renderer.mounting import STANDOFF_M, Specimen, build_specimen, choose_style, mount_fixtures
from faceplate_renderer.rays import Caster
from faceplate_renderer.recipe import Recipe
from faceplate_renderer.rooms.room import Piece
from faceplate_renderer.scene import Fixture, Floats, Part, Surface, area_vectors, bounds, facing, moved, shift
from faceplate_renderer.shapes import box
from faceplate_renderer.stages import Stage, Venue

_SIGHT_M = 5
"""How much of the building round a room is staged, so that a scene costs the same in a building of any size."""
_STEP_M = 0.4
"""Floors that differ by less are one storey."""
_TRIES_FOR_SIZE = 6


def stage_building(site: Site, recipe: Recipe, library: Library, dice: Dice, whole_route: bool) -> Stage:
    """Stage all the rooms that the library names, for a walk, or else one room."""
    classes = recipe.class_shares()
    allowed = [site.rooms.get(name) for name in library.rooms] or site.rooms.all
    counts = Counter(fixture.room for fixture in site.building.fixtures if fixture.label in classes)
    rooms = allowed if whole_route and library.rooms else [_choose(allowed, counts, dice)]
    if apart := [room for room in rooms if abs(room.floor - rooms[0].floor) > _STEP_M]:
        raise InvalidInput(f"{rooms[0].name} and {apart[0].name} are on different floors. Make a walk for each.")
    corners = np.concatenate([np.reshape(room.outline, (-1, 2)) for room in rooms])
    origin = np.array([*corners.mean(axis=0), rooms[0].floor])
    low = np.array([*corners.min(axis=0) - _SIGHT_M, origin[2] - 1])
    high = np.array([*corners.max(axis=0) + _SIGHT_M, max(room.ceiling for room in rooms) + 1])
    to_stage, region = shift(*site.origin - origin), shapely.box(*low[:2], *high[:2])
    glass = moved(site.within("glass", low, high), to_stage)
    groups = {role: moved(site.within(role, low, high), to_stage) for role in OPAQUE}
    groups["slab"] += _missing_slabs(rooms, origin, Caster([[*groups["wall"], *groups["slab"]] or [_NOTHING]]))
    groups = dress(groups, library, dice)

    fitted, catalogue = Piece(), library.catalogue()
    for fixture in site.building.fixtures:
        if (low < fixture.position).all() and (fixture.position < high).all():
            _fit(fitted, fixture, moved(site.groups[fixture.id], to_stage), origin, catalogue, recipe, dice)
    loose = [part for role in OPAQUE[2:] for part in groups[role]]
    caster = Caster([[*groups["wall"], *groups["slab"]], loose or [_NOTHING]])
    level = [room for room in site.rooms.all if abs(room.floor - origin[2]) <= _STEP_M and room not in rooms]
    nearby = [room for room in level if outline_of(room).intersects(region)]
    venues = [_venue(room, origin, caster, glass) for room in (*rooms, *nearby)]
    # A model that has none of the classes gets them as a built-in room does. Otherwise only look-alikes are added.
    extra = recipe
    if any(counts[room.name] for room in (site.rooms.all if whole_route else allowed)):
        extra = recipe.model_copy(update={"fixtures_per_room": 0, "lookalikes_per_room": recipe.lookalike_count})
    for venue in venues[: len(rooms)]:
        height = _headroom(caster, venue.outline.representative_point())
        if surfaces := real_surfaces(venue.outline, height, caster, fitted.things):
            mount_fixtures(surfaces, catalogue, extra, {}, dice)
            fitted.add(*surfaces.parts)
            fitted.things += [replace(thing, room=venue.name) for thing in surfaces.things]
    doors = groups.pop("door")
    parts = [*(part for group in groups.values() for part in group), *fitted.parts]
    chosen, others = venues[: len(rooms)], venues[len(rooms) :]
    return Stage(site.building.name, rooms[0].name, parts, fitted.things, classes, chosen, others, doors, origin)


_NOTHING = box(Surface(), (0, 1), (0, 1), (-99, -98))
"""Embree takes no empty mesh."""


def _choose(rooms: Sequence[Room], counts: Counter[str], dice: Dice) -> Room:
    weights = [counts[room.name] for room in rooms]
    return dice.choices(rooms, weights if any(weights) else [min(outline_of(room).area, 20) ** 2 for room in rooms])[0]


def _missing_slabs(rooms: Sequence[Room], origin: Floats, structure: Caster) -> list[Part]:
    """A model of one storey often has no ceiling."""
    slabs = []
    for room in rooms:
        outline, top = outline_of(room, origin), room.ceiling - origin[2]
        (left, near, right, far), inside = outline.bounds, outline.representative_point()
        for way, z in ((-1, (-0.1, 0)), (1, (top, top + 0.1))):
            if structure.cast((inside.x, inside.y, 1), [(0, 0, way)])[0][0] < 0:
                slabs.append(box(Surface(), (left - 0.3, right + 0.3), (near - 0.3, far + 0.3), z))
    return slabs


def _fit(
    fitted: Piece,
    fixture: ModelFixture,
    own_parts: list[Part],
    origin: Floats,
    catalogue: Sequence[Style],
    recipe: Recipe,
    dice: Dice,
) -> None:
    """Put a detailed fixture of about the same size in the place of the model's, if its class has any."""
    place = shift(*np.subtract(fixture.position, origin)) @ facing(np.array(fixture.facing))
    identity = {"room": fixture.room, "global_id": fixture.global_id}
    if all(style.label != fixture.label for style in catalogue):
        fitted.things.append(Fixture(fixture.label, "model", own_parts, place, **identity))
        return
    tried: list[tuple[float, Specimen, Floats]] = []
    while len(tried) < _TRIES_FOR_SIZE and all(misfit > 1.5 for misfit, *_ in tried):
        specimen = build_specimen(choose_style(fixture.label, catalogue, recipe, dice), recipe, Dice(dice.random()))
        low, high = bounds(moved(specimen.model.parts, specimen.spin))
        ratios = (high - low)[:2] / np.maximum(fixture.size[:2], 0.01)
        tried.append((max(*ratios, *1 / ratios), specimen, (low + high) / 2))
    _, specimen, centre = min(tried, key=lambda each: each[0])
    specimen.fit(fitted, place @ shift(-centre[0], -centre[1], STANDOFF_M), **identity)


def _venue(room: Room, origin: Floats, caster: Caster, glass: Sequence[Part]) -> Venue:
    outline = outline_of(room, origin)
    windows = []
    for pane in glass:
        low, high = bounds([pane])
        centre, vectors = (low + high) / 2, area_vectors(pane)
        normal = vectors[np.linalg.norm(vectors, axis=1).argmax()]
        for inward in (normal, -normal) if 0.5 < centre[2] < 2.5 and np.linalg.norm(normal[:2]) > 0.05 else ():
            pose = shift(*centre) @ facing(inward / np.linalg.norm(inward))
            if shapely.contains_xy(outline, *(pose @ shift(z=0.6))[:2, 3]):
                windows.append((pose @ shift(z=0.15), min(np.hypot(*(high - low)[:2]), (high - low)[2])))
    return Venue(room.name, outline, Interior(min(outline.area, 40), partial(_ceiling_spot, outline, caster), windows))


def _ceiling_spot(outline: shapely.Polygon, caster: Caster, dice: Dice) -> tuple[float, float, float]:
    left, near, right, far = outline.bounds
    spots = [shapely.Point(dice.uniform(left, right), dice.uniform(near, far)) for _ in range(12)]
    inside = [outline.representative_point(), *filter(outline.contains, spots)]
    spot = max(inside[::-1], key=lambda spot: min(outline.exterior.distance(spot), 1))
    return spot.x, spot.y, _headroom(caster, spot)


def _headroom(caster: Caster, spot: shapely.Point) -> float:
    return 1.9 + min(float(caster.cast((spot.x, spot.y, 1.9), [(0, 0, 1)])[1][0]), 2.5)
