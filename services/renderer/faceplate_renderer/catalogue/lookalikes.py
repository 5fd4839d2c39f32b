"""Things on walls and ceilings that a detector must learn to pass over."""

from faceplate_renderer.catalogue.plates import AMERICAN, EUROPEAN, FILM, Plate
from faceplate_renderer.catalogue.style import Model, Style, Zone
from faceplate_renderer.dice import Dice
from faceplate_renderer.paint.colours import BLACK, BRASS, CHROME, LAMP, STEEL, colour, hardware, plastic
from faceplate_renderer.paint.lettering import gibberish, pictogram
from faceplate_renderer.paint.patterns import mosaic, stone, wood
from faceplate_renderer.paint.prints import INK, PAPER, WHOLE, Area, artwork, blank, label, stamp
from faceplate_renderer.rooms.oddments import any_oddment
from faceplate_renderer.scene import Surface, moved, scale, turn
from faceplate_renderer.shapes import blob, box, curve, decal, disc, frame, patch, slab, tube


def _blank_plate(dice: Dice, surface: Surface) -> Model:
    size = dice.pick(AMERICAN, EUROPEAN)
    plate = Plate(dice, surface, size)
    for x in plate.centres:
        plate.screws(*(((x, 42), (x, -42)) if size is AMERICAN else ((x - 30, 0), (x + 30, 0))))
    return Model(plate.parts)


def _data_jack(dice: Dice, surface: Surface) -> Model:
    plate = Plate(dice, surface, dice.pick(AMERICAN, EUROPEAN))
    for x in plate.centres:
        if dice.chance(0.35):
            plate.fit([disc(dice.pick(BRASS, STEEL), 13, 2), disc(STEEL, 9, 11)], x)
        else:
            for across in dice.pick((0,), (-12, 12)):
                port = [patch(plate.hole, 12, 8), patch(plate.hole, 6, 4).at(y=-5)]
                plate.fit([*plate.boss(17, 20), *(part.at(z=1.5 + FILM) for part in port)], x + across)
        plate.screws((x, plate.height * 0.36), (x, -plate.height * 0.36))
    return Model(plate.parts)


def _vent(dice: Dice, surface: Surface) -> Model:
    width, height, pitch = dice.uniform(110, 420), dice.uniform(100, 260), dice.randint(10, 22)
    slat = box(surface, (14 - width / 2, width / 2 - 14), (0, pitch * 0.6), (0, 1.5)).turned("x", 25)
    return Model(
        [
            slab(surface, width, height, 4, 3, 2),
            patch(Surface(surface.shaded(0.25).colour), width - 30, height - 30).at(z=4 + FILM),
            *(slat.at(0, y, 4) for y in range(round(16 - height / 2), round(height / 2 - 20), pitch)),
        ]
    )


def _picture(dice: Dice, surface: Surface) -> Model:
    width = dice.log_uniform(90, 700)
    height, border = width * dice.uniform(0.65, 1.45), dice.uniform(8, 14) + width * dice.uniform(0, 0.05)
    inner = dice.pick(0.5, 0.7, 0.98)
    return Model(
        [
            *frame(surface, (-width / 2, width / 2), (-height / 2, height / 2), border, (0, 20)),
            patch(Surface(PAPER), width - 2, height - 2).at(z=8),
            decal(artwork(dice), width * inner, height * inner).at(z=9),
        ]
    )


def _notice(dice: Dice, _surface: Surface) -> Model:
    width = dice.log_uniform(55, 380)
    sheet = decal(label(dice), width, width * dice.uniform(0.6, 1.5), "matte")
    return Model([sheet.turned("z", dice.gauss(0, 3)).at(z=1)])


def _lettering(dice: Dice, _surface: Surface) -> Model:
    """Return a line of large letters or pictograms on a board."""
    ground, ink = dice.pick((PAPER, INK), (INK, PAPER), (colour(dice, "beige"), colour(dice, "deep")))
    words = gibberish(dice, dice.randint(3, 12)) if dice.chance(0.8) else pictogram(dice)
    picture, height = blank(words.shape[1], words.shape[0], ground), dice.log_uniform(35, 130)
    stamp(picture, WHOLE.inset(0.1), ink, words)
    return Model([decal(picture, height * words.shape[1] / words.shape[0], height, "matte").at(z=1)])


def _safety_sign(dice: Dice, surface: Surface) -> Model:
    tint = colour(dice, {"red": 4, "blue": 2, "yellow": 2, "black": 2, "grey": 1})
    ground, ink = dice.pick((tint, PAPER), (PAPER, tint))
    picture, height = blank(160, 80, ground), dice.uniform(70, 170)
    stamp(picture, Area(0.04, 0.15, 0.36, 0.85), ink, pictogram(dice))
    stamp(picture, Area(0.42, 0.25, 0.95, 0.75), ink, gibberish(dice, dice.randint(2, 6)))
    face = decal(picture, height * 2, height).at(z=3 + FILM)
    degrees = dice.pick(0, 0, 90)
    return Model([part.turned("z", degrees) for part in (slab(surface, height * 2 + 4, height + 4, 3), face)])


def _call_point(dice: Dice, _surface: Surface) -> Model:
    red = plastic(dice, "red")
    if dice.chance(0.4):
        return Model([disc(red, dice.uniform(100, 200), 55, 20), disc(STEEL, 25, 57)])
    window = decal(label(dice, PAPER, 64), 60, 36).at(0, -8, 40 + FILM)
    return Model([slab(red, 88, dice.uniform(88, 130), 40, 4, 3), window])


def _hook(dice: Dice, _surface: Surface) -> Model:
    surface, width = hardware(dice), dice.uniform(22, 60)
    prong = tube(surface, curve((0, 0, 4), (0, -50, 20), (0, -40, 60), (0, -5, 55)), 4)
    return Model([slab(surface, width, width * dice.uniform(1, 2), 6, dice.pick(3, 30), 2), prong])


def _dispenser(dice: Dice, surface: Surface) -> Model:
    width, height = dice.uniform(85, 260), dice.uniform(150, 320)
    window = slab(surface.shaded(dice.uniform(0.3, 0.8)), width * 0.3, height * 0.3, 92, 8)
    return Model(
        [slab(surface, width, height, 90, 20, 14), window, box(CHROME, (-9, 9), (-height / 2 - 18, 0), (40, 60))]
    )


def _clock(dice: Dice, surface: Surface) -> Model:
    diameter = dice.uniform(140, 340)
    ink = Surface((0.1, 0.1, 0.1))
    ticks = [patch(ink, 5, 16).at(0, diameter * 0.37, 32).turned("z", hour * 30) for hour in range(12)]
    hands = [
        patch(ink, 6, diameter * share).at(0, diameter * share / 2, 33).turned("z", dice.uniform(0, 360))
        for share in (0.22, 0.33)
    ]
    return Model([disc(surface, diameter, 30, 5), disc(Surface(PAPER), diameter * 0.88, 31), *ticks, *hands])


def _plaque(dice: Dice, surface: Surface) -> Model:
    """Return something of a plate's size and shape with a motif on it: a decorative tile, a tag or a keepsake."""
    width = dice.log_uniform(45, 160)
    height, depth = width * dice.log_uniform(0.55, 1.8), dice.log_uniform(2, 20)
    face = blank(64, 64, surface.colour)
    motif = pictogram(dice) if dice.chance(0.75) else gibberish(dice, dice.randint(1, 3))
    stamp(
        face, WHOLE.inset(dice.uniform(0.03, 0.2)), colour(dice, {"black": 2, "deep": 2, "brown": 1, "grey": 1}), motif
    )
    body = slab(surface, width, height, depth, dice.pick(1, 4, width / 4), 1)
    return Model([body, decal(face, width * 0.78, height * 0.78).at(z=depth + FILM)])


def _accent_tile(dice: Dice, surface: Surface) -> Model:
    """Return a bare rectangle of a plate's size: an odd tile, a patch of light, a card or a sample."""
    width = dice.log_uniform(40, 150)
    height = width * dice.log_uniform(0.4, 2.2)
    if dice.chance(0.3):
        surface = dice.pick(stone, wood, mosaic)(dice)
    elif dice.chance(0.15):
        surface = Surface(colour(dice, {"white": 2, "pastel": 1}), "glow")
    tile = patch(surface, width, height).at(z=0.3)
    return Model([tile.turned("z", dice.pick(0, 0, 0, 45, dice.spread(8)))])


def _latch(dice: Dice, _surface: Surface) -> Model:
    """Return a strike plate, a bolt, a sunken pull or a bracket."""
    surface, width, height = hardware(dice), dice.uniform(25, 60), dice.uniform(50, 130)
    feature = dice.pick(
        patch(BLACK, width * 0.55, height * dice.uniform(0.3, 0.7), 2).at(z=3 + FILM),
        tube(surface, [(0, -height * 0.6, 9), (0, height * 0.6, 9)], 6),
        tube(surface, curve((0, height / 3, 3), (0, height / 2, 45), (0, -height / 2, 45), (0, -height / 3, 3)), 5),
        disc(surface, width * 0.8, 28, 8),
    )
    corners = dice.pick((0,), (-0.3, 0.3))
    screws = [disc(surface.shaded(0.5), 5, 4).at(x * width, y * height) for x in corners for y in (-0.4, 0.4)]
    parts = [slab(surface, width, height, 3, dice.pick(1, 6, 20)), feature, *screws]
    return Model(moved(parts, turn("z", dice.pick(0, 90))))


def _ornament(dice: Dice, surface: Surface) -> Model:
    """Return a wreath, a plate or a piece of scrollwork."""
    reach, arms = dice.log_uniform(50, 220), dice.randint(3, 12)
    controls = [(dice.spread(reach), dice.uniform(0, reach), dice.uniform(5, 30)) for _ in range(4)]
    scroll = tube(surface, curve(*controls), reach * dice.uniform(0.02, 0.08))
    boss = disc(surface, reach * dice.uniform(0.3, 1.4), 12, 5)
    return Model([boss, *(scroll.turned("z", arm * 360 / arms) for arm in range(arms))])


def _oddment(dice: Dice, _surface: Surface) -> Model:
    return Model(moved(any_oddment(dice), scale(1000 * dice.uniform(1, 1.6))))


def _tool_rail(dice: Dice, _surface: Surface) -> Model:
    count = dice.randint(3, 6)
    parts = [tube(hardware(dice), [(-40, 0, 18), (count * 65, 0, 18)], 6)]
    for place in range(count):
        surface, length = dice.pick(STEEL, plastic(dice)), dice.uniform(80, 170)
        head = blob(surface, dice.uniform(20, 65), dice.uniform(50, 90), 8, dice.uniform(0.2, 1))
        grip = tube(surface, [(0, 0, 18), (0, -length, 18)], 6)
        parts += [grip.at(place * 65), head.at(place * 65, -length - 45, 18)]
    return Model(parts)


def _lamp(dice: Dice, surface: Surface) -> Model:
    diameter = dice.log_uniform(80, 340)
    if diameter < 170:
        return Model([disc(surface, diameter, 5, 3), disc(dice.pick(LAMP, LAMP, STEEL), diameter * 0.7, 5.5)])
    shade = blob(dice.pick(LAMP, Surface(PAPER)), diameter, diameter * 0.5, diameter, 1).turned("x", 90)
    return Model([disc(surface, diameter, 22, 4), shade.at(z=20 - diameter / 4)])


_PLATES: dict[Zone, float] = {"low": 3, "worktop": 1, "reach": 1}
_ANY = {"white": 3.0, "black": 3, "metal": 2, "coloured": 4}
STYLES = [
    Style("blank_plate", "blank_plate", _blank_plate, _PLATES, 0.7),
    Style("data_jack", "data_jack", _data_jack, _PLATES, 0.8),
    Style("vent", "louvred_vent", _vent, {"low": 2, "high": 2, "ceiling": 2}, 2),
    Style("picture", "framed_picture", _picture, {"eye": 5, "worktop": 1, "reach": 1}, 4, _ANY),
    Style("sign", "notice", _notice, {"eye": 3, "reach": 2, "worktop": 2}, 3),
    Style("sign", "lettering", _lettering, {"eye": 3, "reach": 2, "low": 1}, 1.5),
    Style("sign", "safety_sign", _safety_sign, {"eye": 3, "high": 2}, 1.5),
    Style("decoration", "plaque", _plaque, {"worktop": 3, "reach": 2, "eye": 2, "low": 1}, 3),
    Style("decoration", "accent_tile", _accent_tile, {"worktop": 4, "reach": 2, "eye": 1, "low": 1}, 4, _ANY),
    Style("decoration", "oddment", _oddment, {"worktop": 2, "reach": 3, "eye": 2, "low": 2, "high": 1}, 8),
    Style("latch", "latch", _latch, {"worktop": 2, "reach": 3, "eye": 1, "low": 1}, 3.5),
    Style("decoration", "ornament", _ornament, {"worktop": 1, "reach": 1, "eye": 3}, 1.5, _ANY),
    Style("decoration", "tool_rail", _tool_rail, {"worktop": 3, "eye": 1}, 0.8),
    Style("call_point", "fire_alarm", _call_point, {"reach": 1, "high": 1}, 0.7),
    Style("hook", "coat_hook", _hook, {"eye": 2, "worktop": 2, "reach": 1}, 1.5),
    Style("dispenser", "soap_dispenser", _dispenser, {"reach": 1, "worktop": 1}, 0.7),
    Style("clock", "wall_clock", _clock, {"eye": 1, "high": 1}, 0.5, _ANY),
    Style("lamp", "flush_lamp", _lamp, {"ceiling": 6, "high": 1}, 3),
]
