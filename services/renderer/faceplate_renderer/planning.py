"""Plans one scene: a function of the recipe, the seed and the scene's number alone."""

from faceplate.errors import InvalidInput
from faceplate_renderer.cameras import Photographer
from faceplate_renderer.dice import Dice
from faceplate_renderer.library import Library
from faceplate_renderer.lighting import light_view
from faceplate_renderer.mounting import mount_fixtures
from faceplate_renderer.paint.prints import outdoors
from faceplate_renderer.rays import Caster
from faceplate_renderer.recipe import LIGHTS, Recipe, reweighted
from faceplate_renderer.rooms.settings import SETTINGS, build_room
from faceplate_renderer.scene import Scene

_ROOM_ATTEMPTS = 30


def plan_scene(recipe: Recipe, seed: int, number: int, library: Library | None = None) -> Scene:
    dice = Dice(f"{seed}/{number}")
    for _ in range(_ROOM_ATTEMPTS):
        if scene := _try_room(recipe, library or Library(), dice):
            return scene
    raise InvalidInput(
        "The recipe's rooms give no views of its classes. Allow more rooms or distances, or lower empty_share."
    )


def _try_room(recipe: Recipe, library: Library, dice: Dice) -> Scene | None:
    name = dice.weighted(recipe.setting_shares())
    room = build_room(SETTINGS[name], library, dice)
    mount_fixtures(room, library.catalogue(), recipe, SETTINGS[name].classes, dice)
    classes = recipe.class_shares()
    fixtures = [thing for thing in room.things if thing.label in classes]
    lookalikes = [thing for thing in room.things if thing.label not in classes]
    if not fixtures:
        return None
    unlabelled = [*room.parts, *(part for thing in lookalikes for part in thing.parts)]
    photographer = Photographer(Caster([unlabelled, *(each.parts for each in fixtures)]), fixtures, lookalikes, recipe)
    views = []
    for _ in range(recipe.views_per_room):
        camera = photographer.next_camera(dice)
        if camera is None:
            return None
        views.append(light_view(room, camera, dice.weighted(reweighted(LIGHTS, recipe.lights)), dice))
    return Scene(name, room.parts, fixtures, lookalikes, outdoors(dice), views, library.surroundings(dice))
