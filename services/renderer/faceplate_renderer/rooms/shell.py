"""Walls, floor and ceiling, with their windows and trim."""

import numpy as np

from faceplate_renderer.dice import Dice
from faceplate_renderer.paint.colours import colour
from faceplate_renderer.rooms.decor import Decor
from faceplate_renderer.rooms.room import Face, Piece, Rectangle, Room
from faceplate_renderer.scene import Part, Surface, moved
from faceplate_renderer.shapes import Span, box, frame, sheet, tube

_THICKNESS = (-0.15, 0.0)


def _curtain(cloth: Surface, x: Span, y: Span) -> Part:
    across, up = np.meshgrid(np.linspace(*x, 40), y)
    return sheet(cloth, np.stack([across, up, 0.07 + 0.025 * np.sin(across * 70 + up)], axis=-1))


def glaze(room: Room, wall: Face, dice: Dice, decor: Decor, opening: Rectangle) -> None:
    """Cut a window, and give it bars and perhaps a blind or curtains."""
    (left, right), (sill, head) = opening
    surround = Rectangle((left - 0.07, right + 0.07), (sill - 0.07, head + 0.07))
    piece = Piece(frame(decor.trim, *surround, 0.075, (-0.01, 0.02)))
    piece.add(*frame(decor.trim, *opening, 0.045, (-0.1, -0.06)))
    for x in np.linspace(left, right, dice.randint(2, 5))[1:-1]:
        piece.add(box(decor.trim, (x - 0.014, x + 0.014), opening.y, (-0.09, -0.07)))
    for y in np.linspace(sill, head, dice.randint(2, 5))[1:-1]:
        piece.add(box(decor.trim, opening.x, (y - 0.012, y + 0.012), (-0.088, -0.072)))
    if dice.chance(0.35):
        slat = box(decor.trim, opening.x, (0, 0.003), (-0.02, 0.02)).turned("x", dice.uniform(20, 60))
        piece.add(
            *(slat.at(0, y, -0.03) for y in np.arange(head, dice.uniform(sill - 0.3, head - 0.2), -0.05) if y > sill)
        )
    elif sill < 1.2 and dice.chance(0.5):
        cloth, drop = dice.choice(decor.fabrics), (dice.pick(0.05, sill - 0.1), head + 0.12)
        piece.add(_curtain(cloth, (left - 0.2, left + 0.15), drop), _curtain(cloth, (right - 0.15, right + 0.2), drop))
        piece.add(tube(decor.hardware, [(x, drop[1], 0.07) for x in (left - 0.25, right + 0.25)], 0.012))
        wall.taken += [Rectangle((x - 0.2, x + 0.2), drop) for x in opening.x]
    room.include(piece, wall.pose)
    wall.openings.append(opening)
    wall.taken.append(surround)


def add_window(room: Room, dice: Dice, decor: Decor) -> None:
    for _ in range(12):
        wall, width = dice.choice(room.walls), dice.uniform(0.6, 1.5)
        left = dice.uniform(0, wall.width - width)
        if wall.is_free(Rectangle((left - 0.25, left + width + 0.25), (0.8, 2.2))):
            glaze(room, wall, dice, decor, Rectangle((left, left + width), (dice.uniform(0.85, 1.15), 2.1)))
            return


def _masonry(wall: Face, surface: Surface) -> list[Part]:
    parts, reached = [], _THICKNESS[0]
    for x, y in sorted(wall.openings):
        parts.append(box(surface, (reached, x[0]), (0, wall.height), _THICKNESS))
        parts += [box(surface, x, span, _THICKNESS) for span in ((0, y[0]), (y[1], wall.height))]
        reached = x[1]
    return [*parts, box(surface, (reached, wall.width), (0, wall.height), _THICKNESS)]


def enclose(room: Room, dice: Dice, decor: Decor) -> None:
    """Build the walls round their openings, and the floor and ceiling."""
    skirting, cornice, dado = dice.uniform(0.06, 0.14), dice.chance(0.4), dice.chance(0.15)
    for wall in room.walls:
        span = (0, wall.width)
        parts = _masonry(wall, decor.accent if dice.chance(0.3) else decor.wall)
        parts.append(box(decor.trim, span, (0, skirting), (0, 0.014)))
        if cornice:
            parts.append(box(decor.trim, span, (-0.04, 0.04), (-0.04, 0.04)).turned("x", 45).at(y=room.height))
        if dado:
            parts.append(box(dice.pick(decor.accent, decor.trim), span, (0, 0.8), (0, 0.0008)))
        room.add(*moved(parts, wall.pose))
    plan = ((-0.15, room.width + 0.15), (-0.15, room.depth + 0.15))
    room.add(box(decor.floor, *plan, _THICKNESS))
    room.add(box(Surface(colour(dice, {"white": 8, "ivory": 1, "grey": 1})), *plan, (room.height, room.height + 0.1)))
