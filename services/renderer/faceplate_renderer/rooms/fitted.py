"""Runs of fitted units: kitchens, islands and vanities, with the worktops that sockets sit above."""

from faceplate_renderer.dice import Dice
from faceplate_renderer.paint.colours import LAMP
from faceplate_renderer.paint.patterns import mosaic
from faceplate_renderer.rooms import appliances, clutter
from faceplate_renderer.rooms.decor import Decor
from faceplate_renderer.rooms.joinery import SHADOW, cupboard
from faceplate_renderer.rooms.room import Face, Piece, Rectangle, Room
from faceplate_renderer.rooms.shell import glaze
from faceplate_renderer.scene import Surface, shift, turn
from faceplate_renderer.shapes import Span, blob, box, frame, patch

WORKTOP_M = 0.91
SPLASHBACK_M = 0.001
# A little rough, so that no sharp reflection of a fixture goes unlabelled.
_MIRROR = Surface((0.93, 0.95, 0.95), "metal", 0.22)


def _base_unit(piece: Piece, dice: Dice, decor: Decor, x: Span) -> None:
    piece.add(box(dice.pick(SHADOW, decor.joinery), x, (0, 0.1), (0, 0.52)))
    if dice.chance(0.3):
        piece.include(cupboard(dice, decor, x, (0.1, 0.87), 0.6, dice.randint(3, 4)), shift())
    else:
        piece.include(cupboard(dice, decor, x, (0.1, 0.7), 0.6), shift())
        piece.include(cupboard(dice, decor, x, (0.7, 0.87), 0.6, 1), shift())


def _worktop(piece: Piece, dice: Dice, decor: Decor, x: Span, upstand: float) -> None:
    piece.add(box(decor.worktop, x, (0.87, WORKTOP_M), (0, 0.63)))
    if upstand:
        piece.add(box(decor.worktop, x, (WORKTOP_M, WORKTOP_M + upstand), (0, 0.02)))
    clutter.scatter(piece, dice, x, WORKTOP_M, (0.13, 0.45), 2.4)


def _bay(room: Room, wall: Face, dice: Dice, decor: Decor, kind: str, x: Span, upstand: float) -> Piece:
    """Return one bay of a kitchen, from floor to wall cupboard, and note the wall that it covers."""
    piece, width, middle = Piece(), x[1] - x[0], sum(x) / 2
    top = min(room.height - 0.02, 2.25)
    if kind == "cooker":
        piece.include(appliances.cooker(dice, decor, width), shift(middle))
        if dice.chance(0.55):
            piece.include(appliances.microwave(dice, decor, width), shift(middle, 1.42))
        else:
            piece.add(box(decor.appliance, x, (1.68, 1.82), (0, 0.48)))
        piece.include(cupboard(dice, decor, x, (1.42 + width * 0.55, top), 0.33), shift())
        wall.taken += [Rectangle(x, (0, 1.12)), Rectangle(x, (1.42, top))]
        return piece
    if kind == "washer":
        piece.include(appliances.washer(dice, decor, width), shift(middle))
    else:
        _base_unit(piece, dice, decor, x)
    _worktop(piece, dice, decor, x, upstand)
    wall.taken.append(Rectangle(x, (0, WORKTOP_M + upstand)))
    if kind == "sink":
        piece.include(Piece(appliances.sink(dice, decor, width - 0.12)), shift(middle, WORKTOP_M))
    if kind == "sink" and dice.chance(0.6):
        glaze(room, wall, dice, decor, Rectangle((x[0] + 0.08, x[1] - 0.08), (1.42, 2.1)))
    elif dice.chance(0.85):
        piece.include(cupboard(dice, decor, x, (1.42, top), 0.33), shift())
        wall.taken.append(Rectangle(x, (1.42, top)))
        room.task_lights.append(wall.pose @ shift(middle, 1.39, 0.16) @ turn("x", 90))
    return piece


def kitchen(room: Room, dice: Dice, decor: Decor) -> None:
    """Line one wall with units, and most often the next one too."""
    kinds = ["cooker", "sink", "washer", "cupboard", "cupboard", "cupboard", "cupboard", "cupboard"]
    dice.shuffle(kinds)
    upstand = dice.pick(0, 0, 0.1)
    border, border_m = mosaic(dice) if dice.chance(0.2) else None, dice.uniform(1.02, 1.3)
    for wall, start in list(zip(room.walls, (0.0, 0.66), strict=False))[: dice.pick(1, 2, 2, 2)]:
        end = wall.width * (dice.uniform(0.65, 1) if start else 1)
        count = max(1, round((end - start) / 0.72))
        run, pitch = Piece(), (end - start) / count
        for bay in range(count):
            span = (start + bay * pitch, start + (bay + 1) * pitch)
            run.include(_bay(room, wall, dice, decor, kinds.pop() if kinds else "cupboard", span, upstand), shift())
        run.add(box(decor.splashback, (0, end), (WORKTOP_M, 1.42), (0, SPLASHBACK_M)))
        if border:
            run.add(box(border, (0, end), (border_m, border_m + 0.07), (0, SPLASHBACK_M * 1.1)))
        room.include(run, wall.pose)
        room.reserve(wall, (start, end), 0.63)
        wall.taken.append(Rectangle((0, start), (0, WORKTOP_M)))
        room.offer(wall, "worktop", (1.05, 1.28), (0.1, end))
    room.stand(appliances.fridge(dice, decor), dice)


def island(room: Room, dice: Dice, decor: Decor) -> None:
    piece, half = Piece(), dice.uniform(0.5, 0.9)
    _base_unit(piece, dice, decor, (-half, half))
    piece.add(box(decor.worktop, (-half - 0.04, half + 0.04), (0.87, WORKTOP_M), (-0.12, 0.64)))
    clutter.scatter(piece, dice, (-half, half), WORKTOP_M, (0.1, 0.5))
    pose = room.stand_free(piece, dice, square=True)
    if pose is not None:
        for end in (shift(half, 0, 0.58) @ turn("y", 90), shift(-half) @ turn("y", -90)):
            room.offer(Face(pose @ end, 0.58, 0.86), "worktop", (0.6, 0.78))
        room.offer(Face(pose @ shift(half) @ turn("y", 180), 2 * half, 0.86), "worktop", (0.4, 0.78))


def vanity(room: Room, dice: Dice, decor: Decor) -> None:
    wall = room.walls[0]
    span = (0.0, dice.uniform(1.1, wall.width))
    piece, middle, half = Piece(), sum(span) / 2, span[1] * dice.uniform(0.2, 0.36)
    upstand = dice.pick(0, 0.1)
    _base_unit(piece, dice, decor, span)
    _worktop(piece, dice, decor, span, upstand)
    piece.include(Piece(appliances.sink(dice, decor, 0.5)), shift(middle, WORKTOP_M))
    piece.add(box(decor.splashback, span, (WORKTOP_M, 1.3), (0, SPLASHBACK_M)))
    mirror = Rectangle((middle - half, middle + half), (dice.uniform(1.1, 1.35), 1.95))
    piece.add(*frame(dice.pick(decor.trim, decor.wood), *mirror, dice.uniform(0.005, 0.06), (0, 0.025)))
    piece.add(patch(_MIRROR, half * 2, 1.95 - mirror.y[0]).at(middle, sum(mirror.y) / 2, 0.01))
    piece.add(box(decor.hardware, (middle - 0.3, middle + 0.3), (2.04, 2.12), (0, 0.03)))
    piece.add(*(blob(LAMP, 0.09, 0.1, 0.09, 0.9).at(middle + x, 2.03, 0.08) for x in (-0.2, 0, 0.2)))
    room.include(piece, wall.pose)
    room.reserve(wall, span, 0.63)
    room.task_lights.append(wall.pose @ shift(middle, 2, 0.25) @ turn("x", 90))
    side = room.walls[3]
    wall.taken += [Rectangle(span, (0, WORKTOP_M + upstand)), mirror._replace(y=(mirror.y[0], 2.15))]
    side.taken.append(Rectangle((side.width - 0.63, side.width), (0, WORKTOP_M)))
    room.offer(wall, "worktop", (1.05, 1.28), span)
    room.offer(side, "worktop", (1.05, 1.28), (side.width - 0.8, side.width))
