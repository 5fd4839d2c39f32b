import numpy as np
import pytest

from faceplate.classes import BUILT_IN
from faceplate_renderer.catalogue import CLASS_SHARES, STYLES
from faceplate_renderer.catalogue.sockets import STANDARDS
from faceplate_renderer.catalogue.style import COLOURS, body_surface
from faceplate_renderer.dice import Dice
from faceplate_renderer.rays import Caster
from faceplate_renderer.scene import bounds, merged

HEIGHTS_MM = {
    "socket": (70, 135),
    "switch": (70, 130),
    "thermostat": (75, 120),
    "extinguisher": (280, 750),
    "exit_sign": (100, 330),
    "smoke_detector": (90, 150),
    "radiator": (380, 1450),
}


def builds(style, count):
    for seed in range(count):
        dice = Dice(seed)
        yield style.build(dice, body_surface(dice, COLOURS[seed % len(COLOURS)]))


def test_every_class_comes_in_several_styles():
    assert tuple(CLASS_SHARES) == BUILT_IN
    assert all(sum(style.label == label for style in STYLES) >= 3 for label in BUILT_IN)
    assert len({style.name for style in STYLES}) == len(STYLES)


@pytest.mark.parametrize("style", STYLES, ids=lambda style: style.name)
def test_a_style_builds_sound_meshes_at_true_size(style):
    shortest, tallest = HEIGHTS_MM.get(style.label, (20, 1100))
    for model in builds(style, 7):
        vertices, triangles = merged([*model.parts, *model.extras])
        assert np.isfinite(vertices).all()
        assert 0 <= triangles.min() < triangles.max() < len(vertices)
        low, high = bounds(model.parts)
        assert shortest <= high[1] - low[1] <= tallest


@pytest.mark.parametrize("name", STANDARDS)
def test_the_holes_of_a_socket_without_a_plug_can_be_seen(name):
    style = next(style for style in STYLES if style.name == name)
    hole = STANDARDS[name].holes[0]
    seen = []
    for seed in range(40):
        parts = style.build(Dice(seed), body_surface(Dice(0), "white")).parts
        low, high = bounds(parts)
        if high[0] - low[0] < STANDARDS[name].size.width + 12:
            x, y = STANDARDS[name].outlets[0]
            mesh, _ = Caster([[part] for part in parts]).cast((x + hole.x, y + hole.y, 200), [(0, 0, -1)])
            hit = parts[mesh[0]]
            is_plug = np.ptp(hit.vertices[:, 2]) >= 20 and hit.vertices[:, 2].min() > 3
            seen += [] if is_plug else [max(hit.surface.colour)]
    assert len(seen) > 5
    assert max(seen) < 0.6
