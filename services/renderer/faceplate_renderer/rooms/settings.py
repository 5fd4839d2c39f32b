"""The settings that can be rendered. A new one is one entry in `SETTINGS`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from faceplate_renderer.dice import Dice
from faceplate_renderer.library import Library
from faceplate_renderer.paint import patterns
from faceplate_renderer.paint.patterns import Pattern
from faceplate_renderer.rooms import fitted, shell
from faceplate_renderer.rooms.appliances import bath, fridge, toilet
from faceplate_renderer.rooms.decor import Decor, choose_decor
from faceplate_renderer.rooms.furniture import (
    bed,
    chair,
    chest,
    desk,
    floor_item,
    pipes,
    shelves,
    sofa,
    table,
    towel,
    wall_shelf,
    wardrobe,
)
from faceplate_renderer.rooms.joinery import door
from faceplate_renderer.rooms.room import Piece, Room
from faceplate_renderer.rooms.storage import banister, lockers, noticeboard, slats
from faceplate_renderer.shapes import Span

Furniture = Callable[[Dice, Decor], Piece]
Patterns = Mapping[Pattern, float]

_HOME_WALLS: Patterns = {patterns.paint: 12, patterns.wallpaper: 1.6, patterns.boards: 0.8, patterns.brick: 0.5}
_WET_WALLS: Patterns = {patterns.paint: 6, patterns.tile: 3, patterns.stone: 1, patterns.flags: 1}
_PUBLIC_WALLS: Patterns = {
    patterns.paint: 7,
    patterns.concrete: 3,
    patterns.brick: 2,
    patterns.stone: 1,
    patterns.flags: 1,
}
_BARE_WALLS: Patterns = {patterns.paint: 1, patterns.concrete: 3, patterns.brick: 3}
_SOFT_FLOORS: Patterns = {patterns.boards: 1, patterns.carpet: 1}
_HARD_FLOORS: Patterns = {patterns.boards: 3, patterns.flags: 3, patterns.stone: 1}
_PUBLIC_FLOORS: Patterns = {patterns.stone: 2, patterns.concrete: 2, patterns.flags: 2, patterns.carpet: 1}


@dataclass(frozen=True)
class Setting:
    room: str
    weight: float
    width_m: Span
    depth_m: Span
    walls: Patterns
    floors: Patterns
    against_walls: tuple[Furniture, ...]
    free_standing: tuple[Furniture, ...] = ()
    built_in: tuple[Callable[[Room, Dice, Decor], None], ...] = ()
    windows: int = 1
    classes: Mapping[str, float] = field(default_factory=dict)
    """How much more or less often than elsewhere each class turns up here."""


_ANYWHERE = (wall_shelf, chest, chair, floor_item, door, lockers, noticeboard, slats, banister)
_DOMESTIC = {"extinguisher": 0.4, "exit_sign": 0.4, "thermostat": 0.7}
_PUBLIC = {"extinguisher": 2.2, "exit_sign": 2.4, "thermostat": 1.5, "socket": 0.55}
_KITCHEN, _ISLAND, _VANITY = (fitted.kitchen,), (fitted.kitchen, fitted.island), (fitted.vanity,)
SETTINGS = {
    "galley_kitchen": Setting(
        "kitchen", 15, (3, 4.4), (2.6, 3.4), _HOME_WALLS, _HARD_FLOORS, (floor_item,), (), _KITCHEN, 1, _DOMESTIC
    ),
    "island_kitchen": Setting(
        "kitchen", 15, (4, 5.4), (3.8, 5), _HOME_WALLS, _HARD_FLOORS, (chest,), (chair,) * 3, _ISLAND, 1, _DOMESTIC
    ),
    "staff_kitchen": Setting(
        "kitchen", 5, (3.2, 5), (3.2, 4.4), _PUBLIC_WALLS, _PUBLIC_FLOORS, (floor_item,), (table, chair), _KITCHEN
    ),
    "family_bathroom": Setting(
        "bathroom",
        9,
        (2.2, 3.2),
        (2.6, 3.6),
        _WET_WALLS,
        _HARD_FLOORS,
        (bath, toilet, towel),
        (),
        _VANITY,
        1,
        _DOMESTIC,
    ),
    "washroom": Setting(
        "bathroom", 4, (1.8, 2.8), (2.2, 3), _WET_WALLS, _HARD_FLOORS, (toilet, towel), (), _VANITY, 0, _DOMESTIC
    ),
    "bedroom": Setting(
        "bedroom",
        10,
        (3.2, 4.6),
        (3.2, 4.6),
        _HOME_WALLS,
        _SOFT_FLOORS,
        (bed, chest, chest, wardrobe),
        classes=_DOMESTIC,
    ),
    "lounge": Setting(
        "living_room",
        8,
        (3.6, 5.4),
        (3.4, 5),
        _HOME_WALLS,
        _SOFT_FLOORS,
        (sofa, chest, shelves, floor_item),
        (table,),
        windows=2,
        classes=_DOMESTIC,
    ),
    "dining_room": Setting(
        "living_room",
        4,
        (3.4, 5),
        (3.2, 4.4),
        _HOME_WALLS,
        _HARD_FLOORS,
        (chest, wardrobe),
        (table, chair, chair, chair),
    ),
    "office": Setting(
        "office", 8, (3.2, 5.4), (3, 4.6), _PUBLIC_WALLS, _PUBLIC_FLOORS, (desk, desk, chest, shelves), (chair, chair)
    ),
    "workshop": Setting(
        "office",
        5,
        (3.2, 5),
        (3, 4.6),
        _BARE_WALLS,
        _PUBLIC_FLOORS,
        (shelves, table, fridge, pipes, pipes, floor_item, floor_item),
        classes=_PUBLIC,
    ),
    "storeroom": Setting(
        "storeroom",
        10,
        (3.4, 5),
        (3, 4.2),
        _HOME_WALLS,
        _HARD_FLOORS,
        (lockers, lockers, fridge, door, wardrobe, noticeboard, lockers, chest, shelves, slats, chest, wall_shelf),
        (table,),
    ),
    "hallway": Setting(
        "corridor",
        4,
        (4, 6),
        (1.5, 2.2),
        _HOME_WALLS,
        _HARD_FLOORS,
        (banister, door, door, chest, floor_item),
        windows=0,
    ),
    "public_corridor": Setting(
        "corridor",
        13,
        (4.5, 7),
        (1.9, 3),
        _PUBLIC_WALLS,
        _PUBLIC_FLOORS,
        (door, door, pipes, chair, floor_item, floor_item),
        classes=_PUBLIC,
    ),
}


def build_room(setting: Setting, library: Library, dice: Dice) -> Room:
    room = Room(dice.uniform(*setting.width_m), dice.uniform(*setting.depth_m), dice.uniform(2.4, 2.9))
    decor = choose_decor(dice, setting.walls, setting.floors, library)
    for build in setting.built_in:
        build(room, dice, decor)
    if placed := room.stand(door(dice, decor), dice):
        wall, x = placed
        room.offer(wall, "reach", (1.05, 1.3), (x - 0.8, x + 0.8))
    for _ in range(setting.windows):
        shell.add_window(room, dice, decor)
    for parts in library.pieces(dice):
        if not room.stand(Piece(parts), dice):
            room.stand_free(Piece(parts), dice)
    for furniture in (*setting.against_walls, *dice.choices(_ANYWHERE, k=3)):
        room.stand(furniture(dice, decor), dice)
    for furniture in setting.free_standing:
        room.stand_free(furniture(dice, decor), dice)
    shell.enclose(room, dice, decor)
    return room
