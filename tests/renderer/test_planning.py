import numpy as np
import pytest

from faceplate_renderer.planning import plan_scene
from faceplate_renderer.rays import Caster
from faceplate_renderer.recipe import parse_recipe
from faceplate_renderer.rooms.settings import SETTINGS
from faceplate_renderer.scene import merged
from faceplate_renderer.truth import Surveyor


def plan(text="", seed=0, number=0):
    return plan_scene(parse_recipe(f"width = 160\nheight = 120\n{text}"), seed, number)


def fingerprint(scene):
    return merged(scene.parts)[0].tobytes(), [view.camera.to_world.tobytes() for view in scene.views]


def in_view(scene):
    surveyor = Surveyor(scene)
    return [surveyor.survey(view.camera).unoccluded_areas for view in scene.views]


def test_a_scene_depends_on_its_seed_and_number_alone():
    first, other_seed, other_number, again = (fingerprint(plan("", *at)) for at in ((0, 0), (1, 0), (0, 1), (0, 0)))
    assert first == again
    assert other_seed != first != other_number != other_seed


@pytest.mark.parametrize("setting", SETTINGS)
def test_fixtures_are_mounted_and_cameras_stand_clear_and_see_them(setting):
    scene = plan(f"empty_share = 0\n[rooms]\n{setting} = 1\nothers = 0")
    assert len(scene.fixtures) >= 30
    backdrop = Caster([scene.backdrop])
    for fixture in scene.fixtures:
        facing = fixture.pose[:3, 2]
        assert backdrop.cast(fixture.pose[:3, 3] + (0, 0, 0.001) * abs(facing[:1]), [-facing])[1][0] < 0.005
        assert facing[2] == pytest.approx(0) or fixture.label == "smoke_detector"
    for view in scene.views:
        assert backdrop.cast(view.camera.position, np.vstack([np.eye(3), -np.eye(3)]))[1].min() > 0.1
        assert np.isfinite(backdrop.cast(view.camera.position, np.array([[0.0, 0, 1]]))[1][0])  # Under the ceiling.
    assert all(in_view(scene))


def test_an_empty_view_has_no_fixture():
    assert not any(in_view(plan("empty_share = 1")))


def test_weights_choose_style_colour_orientation_light_and_distance():
    only = {"classes": "socket", "styles": "uk", "colours": "black", "orientations": "horizontal"}
    only |= {"lights": "flash", "distances": "close"}
    scene = plan("empty_share = 0\n" + "".join(f"[{key}]\n{name} = 1\nothers = 0\n" for key, name in only.items()))
    assert {(f.label, f.style, f.colour, f.orientation) for f in scene.fixtures} == {
        ("socket", "uk", "black", "horizontal")
    }
    assert all(fixture.pose[2, 1] == pytest.approx(0) for fixture in scene.fixtures)
    assert {view.lighting for view in scene.views} == {"flash"}
    for view in scene.views:
        assert min(np.linalg.norm(fixture.centre - view.camera.position) for fixture in scene.fixtures) <= 0.6


def test_a_style_weight_applies_to_lookalikes_too():
    scene = plan("lookalikes_per_room = 60\n[styles]\nblank_plate = 200\nframed_picture = 0")
    labels = [thing.label for thing in scene.lookalikes]
    assert labels.count("blank_plate") > 30
    assert "picture" not in labels


def test_a_weight_of_zero_leaves_a_look_out_and_its_class_in():
    scene = plan("fixtures_per_room = 120\n[colours]\nblack = 0\n[orientations]\nhorizontal = 0")
    assert {fixture.orientation for fixture in scene.fixtures} == {"upright"}
    assert {"white", "ivory", "red"} <= {fixture.colour for fixture in scene.fixtures} - {"black"}
    assert "black" not in {fixture.colour for fixture in scene.fixtures}


@pytest.mark.parametrize("label", ["picture", "handle"])
def test_a_lookalike_is_labelled_only_when_made_a_class(label):
    usual, promoted = plan(), plan(f"[classes]\n{label} = 1")
    assert label in {thing.label for thing in usual.lookalikes} - {fixture.label for fixture in usual.fixtures}
    assert label in {fixture.label for fixture in promoted.fixtures} - {thing.label for thing in promoted.lookalikes}


@pytest.mark.parametrize("label", ["radiator", "smoke_detector", "appliance_panel"])
def test_a_room_with_one_class_still_shows_it(label):
    scene = plan(f"empty_share = 0\n[classes]\n{label} = 1\nothers = 0")
    assert {fixture.label for fixture in scene.fixtures} == {label}
    assert all(in_view(scene))
