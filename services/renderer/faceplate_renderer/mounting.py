"""Chooses fixtures and look-alikes, and mounts them where they sit in buildings."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from faceplate_renderer.catalogue import LOOKALIKES
from faceplate_renderer.catalogue.style import Model, Style, Zone, body_surface
from faceplate_renderer.dice import Dice
from faceplate_renderer.recipe import Recipe, reweighted
from faceplate_renderer.rooms.room import Face, Piece, Rectangle, Surfaces
from faceplate_renderer.scene import Fixture, Floats, bounds, moved, scale, shift, turn

STANDOFF_M = 0.0012
"""Clears tiles and panelling."""
_IN_ROWS = {"socket", "switch", "thermostat", "data_jack", "blank_plate"}

Place = tuple[Face, float, float]


class Specimen(NamedTuple):
    """One fixture of a style, in metres and not yet mounted."""

    style: Style
    model: Model
    spin: Floats
    colour: str
    orientation: str

    def fit(self, piece: Piece, place: Floats, **identity: str) -> None:
        pose = place @ self.spin
        parts = moved(self.model.parts, pose)
        piece.things.append(
            Fixture(self.style.label, self.style.name, parts, pose, self.colour, self.orientation, **identity)
        )
        piece.add(*moved(self.model.extras, pose))


def build_specimen(style: Style, recipe: Recipe, design: Dice) -> Specimen:
    """Equal dice give twins."""
    colour = design.weighted(_narrowed(style.colours, recipe.colours))
    turns = {"upright": 1 - style.horizontal_share, "horizontal": style.horizontal_share}
    orientation = design.weighted(_narrowed(turns, recipe.orientations))
    spin = turn("z", design.pick(-90, 90) if orientation == "horizontal" else 0)
    millimetres = style.build(design, body_surface(design, colour))
    model = Model(moved(millimetres.parts, scale(0.001)), moved(millimetres.extras, scale(0.001)))
    return Specimen(style, model, spin, colour, orientation)


def choose_style(label: str, catalogue: Sequence[Style], recipe: Recipe, dice: Dice) -> Style:
    return _any_style([style for style in catalogue if style.label == label], recipe, dice)


def _any_style(choices: Sequence[Style], recipe: Recipe, dice: Dice) -> Style:
    styles = {style.name: style for style in choices}
    return styles[dice.weighted(_narrowed({name: style.weight for name, style in styles.items()}, recipe.styles))]


def mount_fixtures(
    room: Surfaces, catalogue: Sequence[Style], recipe: Recipe, emphasis: Mapping[str, float], dice: Dice
) -> None:
    classes = {label: share * emphasis.get(label, 1) for label, share in recipe.class_shares().items()}
    mountable = {label: share for label, share in classes.items() if any(style.label == label for style in catalogue)}
    labels = dice.choices(list(mountable), list(mountable.values()), k=recipe.fixtures_per_room) if mountable else []
    # Where only sockets are wanted, switches are their closest look-alike.
    decoys = {*LOOKALIKES, *(["switch"] if "socket" in classes else [])} - set(classes)
    decoy_styles = [style for style in catalogue if style.label in decoys]
    count = recipe.lookalike_count if decoy_styles else 0
    styles = [choose_style(label, catalogue, recipe, dice) for label in labels]
    styles += [_any_style(decoy_styles, recipe, dice) for _ in range(count)]
    # Large things go first, while there is room for them.
    styles.sort(key=lambda style: (style.label in _IN_ROWS, dice.random()))
    row_end: Place | None = None
    for style in styles:
        joins_row = style.label in _IN_ROWS and dice.chance(0.18)
        beside = _after(row_end, dice.log_uniform(0.002, 0.06)) if joins_row else None
        series = dice.random()
        row_end = _mount(room, build_specimen(style, recipe, Dice(series)), dice, beside)
        for _ in range(dice.randint(1, 4) if dice.chance(style.row_share) else 0):
            series = series if dice.chance(0.7) else dice.random()
            row_end = row_end and _mount(
                room, build_specimen(style, recipe, Dice(series)), dice, _after(row_end, dice.uniform(0.0002, 0.005))
            )
        row_end = row_end if style.label in _IN_ROWS else None


def _after(place: Place | None, gap_m: float) -> Place | None:
    return place and (place[0], place[1] + gap_m, place[2])


def _narrowed(shares: Mapping[str, float], weights: Mapping[str, float]) -> Mapping[str, float]:
    """Apply a recipe's weights, unless they leave none of what this fixture comes in."""
    return reweighted(shares, weights) or shares


def _mount(room: Surfaces, specimen: Specimen, dice: Dice, beside: Place | None) -> Place | None:
    """Mount one thing if there is room, and return where its right edge is."""
    low, high = bounds(moved(specimen.model.parts, specimen.spin))
    extent = Rectangle((low[0], high[0]), (low[1], high[1]))
    for attempt in range(30):
        if beside and not attempt:
            face, x, y = beside[0], beside[1] - low[0], beside[2]
        else:
            face, x, y = _any_place(room, specimen.style.zones, extent, dice)
        area = Rectangle((x + low[0], x + high[0]), (y + low[1], y + high[1]))
        if face.is_free(area):
            face.taken.append(area)
            specimen.fit(room, face.pose @ shift(x, y, STANDOFF_M))
            return face, area.x[1], y
    return None


def _any_place(room: Surfaces, zones: Mapping[Zone, float], extent: Rectangle, dice: Dice) -> Place:
    offered = {spot.zone for spot in room.spots}
    zone = dice.weighted({zone: weight for zone, weight in zones.items() if zone in offered})
    spots = [spot for spot in room.spots if spot.zone == zone]
    spot = dice.choices(spots, [spot.area.x[1] - spot.area.x[0] for spot in spots])[0]
    anchor = extent.y[0] if zone in ("floor", "skirting") else sum(extent.y) / 2
    return spot.face, dice.uniform(*spot.area.x), dice.uniform(*spot.area.y) - anchor
