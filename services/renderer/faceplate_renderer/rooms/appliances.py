"""Kitchen and laundry appliances and plumbing. Each is centred on x, with its back on the wall."""

from faceplate_renderer.dice import Dice
from faceplate_renderer.paint.colours import BLACK, CHROME, DARK_GLASS, PORCELAIN, STEEL, WHITE
from faceplate_renderer.paint.prints import display
from faceplate_renderer.rooms.decor import Decor
from faceplate_renderer.rooms.joinery import SHADOW, bar, knob
from faceplate_renderer.rooms.oddments import strew
from faceplate_renderer.rooms.room import Piece
from faceplate_renderer.scene import Part, Surface, moved, shift, turn
from faceplate_renderer.shapes import blob, box, curve, cylinder, decal, disc, frame, lathe, patch, slab, tube


def _controls(dice: Dice, body: Surface, width: float, height: float) -> list[Part]:
    """Return a clock with knobs beside it, or with a keypad under it."""
    ground = dice.pick(body, DARK_GLASS)
    clock = display(dice, f"{dice.randint(1, 12)}:{dice.randint(10, 59)}", dark=True)
    parts = [slab(ground, width, height, 0.003, 0.004)]
    if width > height:
        dial = knob(dice.pick(body, BLACK, STEEL), 0.019)
        places = dice.pick((-0.4, -0.27, 0.27, 0.4), (-0.35, 0.35), (0.2, 0.3, 0.4))
        return [*parts, decal(clock, 0.1, height * 0.5).at(z=0.004), *(dial.at(x * width) for x in places)]
    key = patch(Surface((dice.uniform(0.3, 0.75),) * 3), width * 0.17, height * 0.04)
    keys = [key.at(x * width * 0.27, (0.18 - row * 0.1) * height, 0.004) for x in (-1, 0, 1) for row in range(7)]
    return [*parts, decal(clock, width * 0.75, height * 0.14).at(0, height * 0.36, 0.004), *keys]


def _carcass(body: Surface, width: float, height: float, depth: float) -> Piece:
    return Piece([slab(body, width - 0.008, height, depth, 0.008, 0.008).at(y=height / 2)])


def cooker(dice: Dice, decor: Decor, width: float) -> Piece:
    body = decor.appliance
    piece = _carcass(body, width, 0.9, 0.62)
    piece.add(patch(DARK_GLASS, width * dice.uniform(0.6, 0.9), dice.uniform(0.22, 0.42), 0.02).at(0, 0.46, 0.621))
    piece.add(*(patch(SHADOW, width - 0.02, 0.007).at(0, y, 0.621) for y in (0.18, 0.77)))
    piece.add(box(dice.pick(body, DARK_GLASS), (0.01 - width / 2, width / 2 - 0.01), (0.9, 0.91), (0.03, 0.6)))
    for x, z in ((-0.25, 0.2), (0.25, 0.2), (-0.25, 0.46), (0.25, 0.46)):
        grate = [box(BLACK, (-0.11, 0.11), (0.015, 0.028), (-0.005, 0.005)).turned("y", a) for a in (0, 60, 120)]
        piece.add(*moved([cylinder(BLACK, 0.06, 0.012), *grate], shift(x * width, 0.91, z)))
    piece.fit("handle", "bar", bar(dice.pick(body, STEEL), width * 0.85, 0.011), shift(0, 0.72, 0.62))
    place = shift(0, 0.83, 0.62)
    if dice.chance(0.5):
        piece.add(slab(body, width - 0.01, 0.2, 0.07, 0.015, 0.01).at(y=1))
        place = shift(0, 1.03, 0.07)
    piece.fit("appliance_panel", "cooker_panel", _controls(dice, body, width * 0.92, 0.09), place)
    if dice.chance(0.3):
        piece.add(blob(dice.choice(decor.fabrics), 0.2, 0.36, 0.04, 0.2).at(dice.spread(0.15), 0.38, 0.67))
    return piece


def washer(dice: Dice, decor: Decor, width: float) -> Piece:
    """Return a dishwasher, or a washing machine with a porthole."""
    body = decor.appliance
    piece = _carcass(body, width, 0.86, 0.6)
    piece.fit("appliance_panel", "washer_panel", _controls(dice, body, width * 0.94, 0.09), shift(0, 0.8, 0.6))
    if dice.chance(0.35):
        piece.add(disc(STEEL, 0.44, 0.03, 0.02).at(0, 0.44, 0.6), disc(DARK_GLASS, 0.32, 0.035).at(0, 0.44, 0.6))
    else:
        piece.fit("handle", "bar", bar(STEEL, width * 0.8, 0.009), shift(0, 0.7, 0.6))
    return piece


def microwave(dice: Dice, decor: Decor, width: float) -> Piece:
    body, height = decor.appliance, width * 0.55
    piece = _carcass(body, width, height, 0.38)
    piece.add(patch(DARK_GLASS, width * 0.6, height * 0.62, 0.01).at(-width * 0.12, height / 2, 0.381))
    panel = _controls(dice, body, width * 0.18, height * 0.8)
    piece.fit("appliance_panel", "keypad", panel, shift(width * 0.37, height / 2, 0.38))
    piece.fit("handle", "bar", bar(body, height * 0.7, 0.008), shift(width * 0.23, height / 2, 0.38) @ turn("z", 90))
    return piece


def fridge(dice: Dice, decor: Decor) -> Piece:
    body, width, height = decor.appliance, dice.uniform(0.6, 0.9), dice.uniform(1.5, 1.85)
    piece = _carcass(body, width, height, 0.7)
    paired = width > 0.76
    seam = patch(SHADOW, 0.01, height - 0.02) if paired else patch(SHADOW, width - 0.02, 0.012).at(y=0.25)
    piece.add(seam.at(0, height / 2, 0.701))
    for x, y in ((-0.04, 1.1), (0.04, 1.1)) if paired else ((0.06 - width / 2, 0.8), (0.06 - width / 2, 1.35)):
        piece.fit("handle", "bar", bar(body, 0.7 if paired else 0.3, 0.011), shift(x, y, 0.7) @ turn("z", 90))
    if paired:
        piece.fit("appliance_panel", "keypad", _controls(dice, body, 0.18, 0.3), shift(-width / 4, 1.15, 0.7))
    piece.add(*strew(dice, (0.05 - width / 2, width / 2 - 0.05), (0.7, height - 0.05), 0.701, 16))
    return piece


def tap(dice: Dice, decor: Decor, height: float) -> list[Part]:
    metal = dice.pick(CHROME, STEEL, decor.hardware)
    spout = curve((0, 0, 0), (0, height * 1.3, -0.02), (0, height * 1.3, 0.2), (0, height * 0.6, 0.17))
    valve = lathe(metal, [(0.025, 0), (0.014, 0.03), (0.026, 0.06), (0, 0.07)])
    return [tube(metal, spout, 0.012), cylinder(metal, 0.024, 0.05), valve.at(-0.1), valve.at(0.1)]


def sink(dice: Dice, decor: Decor, width: float) -> list[Part]:
    """Return a basin and tap for a worktop whose surface is y = 0."""
    bowl = dice.pick(STEEL, PORCELAIN)
    rim = [*frame(bowl, (-width / 2, width / 2), (-0.2, 0.2), 0.025, (0, 0.008))]
    rim.append(patch(bowl.shaded(0.65), width - 0.01, 0.39).at(z=0.002))
    return moved(rim, shift(z=0.33) @ turn("x", -90)) + moved(tap(dice, decor, dice.uniform(0.12, 0.36)), shift(z=0.09))


def toilet(dice: Dice, decor: Decor) -> Piece:
    piece = Piece([blob(PORCELAIN, 0.44, 0.38, 0.19, 0.25).at(0, 0.4, 0.1)])
    piece.add(
        blob(PORCELAIN, 0.24, 0.3, 0.48, 0.5).at(z=0.32), blob(PORCELAIN, 0.37, 0.26, 0.48, 0.8).at(0, 0.17, 0.44)
    )
    piece.add(blob(WHITE, 0.38, 0.04, 0.47, 0.75).at(0, 0.39, 0.44))
    piece.fit("handle", "bar", bar(CHROME, 0.06), shift(-0.14, 0.7, 0.19))
    piece.add(cylinder(WHITE, 0.055, 0.1).turned("z", 90).at(dice.uniform(0.4, 0.5), 0.7, 0.07))
    piece.add(disc(decor.hardware, 0.05, 0.02).at(0.45, 0.7))
    return piece


def bath(dice: Dice, decor: Decor) -> Piece:
    piece = Piece(moved(frame(PORCELAIN, (-0.8, 0.8), (-0.72, 0), 0.07, (0, 0.52)), turn("x", -90)))
    piece.add(*moved(tap(dice, decor, 0.1), shift(0.5, 0.52, 0.04)))
    piece.add(box(decor.splashback, (-0.8, 0.8), (0, 2), (0, 0.008)))
    hose = curve((0, 1.1, 0.03), (0.15, 0.4, 0.06), (0.1, 1.4, 0.04), (0, 1.9, 0.1))
    piece.add(tube(CHROME, hose, 0.007), disc(CHROME, 0.11, 0.03, 0.01).turned("x", 40).at(0, 1.9, 0.1))
    piece.fit("handle", "mixer", [disc(CHROME, 0.16, 0.012, 0.008), knob(CHROME, 0.035)], shift(0, 1.1, 0.008))
    return piece
