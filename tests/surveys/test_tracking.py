from dataclasses import replace

import cv2
import numpy as np
import pytest

from faceplate.cameras import Camera
from faceplate.client.register import Register
from faceplate.errors import InvalidInput, Refused
from faceplate.inference.detections import Detections
from faceplate.media.photos import Photo
from faceplate.v1.detector_pb2 import Frame
from faceplate.v1.shared_pb2 import Pose
from faceplate_detector.survey.surveyor import Surveyor
from tests.surveys.walls import SIZE, Wall, boxes_of, camera_at, pose_of

BARE = np.full((48, 64, 3), 150, np.uint8)


def survey(shots, register=None, score=0.9, seconds_apart=0.1):
    """Each shot is a frame's pixels, its boxes, and the frame's other fields. A list of scores repeats."""
    register = register or Register()
    surveyor = Surveyor(register.survey(resuming=False))
    scores = np.resize(score, len(shots))
    for number, (pixels, boxes, fields) in enumerate(shots):
        surveyor.follow(Frame(time=number * seconds_apart, **fields), Photo(pixels, *SIZE))
        found = Detections(boxes, np.full(len(boxes), scores[number], np.float32), np.zeros(len(boxes), np.intp))
        surveyor.sight(found, ["socket"], np.float32([0.5]))
        register.apply(surveyor.register.update())
    return register.rows()


def filmed(wall, cameras, pose=None, **fields):
    return [
        (wall.film(camera), boxes_of(wall.plates, camera), fields | ({"pose": pose(camera)} if pose else {}))
        for camera in cameras
    ]


@pytest.mark.parametrize(("frames", "rows"), [(0, 0), (2, 0), (3, 1)])
def test_flicker_of_a_frame_or_two_is_no_fixture(frames, rows):
    assert len(survey(filmed(Wall((2, 1.5)), [camera_at(2)] * frames))) == rows


@pytest.mark.parametrize("seconds_apart", [0, 5])
def test_frames_with_no_times_or_far_apart_count_as_any_others(seconds_apart):
    seen, unseen = ((BARE, np.float32(boxes).reshape(-1, 4), {}) for boxes in ([100, 100, 130, 130], []))
    assert len(survey([seen] * 3, seconds_apart=seconds_apart)) == 1
    assert not survey(([seen] + [unseen] * 40) * 3, seconds_apart=seconds_apart)


def test_intrinsics_of_another_resolution_are_refused():
    with pytest.raises(Refused, match="150% as wide"):
        survey([(BARE, np.zeros((0, 4), np.float32), {"pose": camera_at(2).scaled(1.5).to_pose()})])


def test_weak_detections_make_no_row_and_middling_ones_a_doubtful_one():
    shots = filmed(Wall((2, 1.5)), [camera_at(2)] * 5)
    assert not survey(shots * 2, score=0.46)
    assert [list(row.doubts) for score in (0.545, 0.9) for row in survey(shots * 2, score=score)] == [["low score"], []]


def test_lucky_frames_among_many_poor_ones_make_no_row_but_a_good_spell_does():
    shots = filmed(Wall((2, 1.5)), [camera_at(2)]) * 30
    assert not survey(shots, score=[0.6, 0.35, 0.35])
    assert len(survey(shots, score=[0.35] * 10 + [0.6] * 4 + [0.35] * 16)) == 1


def test_thing_of_an_odd_size_needs_a_higher_score():
    cameras = [camera_at(x) for x in np.linspace(1.4, 2.6, 12)]
    shots = filmed(Wall((2, 1.5)), cameras, pose_of)
    large = [(pixels, boxes + np.float32([-50, -50, 50, 50]), fields) for pixels, boxes, fields in shots]
    assert len(survey(shots, score=0.55)) == 1
    assert not survey(large, score=0.55)
    assert [list(row.doubts) for row in survey(large)] == [["38 cm long"]]


def test_quick_pan_keeps_one_track_for_each_of_a_row_of_sockets():
    wall = Wall((2, 1.5), (2.13, 1.5), (2.26, 1.5))
    shots = filmed(wall, [camera_at(2.13, yaw=yaw) for yaw in (-0.36, -0.12, 0.12, 0.36, 0.1)])
    assert abs(shots[1][1][0, 0] - shots[0][1][0, 0]) > 3 * 35  # Three plates' widths between frames.
    assert [row.track.sightings for row in survey(shots)] == [5, 5, 5]


def test_faint_false_alarm_does_not_lead_a_track_astray():
    here, there = ((BARE, np.float32([[left, 100, left + 30, 130]]), {}) for left in (100, 165))
    (row,) = survey([here] * 3 + [there] + [here] * 3, score=[0.9] * 3 + [0.35] + [0.9] * 3)
    assert row.track.sightings == 6


def test_fixture_that_leaves_the_view_and_returns_is_one_row():
    there = list(np.arange(1.5, 7.6, 0.2))
    rows = survey(filmed(Wall((2, 1.5), (7, 1.5)), [camera_at(x) for x in there + there[::-1]]))
    assert len(rows) == 2


def test_second_fixture_on_a_bare_wall_is_flagged_and_one_on_a_patterned_wall_is_not():
    seen, unseen = ((BARE, np.float32(boxes).reshape(-1, 4), {}) for boxes in ([100, 100, 130, 130], []))
    assert [list(row.doubts) for row in survey([seen] * 3 + [unseen] * 5 + [seen] * 3)] == [[], ["may be a repeat"]]
    rows = survey(filmed(Wall((2, 1.5), (7, 1.5)), [camera_at(x) for x in np.arange(1.5, 7.6, 0.2)]))
    assert [list(row.doubts) for row in rows] == [[], []]


def plain_wall(*, corded=False, tiled=False):
    """Two plates above a skirting board. A cord hangs from the first."""
    wall = Wall((2, 1.5), (7, 1.5))
    wall.pixels[wall.pixels[..., 0] == wall.pixels[..., 1]] = 170
    wall.pixels[760:] = 90
    if corded:
        cv2.ellipse(wall.pixels, (950, 620), (150, 110), 0, 60, 180, (110, 110, 110), 3)
    for offset in range(8 * tiled):
        wall.pixels[offset::80] = wall.pixels[:, offset::80] = 100
    return wall


@pytest.mark.parametrize(
    ("wall", "second", "rows"),
    [({"corded": True}, 2, 1), ({"corded": True}, 7, 2), ({}, 7, 2), ({"tiled": True}, 7, 2)],
    ids=["same cord", "no cord", "skirting alone", "tiles"],
)
def test_plain_wall_joins_two_visits_only_by_edges_that_are_its_own(wall, second, rows):
    wall, register = plain_wall(**wall), Register()
    survey(filmed(wall, [camera_at(2)] * 3), register)
    found = survey(filmed(wall, [camera_at(second - 0.25, z=-1.35, yaw=0.15)] * 3), register)
    assert ["may stand for two" in row.doubts for row in found] == [rows == 1] * rows


def test_near_fixture_that_outruns_a_far_background_keeps_its_track():
    wall = Wall((9, 1.5))
    shots = [
        (wall.film(camera_at(2 + 0.15 * n)), np.float32([[560, 60, 590, 90]]) - (130 * n, 0, 130 * n, 0), {})
        for n in range(5)
    ]
    for pixels, _, _ in shots:
        pixels[:260] = 150
    assert [row.track.sightings for row in survey(shots)] == [5]


def test_second_video_recognises_a_fixture_from_another_angle_but_only_in_the_same_room():
    wall, register = Wall((2, 1.5), (7, 1.5)), Register()
    survey(filmed(wall, [camera_at(2)] * 3, space="hall"), register)
    again = [camera_at(1.5, z=-1.1, yaw=0.3)] * 3
    assert len(survey(filmed(wall, again, space="hall"), register)) == 1
    assert len(survey(filmed(wall, [camera_at(7)] * 3, space="hall"), register)) == 2
    assert len(survey(filmed(wall, again, space="twin of the hall"), register)) == 3


@pytest.mark.parametrize("convention", ["UNSPECIFIED", "ARKIT", "ARCORE"])
def test_poses_place_a_fixture(convention):
    cameras = [camera_at(x, yaw=0.3 * (2 - x)) for x in np.linspace(1.2, 2.8, 16)]
    (row,) = survey(filmed(Wall((2, 1.2)), cameras, lambda camera: pose_of(camera, convention)))
    assert row.position == pytest.approx([2, 1.2, 0], abs=0.01)
    assert not row.doubts


def test_arkit_camera_at_rest_looks_down_negative_z_with_y_up():
    pose = Pose(intrinsics=[500, 500, 320, 240], camera_to_world=np.eye(4).ravel(), convention="POSE_CONVENTION_ARKIT")
    point, depth = Camera.from_pose(pose).project(np.array([1.0, 0.4, -2]))
    assert (point.tolist(), depth) == ([570, 140], 2)


@pytest.mark.parametrize("quarters", range(4))
def test_pose_of_a_frame_turns_with_it(quarters):
    camera, pixels = replace(camera_at(2, yaw=0.2), centre=np.array([300.0, 200])), np.zeros((480, 640), np.uint8)
    position = camera.position + 2 * camera.directions(np.array([[100.5, 50.5]]))[0]
    pixels[50, 100] = 1
    upright = np.rot90(pixels, -quarters)
    point, _ = camera.turned(quarters, *upright.shape[::-1]).project(position)
    assert point == pytest.approx(np.argwhere(upright)[0, ::-1] + 0.5)


@pytest.mark.parametrize(
    ("misread", "hint"),
    [
        (lambda camera: pose_of(camera, flipped=True), "other convention"),
        (lambda camera: pose_of(camera, "ARKIT", flipped=False), "other convention"),
        (lambda c: replace(c, rotation=c.rotation.T, position=-c.rotation.T @ c.position).to_pose(), "Invert"),
        (lambda camera: camera_at(-camera.position[0]).to_pose(), "behind the camera"),
    ],
)
def test_poses_that_put_fixtures_behind_the_camera_are_refused(misread, hint):
    cameras = [camera_at(4 + 0.03 * n, y=1.5 + 0.1 * np.sin(n), yaw=0.03 * n - 0.3) for n in range(20)]
    with pytest.raises(Refused, match=hint):
        survey(filmed(Wall((4, 1.5)), cameras, misread))


def test_pose_in_columns_is_named():
    matrix = np.reshape(camera_at(2).to_pose().camera_to_world, (4, 4))
    with pytest.raises(InvalidInput, match="transpose"):
        Camera.from_pose(Pose(intrinsics=[1, 1, 0, 0], camera_to_world=matrix.T.ravel()))


def test_fixture_seen_from_one_spot_is_flagged():
    (row,) = survey(filmed(Wall((2, 1.5)), [camera_at(2)] * 4, pose_of))
    assert list(row.doubts) == ["seen from one place only"]


def test_sockets_back_to_back_in_a_wall_are_two_rows_and_a_revisit_is_none():
    rng, shots = np.random.default_rng(0), []
    sides = [(np.array([[2, 1.5, 0], [2.12, 1.5, 0]]), -1.5, 0), (np.array([[2, 1.5, 0.12]]), 1.6, np.pi)]
    for plates, z, yaw in [*sides, sides[0]]:
        drift = rng.normal(0, 0.02, 3)
        shots += [(BARE, np.zeros((0, 4), np.float32), {})] * 25  # The way round the wall.
        for x in np.linspace(1.4, 2.6, 30):
            camera = camera_at(x, z, yaw)
            boxes = boxes_of(plates, camera)
            boxes = np.float32(boxes + rng.normal(0, 1, boxes.shape))[rng.random(len(boxes)) > 0.2]
            shots.append((BARE, boxes, {"pose": replace(camera, position=camera.position + drift).to_pose()}))
    positions = np.array([row.position for row in survey(shots)])
    assert np.sort(positions, axis=0) == pytest.approx(np.sort(np.vstack([sides[0][0], sides[1][0]]), axis=0), abs=0.1)


def test_sharpest_frame_gives_the_photo():
    shots = filmed(Wall((2, 1.5)), [camera_at(2)] * 5)
    blurred = [(pixels if n == 3 else cv2.blur(pixels, (13, 1)), *rest) for n, (pixels, *rest) in enumerate(shots)]
    assert survey(blurred)[0].evidence.time == pytest.approx(0.3)
