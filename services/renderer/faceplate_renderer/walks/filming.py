"""Turns a stage into the views of a hand-held walk."""

import math
from collections.abc import Iterator, Sequence
from itertools import cycle, islice

import numpy as np
import shapely

from faceplate.errors import InvalidInput, OverLimit
from faceplate_renderer.cameras import held
from faceplate_renderer.dice import Dice
from faceplate_renderer.lighting import light_view
from faceplate_renderer.rays import Caster
from faceplate_renderer.recipe import MAX_WALK_FRAMES, Recipe
from faceplate_renderer.scene import Camera, View, bounds, facing, shift
from faceplate_renderer.sightlines import Target
from faceplate_renderer.stages import Stage, Venue
from faceplate_renderer.walks.floor import Floor
from faceplate_renderer.walks.route import Sight, Step, Walker

_FIELD_DEGREES = 66
_FRAMES_OF_A_FIXTURE = 4
_GLANCE_EVERY_M = 2.2
_DOORWAY_M = 0.3
"""Half the thickest wall that a walk passes through."""


def film(stage: Stage, recipe: Recipe, frames: int, dice: Dice) -> list[View]:
    """Return no views if there is nothing to see. The doors on the way are taken off the stage."""
    venues = [*stage.venues, *stage.neighbours]
    area = shapely.union_all([venue.outline.buffer(_DOORWAY_M) for venue in venues]).buffer(-_DOORWAY_M * 0.9)
    floor, caster = Floor(area, Caster([stage.parts])), stage.caster()
    _keep_to_one_island(floor, stage.venues)
    rooms = [list(_sights(stage, venue, floor, caster)) for venue in stage.venues]
    if not all(rooms):
        return []
    steps = _route(floor, caster, rooms, frames)
    way = shapely.MultiPoint([step.position[:2] for step in steps]).buffer(0.15)
    stage.doors = [
        door for door in stage.doors if not way.intersects(shapely.box(*np.ravel(bounds([door]))[[0, 1, 3, 4]]))
    ]
    cameras = [_shaken(step, number, recipe, dice) for number, step in enumerate(steps, dice.randrange(99))]
    # Daylight and flash would change from room to room in ways that lamps do not.
    lighting, lamps = dice.pick("warm", "cold"), dice.random()
    lit = [light_view(venue.interior, cameras[0], lighting, Dice(lamps)) for venue in venues]
    outlines = [venue.outline for venue in venues]
    nearest = [np.argsort(shapely.distance(outlines, shapely.Point(step.position)))[:2] for step in steps]
    return [
        View(camera, lighting, [light for room in sorted(near) for light in lit[room].lights], lit[0].brightness)
        for camera, near in zip(cameras, nearest, strict=True)
    ]


def _keep_to_one_island(floor: Floor, venues: Sequence[Venue]) -> None:
    """Rule out the places that cannot be reached from the middle of the first room, such as those inside cupboards."""
    islands = [floor.islands[shapely.contains_xy(venue.outline, *floor.places.T[:2])] for venue in venues]
    home = np.bincount(islands[0], minlength=1).argmax()
    for venue, reached in zip(venues, islands, strict=True):
        if home not in reached and len(venues) > 1:
            raise InvalidInput(f"No way leads from {venues[0].name} to {venue.name} indoors. Make a walk for each.")
    floor.awkwardness[floor.islands != home] = np.inf


def _sights(stage: Stage, venue: Venue, floor: Floor, caster: Caster) -> Iterator[Sight]:
    """Yield the room's fixtures, and then spots along its walls, so that the walk looks all round it."""
    fixtures = [fixture for fixture in stage.sorted_things[0] if fixture.room == venue.name]
    wanted = [(Target.on(fixture), _FRAMES_OF_A_FIXTURE) for fixture in fixtures]
    edge = shapely.orient_polygons(venue.outline).exterior
    for along in np.arange(_GLANCE_EVERY_M / 2, edge.length, _GLANCE_EVERY_M):
        spot, onward = shapely.get_coordinates(shapely.line_interpolate_point(edge, [along, along + 0.01]))
        inward = np.array([spot[1] - onward[1], onward[0] - spot[0], 0]) / (math.dist(spot, onward) or 1)
        wanted.append((Target.at(shift(spot[0], spot[1], 0.8) @ facing(inward) @ shift(z=0.05), 0.05, 0.05), 1))
    sights = (Sight.of(target, frames, floor, caster) for target, frames in wanted)
    return (sight for sight in sights if np.isfinite(sight.costs).any())


def _route(floor: Floor, caster: Caster, rooms: Sequence[Sequence[Sight]], frames: int) -> list[Step]:
    """Too few frames for the whole tour go on fixtures alone, and any that are left over on coming back."""

    def tours(rooms: Sequence[Sequence[Sight]], endless: bool) -> Iterator[Step]:
        walker = Walker(floor, caster, [sight for room in rooms for sight in room], rooms[0][0])
        for room in cycle([*rooms, *rooms[-2:0:-1]]) if endless else rooms:
            yield from walker.tour(room)

    whole = list(islice(tours(rooms, endless=False), MAX_WALK_FRAMES + 1))
    if not frames and len(whole) > MAX_WALK_FRAMES:
        raise OverLimit(f"These rooms take more than a walk's {MAX_WALK_FRAMES} frames. Choose fewer, or give --count.")
    if 0 < frames < len(whole):
        rooms = [[sight for sight in room if sight.frames > 1] or room for room in rooms]
    return list(islice(tours(rooms, endless=True), frames or len(whole)))


def _shaken(step: Step, number: int, recipe: Recipe, dice: Dice) -> Camera:
    bob = np.array([dice.spread(0.01), dice.spread(0.01), 0.015 * math.sin(number * 2.2)])
    heading, pitch = (angle + dice.spread(0.7) for angle in step.aim)
    roll = 1.5 * math.sin(number * 0.37) + dice.spread(0.6)
    focal = max(recipe.width, recipe.height) / 2 / math.tan(math.radians(_FIELD_DEGREES / 2))
    return Camera(recipe.width, recipe.height, focal, held(step.position + bob, heading - 90, pitch, roll))
