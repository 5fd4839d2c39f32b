"""Building materials, as square pictures that repeat without a seam."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from faceplate_renderer.dice import Dice
from faceplate_renderer.paint.colours import GOODS, WALLS, colour
from faceplate_renderer.paint.lettering import pictogram
from faceplate_renderer.scene import Colour, Finish, Picture, Surface

Field = NDArray[np.float32]
SIDE = 384
_ALONG = (np.arange(SIDE, dtype=np.float32) + 0.5) / SIDE
_CLAY = {"brown": 3, "timber": 1, "white": 0.7}
_MASONRY = {"white": 2, "beige": 4, "grey": 4, "ivory": 1.5, "brown": 1.5, "black": 1}


def noise(dice: Dice, across: int, down: int | None = None) -> Field:
    """Return smooth noise of about unit spread, with so many bumps each way."""
    coarse = dice.arrays().standard_normal((down or across, across), np.float32)
    steps = [-(-SIDE // count) for count in coarse.shape]
    padded = np.pad(coarse, 2, mode="wrap")
    fine = cv2.resize(padded, None, fx=steps[1], fy=steps[0], interpolation=cv2.INTER_CUBIC)
    period = fine[2 * steps[0] : -2 * steps[0], 2 * steps[1] : -2 * steps[1]]
    return np.asarray(cv2.resize(period, (SIDE, SIDE)), np.float32)


def clouds(dice: Dice, coarsest: int = 3, persistence: float = 0.6) -> Field:
    octaves = [noise(dice, coarsest * 3**octave) * persistence**octave for octave in range(4)]
    return np.asarray(sum(octaves), np.float32)


def _tinted(shade: Field, tint: Colour) -> Field:
    return np.asarray(cv2.merge([shade * channel for channel in tint]), np.float32)


def _blend(under: Field, over: Colour, cover: ArrayLike) -> Field:
    share = np.clip(np.asarray(cover, np.float32), 0, 1)
    return _tinted(1 - share, (1, 1, 1)) * under + _tinted(share, over)


def _picture(image: Field) -> Picture:
    return np.asarray(cv2.convertScaleAbs(np.maximum(image, 0), alpha=255), np.uint8)


def _surface(image: Field, repeat_m: float, finish: Finish = "matte", roughness: float = 0.35) -> Surface:
    return Surface(finish=finish, roughness=roughness, picture=_picture(image), repeat_m=repeat_m)


def _courses(dice: Dice, columns: int, rows: int, stagger: float) -> tuple[NDArray[np.intp], Field]:
    """Lay out units in rows. Return each pixel's unit, and its distance in pixels to the nearest joint."""
    row, up = np.divmod(_ALONG * rows, 1)
    offsets = dice.arrays().random(rows, np.float32)[row.astype(int)] if stagger < 0 else row * stagger
    along = _ALONG[None] * columns + offsets[:, None]
    column = along.astype(np.intp)
    across = np.abs(along - np.round(along)) * (SIDE / columns)
    to_joint = np.minimum(across, (np.minimum(up, 1 - up) * (SIDE / rows))[:, None])
    return row.astype(np.intp)[:, None] * columns + column % columns, to_joint.astype(np.float32)


def _units(dice: Dice, unit: NDArray[np.intp], palette: list[Colour], variation: float) -> Field:
    rng, count = dice.arrays(), int(unit.max()) + 1
    colours = rng.choice(np.array(palette), count) * rng.normal(1, variation, (count, 1))
    return np.asarray(colours.astype(np.float32).take(unit, axis=0))


def paint(dice: Dice) -> Surface:
    tint = colour(dice, WALLS)
    if dice.chance(0.65):
        return Surface(tint)
    plaster = 1 + noise(dice, 128) * dice.uniform(0.004, 0.025) + noise(dice, 4) * 0.008
    return _surface(_tinted(plaster, tint), dice.uniform(0.4, 0.9))


def tile(dice: Dice) -> Surface:
    columns, rows, stagger, repeat_m = dice.weighted(
        {(4, 8, 0.5, 0.6): 4, (6, 6, 0, 0.65): 3, (4, 4, 0, 0.7): 2, (3, 10, 0.5, 0.75): 1, (2, 4, 0, 1.1): 1}
    )
    unit, to_joint = _courses(dice, columns, rows, stagger)
    tint = colour(dice, {"white": 4, "ivory": 2, "beige": 3, "grey": 2, "pastel": 1, "deep": 1.5, "black": 0.4})
    mottle = 1 + clouds(dice, 6) * dice.pick(0.004, 0.02, 0.06)
    palette = [tint, *(colour(dice, _MASONRY) for _ in range(dice.pick(0, 0, 0, 0, 0, 2)))]
    glaze = _units(dice, unit, palette, dice.pick(0.006, 0.02, 0.07)) * mottle[..., None]
    grout = colour(dice, {"white": 3, "grey": 3, "beige": 2, "black": 0.5})
    joints = dice.uniform(1, 2.2) - to_joint
    image = _blend(glaze, grout, joints) * (1 - 0.1 * np.clip(1 - np.abs(joints), 0, 1))[..., None]
    return _surface(image, repeat_m * dice.uniform(0.85, 1.25), "gloss", dice.uniform(0.1, 0.45))


def mosaic(dice: Dice) -> Surface:
    layout = dice.pick((16, 16, 0), (10, 10, 0), (4, 24, -1), (5, 32, -1), (3, 16, -1), (8, 16, 0.5))
    unit, to_joint = _courses(dice, *layout)
    palette = [colour(dice, _MASONRY | {"deep": 1.5, "pastel": 1.5}) for _ in range(dice.randint(1, 4))]
    image = _blend(_units(dice, unit, palette, 0.09), colour(dice, _MASONRY), 1.5 - to_joint)
    return _surface(image, dice.uniform(0.35, 0.6), "gloss", 0.2)


def pebbles(dice: Dice) -> Surface:
    """Return a honeycomb of tiles, or crazy paving when its cells are shaken up."""
    columns, rows, shake = dice.pick((6, 8, 0), (3, 12, 0), (12, 14, 0), (9, 10, 0.3), (14, 16, 0.3))
    row, column = np.mgrid[:rows, :columns]
    places = np.stack([row + 0.5, column + 0.25 + row % 2 / 2]) + dice.arrays().uniform(
        -shake, shake, (2, rows, columns)
    )
    elsewhere = np.ones((SIDE, SIDE), np.uint8)
    elsewhere[tuple((places * SIDE / np.reshape([rows, columns], (2, 1, 1))).astype(int) % SIDE)] = 0
    margin = SIDE // 4
    wrapped = np.pad(elsewhere, margin, mode="wrap")
    _, nearest = cv2.distanceTransformWithLabels(wrapped, cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL)
    seeds = np.pad(np.cumsum(1 - elsewhere).reshape(SIDE, SIDE), margin, mode="wrap")[wrapped == 0]
    unit = seeds[nearest[margin:-margin, margin:-margin] - 1].astype(np.intp)
    joints = ((unit != np.roll(unit, 2, axis=0)) | (unit != np.roll(unit, 2, axis=1))).astype(np.float32)
    palette = [colour(dice, _MASONRY | {"deep": 2}) for _ in range(dice.randint(1, 2))]
    image = _blend(_units(dice, unit, palette, 0.06), colour(dice, _MASONRY), cv2.blur(joints, (2, 2)))
    return _surface(image, dice.uniform(0.4, 0.7), "gloss", 0.25)


def grime(dice: Dice) -> Picture:
    """Return stains and finger marks, to multiply a colour by."""
    stains = np.clip(clouds(dice, 4, 0.7) - dice.uniform(0, 1), 0, None) * dice.uniform(0.04, 0.16)
    return _picture(_blend(np.ones((SIDE, SIDE, 3), np.float32), colour(dice, "brown"), stains))


def brick(dice: Dice) -> Surface:
    """Return bricks, bare or painted, or concrete blocks."""
    rows, repeat_m, families = dice.pick((12, 0.9, _CLAY), (8, 1.5, _MASONRY))
    unit, to_joint = _courses(dice, 4, rows, 0.5)
    grit = 1 + clouds(dice, 12, 0.9) * dice.uniform(0.02, 0.08)
    clay = _units(dice, unit, [colour(dice, families)], dice.uniform(0.02, 0.13))
    mortar = colour(dice, {"grey": 2, "white": 1, "beige": 1})
    return _surface(_blend(clay, mortar, 2.4 - to_joint + noise(dice, 64) * 0.4) * grit[..., None], repeat_m)


def _grain(dice: Dice) -> Field:
    rings = np.sin(_ALONG[None] * np.pi * 2 * dice.randint(8, 24) + noise(dice, 6, 2) * dice.uniform(2, 7))
    streaks = noise(dice, 128, 4) * 0.6 + noise(dice, 12, 2) * 0.7 + rings * 0.6
    return np.asarray(1 + streaks * dice.uniform(0.025, 0.085), np.float32)


def wood(dice: Dice) -> Surface:
    tint = colour(dice, {"timber": 3, "brown": 2})
    knots = np.clip(noise(dice, 32, 20) - dice.uniform(1.9, 3.5), 0, 0.3) * 2
    return _surface(_tinted(_grain(dice) * (1 - knots), tint), dice.uniform(0.5, 1), "gloss", dice.uniform(0.25, 0.55))


def boards(dice: Dice) -> Surface:
    unit, to_joint = _courses(dice, 1, dice.randint(7, 16), -1)
    tint = colour(dice, {"timber": 5, "brown": 3, "grey": 1, "white": 1})
    shade = _grain(dice).T * np.clip(0.45 + to_joint * 0.5, 0, 1)
    image = _units(dice, unit, [tint], dice.uniform(0.02, 0.12)) * shade[..., None]
    return _surface(np.rot90(image, dice.randrange(2)).copy(), 1.3, "gloss", dice.uniform(0.2, 0.5))


def stone(dice: Dice) -> Surface:
    """Return granite, terrazzo or marble."""
    image = _tinted(1 + clouds(dice) * dice.uniform(0.015, 0.08), colour(dice, _MASONRY))
    if dice.chance(0.6):
        for _ in range(dice.randint(1, 3)):
            specks = noise(dice, dice.pick(48, 96, 192)) + noise(dice, 12) * dice.uniform(0, 0.5)
            image = _blend(image, colour(dice, _MASONRY | {"black": 4}), (specks - dice.uniform(0.5, 1.3)) * 1.5)
    else:
        veins = np.exp(-np.abs(clouds(dice, 2, 0.35)) * dice.uniform(4, 14)) * dice.uniform(0.25, 0.7)
        image = _blend(image, colour(dice, _MASONRY), veins)
    return _surface(image, dice.uniform(0.5, 1.1), "gloss", dice.uniform(0.1, 0.4))


def concrete(dice: Dice) -> Surface:
    shade = 1 + clouds(dice, 3, 0.75) * dice.uniform(0.015, 0.06) + noise(dice, 192) * dice.uniform(0, 0.07)
    pits = np.clip(noise(dice, 128) - 2.1, 0, 0.5)
    return _surface(_tinted(shade - pits, colour(dice, {"grey": 5, "beige": 1, "deep": 1})), dice.uniform(0.7, 2))


def carpet(dice: Dice) -> Surface:
    pile = 1 + noise(dice, 192) * dice.uniform(0.03, 0.1) + noise(dice, 8) * 0.02
    return _surface(_tinted(pile, colour(dice, {"beige": 4, "grey": 3, "deep": 1, "brown": 1})), 0.9)


def wallpaper(dice: Dice, families: Mapping[str, float] = WALLS) -> Surface:
    """Return stripes, checks, blotches or a repeated motif."""
    image = _tinted(1 + noise(dice, 192) * 0.015, colour(dice, families))
    strength, kind = dice.uniform(0.2, 0.9), dice.randrange(5)
    stripes = np.sin(_ALONG * np.pi * 2 * dice.randint(2, 9)) * 6 - dice.uniform(0, 4)
    if kind == 0:
        cover = np.broadcast_to(stripes, (SIDE, SIDE))
    elif kind == 1:
        cover = (np.clip(stripes, 0, 1)[None] + np.clip(stripes, 0, 1)[:, None]) / 2
    elif kind == 2:
        cover = (noise(dice, dice.pick(8, 16, 24)) - 0.4) * 5
    else:
        motif = np.pad(cv2.resize(pictogram(dice), (80, 80), interpolation=cv2.INTER_AREA), 8) / 255
        cover = np.tile(np.vstack([motif, np.roll(motif, 48, axis=1)]), (2, 4))
    image = _blend(image, colour(dice, GOODS), np.clip(cover, 0, 1) * strength)
    return _surface(image, dice.uniform(0.3, 0.8))


def fabric(dice: Dice) -> Surface:
    return wallpaper(dice, GOODS) if dice.chance(0.6) else Surface(colour(dice, GOODS))


def flags(dice: Dice) -> Surface:
    """Return floor tiles."""
    return replace(tile(dice), repeat_m=dice.uniform(1.4, 2.6))


def lacquer(dice: Dice) -> Surface:
    families = {"white": 7, "ivory": 2, "grey": 2, "black": 1, "deep": 0.8, "pastel": 0.7}
    return Surface(colour(dice, families), "gloss", dice.uniform(0.2, 0.55))


Pattern = Callable[[Dice], Surface]
