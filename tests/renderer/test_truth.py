import numpy as np
import pytest

from faceplate_renderer.planning import plan_scene
from faceplate_renderer.recipe import parse_recipe
from faceplate_renderer.scene import merged
from faceplate_renderer.shapes import box
from faceplate_renderer.truth import Surveyor
from tests.renderer.scenes import CAMERA, GREY, HEIGHT, WIDTH, box_round, pixel, plate, wall_scene


def survey(fixtures, obstacles=()):
    return Surveyor(wall_scene(fixtures, obstacles)).survey(CAMERA)


def test_a_bare_wall_has_no_instances_and_one_depth():
    truth = survey([])
    assert truth.instance_ids.shape == (HEIGHT, WIDTH)
    assert not truth.instance_ids.any()
    assert not truth.unoccluded_areas
    assert (truth.depth_mm == 2000).all()


def test_a_box_takes_in_the_sides_of_a_deep_fixture():
    truth = survey([plate((0.2, 0.45), (0.1, 0.3), (0, 0.3))])
    left, bottom = pixel(0.2, 0.1, 0)
    right, top = pixel(0.45, 0.3, 0.3)
    assert box_round(truth.instance_ids == 1) == pytest.approx((left, top, right, bottom), abs=1)
    assert truth.depth_mm[truth.instance_ids == 1].min() == 1700


def test_an_obstacle_cuts_the_box_and_the_visible_share():
    sofa = box(GREY, (-1, 0), (-1, 1), (0.5, 1))
    truth = survey([plate((-0.3, 0.1), (-0.1, 0.1))], [sofa])
    right, top = pixel(0.1, 0.1, 0.01)
    assert box_round(truth.instance_ids == 1) == pytest.approx((WIDTH / 2, top, right, HEIGHT - top), abs=1)
    assert (truth.instance_ids == 1).sum() / truth.unoccluded_areas[1] == pytest.approx(0.25, abs=0.02)


def test_a_socket_behind_a_sofa_is_not_in_the_frame():
    assert not survey([plate((0, 0.1), (0, 0.1))], [box(GREY, (-1, 1), (-1, 1), (0.5, 1))]).unoccluded_areas


def test_the_part_beyond_the_frame_counts_as_hidden():
    truth = survey([plate((0.7, 0.9), (0, 0.2), (0, 0.0001))])
    assert box_round(truth.instance_ids == 1)[2] == WIDTH
    assert (truth.instance_ids == 1).sum() / truth.unoccluded_areas[1] == pytest.approx(0.5, abs=0.02)


def test_a_fixture_that_passes_behind_the_camera_has_a_finite_area():
    truth = survey([plate((0.3, 0.4), (-0.1, 0.1), (0, 3))])
    assert box_round(truth.instance_ids == 1)[0] == pytest.approx(pixel(0.3, 0, 0)[0], abs=1)
    assert (truth.instance_ids == 1).sum() < truth.unoccluded_areas[1] < 25 * WIDTH * HEIGHT


def test_two_copies_side_by_side_are_two_instances():
    truth = survey([plate((-0.1, 0), (0, 0.1)), plate((0, 0.1), (0, 0.1))])
    assert box_round(truth.instance_ids == 1)[2] == box_round(truth.instance_ids == 2)[0] == WIDTH / 2


def test_boxes_of_plates_in_a_room_match_their_projected_vertices():
    scene = plan_scene(parse_recipe("[classes]\nswitch = 1\nthermostat = 1\nothers = 0"), 0, 0)
    surveyor, checked = Surveyor(scene), 0
    for camera in (view.camera for view in scene.views):
        truth = surveyor.survey(camera)
        intrinsics = np.array([[camera.focal_px, 0, 320], [0, camera.focal_px, 240], [0, 0, 1]])
        projection = intrinsics @ np.linalg.inv(camera.to_world)[:3]
        for instance, area in truth.unoccluded_areas.items():
            mask = truth.instance_ids == instance
            if mask.sum() == area > 200:
                vertices, _ = merged(scene.fixtures[instance - 1].parts)
                x, y, w = projection @ np.c_[vertices, np.ones(len(vertices))].T
                expected = (x / w).min(), (y / w).min(), (x / w).max(), (y / w).max()
                assert box_round(mask) == pytest.approx(expected, abs=1)
                checked += 1
    assert checked >= 10
