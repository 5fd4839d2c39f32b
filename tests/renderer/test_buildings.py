from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from faceplate.errors import InvalidInput
from faceplate.v1.bim_pb2 import Room
from faceplate_renderer.buildings.rooms import Rooms
from faceplate_renderer.planning import plan_scene, plan_walk
from faceplate_renderer.rays import Caster
from faceplate_renderer.recipe import Recipe
from faceplate_renderer.scene import bounds
from faceplate_renderer.truth import Surveyor
from tests.renderer.ifc_files import SOCKET, SOCKETS, Ifc
from tests.renderer.sites import library_of, merged

FAR = (1_842_010.3, 5_173_285.7, 167)
RECIPE = Recipe(width=320, height=240, lookalikes_per_room=4, empty_share=0)


@pytest.fixture(scope="module")
def far_house(tmp_path_factory):
    folder = tmp_path_factory.mktemp("house")
    rooms = Ifc("IFC2X3", "mm", FAR).add_rooms().write(folder / "rooms.ifc")
    return merged(rooms, Ifc("IFC4", "ft", FAR).add_sockets().write(folder / "sockets.ifc"))


def test_models_in_other_units_and_far_from_the_origin_line_up(far_house):
    building, _ = far_house
    assert [room.name for room in building.rooms] == ["1 Kitchen", "2 Hall <b>"]
    for at, front in SOCKETS.values():
        (fixture,) = [each for each in building.fixtures if np.allclose(np.subtract(each.position, FAR), at, atol=1e-3)]
        assert fixture.facing == pytest.approx(front)
        assert fixture.room == building.rooms[int(at[0] > 4.05)].name


@pytest.mark.parametrize(
    ("written", "found"),
    [
        ("Attic", []),
        ("1.01 Hall", ["1.01 Hall"]),
        ("-1.01 Hall", ["-1.01 Hall"]),
        ("-1.01", ["-1.01 Hall"]),
        ("101 hall", ["-1.01 Hall", "1.01 Hall"]),
        ("hall", ["-1.01 Hall", "1.01 Hall"]),
        ("11", ["11 Office"]),
        ("11-office", ["11 Office"]),
        ("1.1", ["1.1"]),
    ],
)
def test_rooms_whose_numbers_differ_only_in_punctuation_are_told_apart(written, found):
    names = ["-1.01 Hall", "1.01 Hall", "1.1", "11 Office"]
    rooms = Rooms([Room(name=name, number=name.split()[0], outline=[0, 0, 1, 0, 1, 1]) for name in names])
    assert [room.name for room in rooms.named(written)] == found


def test_products_are_mapped_by_name_class_type_and_size_and_can_be_corrected(tmp_path):
    ifc, large = Ifc().add_rooms(), [((-0.25, -0.25, 0), (0.25, 0.25, 0.15))]
    products = [
        ("IfcOutlet", "GX-200", SOCKET, None, "socket"),
        ("IfcOutlet", "Wall outlet", SOCKET, "DATAOUTLET", ""),
        ("IfcBuildingElementProxy", "M_Telephone Outlet", SOCKET, None, ""),
        ("IfcLightFixture", "M_LightingSwitches", SOCKET, None, "switch"),
        ("IfcSwitchingDevice", "DIST_", large, None, ""),
        ("IfcBuildingElementProxy", "Schuko-Steckdose mit Schalter", SOCKET, None, "socket"),
        ("IfcSensor", "S1", SOCKET, "SMOKESENSOR", "smoke_detector"),
        ("IfcAirTerminal", "Outlet 100", SOCKET, None, ""),
    ]
    for kind, name, boxes, predefined, _ in products:
        ifc.add(kind, name, boxes, (1, 0, 1), (0, 1, 0), PredefinedType=predefined)
    path, expected = ifc.write(tmp_path / "a.ifc"), {name: label for _, name, *_, label in products}
    assert {each.name: each.label for each in merged(path)[0].products} == expected
    corrected = merged(path, corrections=["telephone outlet=Data Jack", "gx200="])[0].products
    assert {each.name: each.label for each in corrected} == expected | {"M_Telephone Outlet": "data_jack", "GX-200": ""}
    with pytest.raises(InvalidInput, match="'fax' fits no product"):
        merged(path, corrections=["fax=socket"])


def test_of_two_length_units_the_plausible_one_counts_and_what_two_files_hold_counts_once(tmp_path):
    ifc = Ifc(unit="mm").add_rooms().add_sockets()
    ifc.units.Units = [ifc.new("IfcSIUnit", None, "LENGTHUNIT", None, "METRE"), *ifc.units.Units]
    building, _ = merged(ifc.write(tmp_path / "a.ifc"), Ifc().add_rooms().add_sockets().write(tmp_path / "b.ifc"))
    assert [room.ceiling for room in building.rooms] == pytest.approx([2.5, 2.5])
    assert len(building.fixtures) == len(SOCKETS)
    assert "millimetre" in building.notes[0]


@pytest.mark.parametrize(
    ("models", "cause"),
    [
        ([Ifc], "Nothing in it has geometry"),
        ([lambda: Ifc().add_sockets()], "no walls"),
        ([lambda: Ifc().add_rooms(), lambda: Ifc(offset=(900, 0, 0)).add_sockets()], "1.ifc lies 894 m from the walls"),
    ],
)
def test_what_cannot_be_rendered_is_refused(tmp_path, models, cause):
    with pytest.raises(InvalidInput, match=cause):
        merged(*(model().write(tmp_path / f"{number}.ifc") for number, model in enumerate(models)))


def test_detailed_fixtures_take_the_models_poses_and_cameras_stay_in_rooms(far_house, tmp_path):
    library, placed = library_of(tmp_path, *far_house), {each.global_id: each for each in far_house[0].fixtures}
    scenes = [plan_scene(RECIPE, 0, number, library) for number in range(3)]
    assert len({scene.backdrop[0].surface.colour for scene in scenes}) == 3
    for scene in scenes:
        assert {fixture.global_id for fixture in scene.fixtures} == set(placed)
        for fixture in scene.fixtures:
            assert sum(len(part.triangles) for part in fixture.parts) > 100
            assert fixture.centre + scene.origin == pytest.approx(placed[fixture.global_id].position, abs=0.05)
            assert fixture.pose[:3, 2] == pytest.approx(placed[fixture.global_id].facing, abs=1e-6)
        surveyor = Surveyor(scene)
        for view in scene.views:
            x, y, z = view.camera.position + scene.origin - FAR
            assert (0 < x < 4 or 4.1 < x < 7.1, 0 < y < 3, 0 < z < 2.5) == (True, True, True)
            assert surveyor.survey(view.camera).unoccluded_areas


def test_building_without_fixtures_gets_them_on_its_walls_and_not_on_its_door(tmp_path):
    library = library_of(tmp_path, *merged(Ifc().add_rooms().write(tmp_path / "a.ifc")))
    scene = plan_scene(RECIPE, 0, 0, replace(library, rooms=("kitchen",)))
    assert Counter(fixture.label for fixture in scene.fixtures)["socket"] > 8
    for fixture in scene.fixtures:
        (x, y, z), (low, high) = fixture.pose[:3, 3] + scene.origin, bounds(fixture.parts) + scene.origin
        assert min(abs(each) for each in (x, x - 4, y, y - 3, z - 2.5)) < 0.003
        assert x < 3.99 or low[1] > 1.29 or high[1] < 0.41


def test_walk_sees_every_socket_from_places_apart_without_jerks_or_passing_through_walls(far_house, tmp_path):
    scene = plan_walk(RECIPE, 0, 0, replace(library_of(tmp_path, *far_house), rooms=("1", "2")))
    cameras, everything = [view.camera for view in scene.views], Caster([scene.parts])
    eyes, axes = (np.array([camera.to_world[:3, column] for camera in cameras]) for column in (3, 2))
    assert np.degrees(np.arccos((axes[1:] * axes[:-1]).sum(axis=1))).max() < 15
    assert everything.cast(eyes[:-1], np.diff(eyes, axis=0))[1].min() > 1
    visits = []
    for fixture in scene.fixtures:
        distances = np.linalg.norm(fixture.centre - eyes, axis=1)
        unhidden = everything.cast(eyes, fixture.centre - eyes)[1] * distances > distances - 0.06
        framed = [(np.abs(camera.project(fixture.corners)[0] - (160, 120)) < (160, 120)).all() for camera in cameras]
        frames = np.flatnonzero(unhidden & framed & (distances > 1) & (distances < 2.5))
        assert len(frames) >= 4
        assert np.linalg.norm(np.ptp(eyes[frames], axis=0)) > 0.3
        visits.append(1 + (np.diff(frames) > 5).sum())
    assert max(visits) > 1


def test_walk_through_an_unknown_room_is_refused(far_house, tmp_path):
    with pytest.raises(InvalidInput, match=r"no room 'Kitchn'\. Did you mean 1 Kitchen"):
        plan_walk(RECIPE, 0, 0, replace(library_of(tmp_path, *far_house), rooms=("Kitchn",)))
