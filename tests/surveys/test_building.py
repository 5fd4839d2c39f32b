import csv
import json
from collections import Counter
from dataclasses import replace

import ifcopenshell
import numpy as np
import pytest
from ifcopenshell import validate
from ifcopenshell.util import element as elements
from scipy.spatial.distance import cdist

from faceplate import Client
from faceplate.cameras import Camera
from faceplate.classes import BUILT_IN
from faceplate.client.register import Register
from faceplate.errors import InvalidInput, Refused
from faceplate.media.videos import read_video, write_video
from faceplate.settings import Settings
from faceplate.store import open_store
from faceplate.surveys.rows import read_register
from faceplate.surveys.walks import drifting
from faceplate.v1.bim_pb2 import Finding, MatchSurveyRequest
from faceplate_renderer.buildings.matching import match_survey
from faceplate_renderer.buildings.site import Site
from faceplate_renderer.planning import plan_walk
from faceplate_renderer.rays import Caster
from faceplate_renderer.recipe import Recipe
from faceplate_renderer.scene import shift, transform, turn
from faceplate_renderer.sightlines import Target
from tests.processes import Service, run, run_json, shared_path
from tests.red_finder import publish
from tests.renderer.ifc_files import SOCKET, SOCKETS, Ifc
from tests.renderer.sites import library_of, merged, site_of
from tests.surveys.test_tracking import BARE, survey

# The model lacks two sockets that are there, and has two that are not, of which one is behind the camera.
REAL = {name: SOCKETS[name] for name in ("north", "kitchen side")} | {"extra": ((1.2, 3, 0.4), (0, -1, 0))}
MODELLED = {name: SOCKETS[name] for name in ("north", "south", "hall side")} | {"gone": ((3.2, 3, 0.9), (0, -1, 0))}


def camera_at(x, y, heading):
    pose = turn("z", heading - 90) @ turn("x", -108)
    return Camera(np.array([400.0, 400]), np.array([320.0, 240]), pose[:3, :3], np.array([x, y, 1.4]))


CAMERAS = [camera_at(x, 1.2 + 0.1 * np.sin(4 * x), 105 - 35 * (x - 1)) for x in np.linspace(1, 3, 24)]


def finding(name, position, **fields):
    return Finding(id=name, label="socket", position=position, **fields)


def named(site, ids):
    """Return the names of a model's sockets, by their positions."""
    positions = [fixture.position for fixture in site.building.fixtures if fixture.id in ids]
    return {name for name, (at, _) in MODELLED.items() if any(np.allclose(at, each, atol=1e-3) for each in positions)}


@pytest.fixture(scope="module")
def house(tmp_path_factory):
    ifc = Ifc().add_rooms().add_sockets(MODELLED)
    ifc.add("IfcSensor", "Thermostat", SOCKET, (2, 3, 1.3), (0, -1, 0))
    return ifc.write(tmp_path_factory.mktemp("house") / "house.ifc")


def request(to_own, **fields):
    # The socket on the thin wall comes out 7 cm too deep, which is nearer to the hall than to the kitchen.
    points = {name: np.add(at, (0.07, 0, 0.02)) for name, (at, _) in REAL.items()}
    viewpoint = transform(to_own, CAMERAS[-1].position)
    return MatchSurveyRequest(
        findings=[finding(name, transform(to_own, at), viewpoint=viewpoint) for name, at in points.items()],
        cameras=[camera.moved(to_own).to_pose() for camera in CAMERAS],
        classes=["socket"],
        **fields,
    )


def test_sockets_removed_from_or_added_to_the_model_land_in_the_right_lists(house):
    site = site_of(house)
    match = match_survey(site, request(np.eye(4)))
    assert {row: named(site, [fixture]) for row, fixture in match.matches.items()} == {"north": {"north"}}
    assert (len(match.missed), named(site, match.missed)) == (1, {"gone"})
    assert match.rooms == dict.fromkeys(REAL, "1 Kitchen")


def test_three_anchors_bring_a_phones_coordinates_into_the_building(tmp_path):
    site = site_of(Ifc().add_rooms().add_sockets(REAL).write(tmp_path / "a.ifc"))
    to_phone = turn("x", -90) @ turn("z", 40) @ shift(-1, -1.2, -1.4)
    assert not match_survey(site, request(to_phone)).to_building
    ids = {
        name: f"M{1 + cdist([at], [f.position for f in site.building.fixtures]).argmin()}"
        for name, (at, _) in REAL.items()
    }
    match = match_survey(site, request(to_phone, anchors=ids))
    assert np.reshape(match.to_building, (4, 4)) @ to_phone == pytest.approx(shift(-0.07, 0, -0.02), abs=1e-3)
    assert match.matches == ids
    for anchors, cause in (
        (ids | {"north": ids["extra"], "extra": ids["north"]}, "do not fit"),
        ({"north": "M1"}, "Three"),
    ):
        with pytest.raises(InvalidInput, match=cause):
            match_survey(site, request(to_phone, anchors=anchors))


@pytest.fixture(scope="module")
def served(minio):
    settings = minio.settings("buildings")
    publish(open_store(Settings(**settings)), "red", label="socket")
    with Service("renderer", threads=1, **settings) as renderer:
        yield settings | {"renderer": renderer.address}


def test_survey_command_compares_with_the_building(served, house, tmp_path):
    assert run_json("building", "add", "house", house, **served)["fixtures"] == {"socket": 4, "thermostat": 1}
    with write_video(tmp_path / "walk.mp4") as add, (tmp_path / "poses").open("w") as poses:
        for number, camera in enumerate(CAMERAS):
            pixels = np.full((480, 640, 3), 150, np.uint8)
            shown = zip(*camera.project(np.array([at for at, _ in REAL.values()])), strict=True)
            centre, depth = min(shown, key=lambda each: abs(each[0][0] - 320))  # The model finds one in a frame.
            left, top, right, bottom = np.rint([*centre - 22 / depth, *centre + 22 / depth]).astype(int)
            pixels[top:bottom, left:right] = (230, 20, 20)
            add(pixels, number / 5)
            pose = camera.to_pose()
            line = {
                "intrinsics": [*pose.intrinsics],
                "camera_to_world": np.reshape(pose.camera_to_world, (4, 4)).tolist(),
            }
            print(json.dumps({"time": number / 5, **line}), file=poses)
    with Client(**served) as client:
        rows = client.survey(tmp_path / "walk.mp4", out=tmp_path / "a", poses=tmp_path / "poses", building="house")
        comparison = client.match("house", tmp_path / "a", tmp_path / "b")
    assert (
        [row.space for row in read_register(tmp_path / "a/register.csv")]
        == ["1 Kitchen"] * len(rows)
        == ["1 Kitchen"] * 3
    )
    assert [len(each) for each in (comparison.found, comparison.not_in_model, comparison.not_found)] == [1, 2, 1]
    assert list(comparison.counts()) == [("1 Kitchen", [(3, 3), (None, 1)])]
    page = (tmp_path / "a/index.html").read_text()
    assert "not surveyed / 1" in page
    assert "Not visited: 2 Hall &lt;b&gt;" in page
    assert (tmp_path / "b" / rows[0].photo).exists()


def faults(model):
    validate.validate(model, logger := validate.json_logger())
    return len(logger.statements)


@pytest.mark.parametrize(
    ("schema", "unit", "kind"),
    [("IFC2X3", "ft", "IfcFlowTerminal"), ("IFC4", "mm", "IfcOutlet"), ("IFC4X3", "m", "IfcOutlet")],
)
def test_checked_register_goes_into_a_valid_copy_of_the_model(served, tmp_path, schema, unit, kind):
    far = np.array([500_000, 4_000_000, 30])
    original = Ifc(schema, unit, far).add_rooms().add_sockets(MODELLED).write(tmp_path / "a.ifc")
    before, register, copy = original.read_bytes(), tmp_path / "register.csv", tmp_path / "copy.ifc"
    rows = [
        ("new", "Socket", "Kitchen", (4.07, 2.4, 0.4), ""),
        ("known", "socket", "1 Kitchen", (2.53, 3.02, 1.1), ""),
        ("doubtful", "socket", "1 Kitchen", (2, 0, 0.4), "low score"),
        ("misread", "switch", "1 Kitchen", (1.01, 0, 0.4), ""),
        ("adrift", "socket", "1 Kitchen", (2, 1.5, 1.2), ""),
        *((label, label, "2", (4.5 + 0.3 * n, 0.03, 1), "") for n, label in enumerate([*BUILT_IN[1:], "fire bell"])),
    ]
    with register.open("w", newline="", encoding="cp1252") as file:  # As a German spreadsheet saves it.
        cells = [(*row[:3], *(f"{x:.3f}".replace(".", ",") for x in far + row[3]), row[4], "Küche's") for row in rows]
        csv.writer(file, delimiter=";").writerows([("ID", "class", "space", "x", "y", "z", "review", "video"), *cells])
    with Client(**served) as client:
        client.add_building(schema, original)
        update = client.update_building(schema, register, copy)
        with pytest.raises(Refused, match="never replaced"):
            client.update_building(schema, register, original)
    reasons = {"known": "already in the model", "doubtful": "flagged: low score", "adrift": "on no surface of its room"}
    reasons["misread"] = "the model has a socket there"
    assert (dict(update.left_out), len(update.added), original.read_bytes()) == (reasons, 8, before)
    model = ifcopenshell.open(copy)
    assert faults(model) == faults(ifcopenshell.open(original))
    socket = model.by_guid(update.added["new"])
    assert (socket.is_a(), elements.get_type(socket).is_a()) == (kind, "IfcOutletType")
    assert elements.get_container(socket).LongName == "Kitchen"
    assert elements.get_pset(socket, "Faceplate_Survey")["Video"] == "Küche's"
    again = {fixture.global_id: fixture for fixture in merged(copy)[0].fixtures}
    assert [again[update.added[label]].label for label in BUILT_IN[1:]] == [*BUILT_IN[1:]]
    assert [*again[socket.GlobalId].position - far, *again[socket.GlobalId].facing] == pytest.approx(
        [4, 2.4, 0.4, -1, 0, 0], abs=1e-3
    )


def test_walk_command_writes_a_video_with_its_poses_and_truth(served, tmp_path):
    (tmp_path / "tiny.toml").write_text("width = 96\nheight = 72\nfixture_samples = 1")
    run("render", "w", "--walk", "--count", 5, "--recipe", tmp_path / "tiny.toml", "--out", tmp_path, **served)
    poses = [json.loads(line) for line in (tmp_path / "poses.jsonl").read_text().splitlines()]
    assert [frame.time for frame in read_video(tmp_path / "w.mp4")] == pytest.approx([pose["time"] for pose in poses])
    fixture = max(json.loads((tmp_path / "fixtures.json").read_text()), key=lambda each: len(each["clear_frames"]))
    assert len(fixture["clear_frames"]) >= 4
    for pose in (poses[number] for number in fixture["clear_frames"]):
        x, y, depth, _ = np.linalg.solve(pose["camera_to_world"], [*fixture["position"], 1])
        assert 0 < depth < 3
        assert (np.abs([x, y]) / depth * pose["intrinsics"][0] < (48, 36)).all()


def test_noisy_detections_over_the_whole_duplex_merge_into_its_sockets(tmp_path):
    building, mesh = merged(*sorted(shared_path("bim/buildings/duplex").glob("*.ifc")))
    counts = Counter(fixture.label for fixture in building.fixtures if fixture.room)
    assert (len(building.rooms), counts) == (21, {"socket": 47, "switch": 14, "thermostat": 2, "smoke_detector": 6})
    library, rng, register = library_of(tmp_path, building, mesh), np.random.default_rng(0), Register()
    sockets = {fixture.global_id: fixture for fixture in building.fixtures if fixture.label == "socket"}
    recipe, clear, poses = Recipe(lookalikes_per_room=0).only(["socket"]), Counter(), []
    for room in sorted({fixture.room for fixture in sockets.values()}):
        scene = plan_walk(recipe, 0, 45, replace(library, rooms=(room,)))
        eyes, caster = np.array([view.camera.position for view in scene.views]), Caster([scene.parts])
        shown = {fixture: Target.on(fixture).shows_to(eyes, caster, 4, 70) for fixture in scene.fixtures}
        lens = np.full(2, scene.views[0].camera.focal_px), np.array([320.0, 240])
        true = [
            Camera(*lens, view.camera.to_world[:3, :3], view.camera.position + scene.origin) for view in scene.views
        ]
        shots = []
        for number, (view, camera) in enumerate(zip(scene.views, drifting(true, rng), strict=True)):
            boxes = [np.tile(rng.uniform(50, 400, 2), 2) + np.array([0, 0, 20, 30])] * (rng.random() < 0.05)
            for fixture in (fixture for fixture, frames in shown.items() if frames[number]):
                pixels, _ = view.camera.project(fixture.corners)
                if ((pixels > 0) & (pixels < (640, 480))).all():
                    clear[fixture.global_id] += 1
                    boxes += [np.concatenate([pixels.min(0), pixels.max(0)]) + rng.normal(0, 1, 4)] * (
                        rng.random() > 0.15
                    )
            poses.append(camera.to_pose())
            shots.append((BARE, np.float32(boxes).reshape(-1, 4), {"pose": poses[-1]}))
        rows = survey(shots, register, seconds_apart=0.2)
    findings = [finding(str(row.id), row.position, viewpoint=row.track.rays[:3]) for row in rows]
    match = match_survey(Site(building, mesh), MatchSurveyRequest(findings=findings, cameras=poses, classes=["socket"]))
    seen = {sockets[name].id for name, frames in clear.items() if frames >= 5}
    errors = cdist([row.position for row in rows], [each.position for each in sockets.values()]).min(axis=1)
    assert len(seen) >= 30
    assert len(seen & set(match.matches.values())) >= 0.95 * len(seen)
    assert len(rows) - len(match.matches) < 0.05 * len(rows)
    assert np.median(errors) < 0.1
