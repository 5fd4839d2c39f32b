"""Plans one scene: a function of the recipe, the seed and the scene's number alone."""

from collections.abc import Callable, Sequence

from faceplate.errors import InvalidInput
from faceplate_renderer.buildings.site import Site
from faceplate_renderer.buildings.staging import stage_building
from faceplate_renderer.cameras import Photographer
from faceplate_renderer.dice import Dice
from faceplate_renderer.library import Library
from faceplate_renderer.lighting import light_view
from faceplate_renderer.paint.prints import outdoors
from faceplate_renderer.recipe import LIGHTS, Recipe, reweighted
from faceplate_renderer.scene import Scene, View
from faceplate_renderer.stages import Stage, stage_built_in

_ROOM_ATTEMPTS = 30
Shoot = Callable[[Stage, Dice], Sequence[View]]


def plan_scene(recipe: Recipe, seed: int, number: int, library: Library | None = None) -> Scene:
    """Return photos of one room."""

    def photograph(stage: Stage, dice: Dice) -> list[View]:
        venue = stage.venues[0]
        subjects, others = ([each for each in things if each.room == venue.name] for things in stage.sorted_things)
        photographer = Photographer(stage.caster(subjects), subjects, others, recipe, stage.is_indoors)
        views: list[View] = []
        while subjects and len(views) < recipe.views_per_room and (camera := photographer.next_camera(dice)):
            views.append(light_view(venue.interior, camera, dice.weighted(reweighted(LIGHTS, recipe.lights)), dice))
        return views if len(views) == recipe.views_per_room else []

    return _plan(recipe, Dice(f"{seed}/{number}"), library or Library(), photograph, whole_route=False)


def plan_walk(recipe: Recipe, seed: int, frames: int, library: Library) -> Scene:
    """Return the frames of a walk. With 0 for `frames`, it has as many as one tour takes."""
    from faceplate_renderer.walks.filming import film  # SciPy takes a while to load.

    return _plan(recipe, Dice(f"{seed}/walk"), library, lambda stage, dice: film(stage, recipe, frames, dice), True)


def _plan(recipe: Recipe, dice: Dice, library: Library, shoot: Shoot, whole_route: bool) -> Scene:
    for _ in range(_ROOM_ATTEMPTS):
        if library.building:
            stage = stage_building(Site.load(library.building), recipe, library, dice, whole_route)
        else:
            stage = stage_built_in(recipe, library, dice)
        if views := shoot(stage, dice):
            sky, surroundings = outdoors(dice), library.surroundings(dice)
            backdrop = [*stage.parts, *stage.doors]
            return Scene(
                stage.setting, backdrop, *stage.sorted_things, sky, views, surroundings, stage.room, stage.origin
            )
    raise InvalidInput(
        "The recipe's rooms give no views of its classes. Allow more rooms or distances, or lower empty_share."
    )
