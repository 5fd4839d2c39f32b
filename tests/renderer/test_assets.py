import json
import subprocess
import sys
import zipfile

import numpy as np
import pytest
import trimesh
from PIL import Image

from faceplate import Client
from faceplate.client.companions import with_companions
from faceplate.errors import InvalidInput, NameTaken, OverLimit, Refused
from faceplate.settings import Settings
from faceplate.v1.bim_pb2 import Asset, AssetOrder
from faceplate_renderer.assets.facing import AXES, orient
from faceplate_renderer.assets.looks import asset_style
from faceplate_renderer.assets.preparing import prepare_asset
from faceplate_renderer.assets.sizing import choose_scale
from faceplate_renderer.children import isolated
from faceplate_renderer.dice import Dice
from faceplate_renderer.kinds import KINDS, UNKNOWN
from faceplate_renderer.mounting import build_specimen
from faceplate_renderer.rays import Caster
from faceplate_renderer.reading.solids import ModelFile
from faceplate_renderer.recipe import Recipe
from faceplate_renderer.scene import Surface, bounds, moved, standing
from faceplate_renderer.shapes import box, patch, slab
from tests.processes import Service, run, run_json, shared_path
from tests.renderer.ifc_files import SOCKET, Ifc

GREY, BLACK = Surface((0.7, 0.7, 0.7), "gloss"), Surface((0.03, 0.03, 0.03), "gloss")
HOLES = [patch(BLACK, 0.005, 0.01).at(x, 0, 0.0061) for x in (-0.01, 0.01)]
PLATE = [slab(GREY, 0.07, 0.114, 0.006, 0.004, 0.003), *HOLES]
BACK_BOX = box(GREY, (-0.025, 0.025), (-0.045, 0.045), (-0.04, 0))
TINY = "width = 96\nheight = 72\nviews_per_room = 2\nempty_share = 0\n"


def prepared(path, label="socket", **given):
    return prepare_asset(path.parent, AssetOrder(name="a", label=label, path=path.name, **given), Settings())


def prepare_all(jobs):
    """For a child process, since some of these need Blender."""
    outcomes = []
    for path, label in jobs:
        try:
            outcomes.append(prepared(path, label))
        except InvalidInput as error:
            outcomes.append(str(error))
    return outcomes


@pytest.fixture
def in_child(monkeypatch, pytestconfig):
    monkeypatch.setenv("PYTHONPATH", str(pytestconfig.rootpath))
    return lambda *jobs: isolated(prepare_all, jobs, what="It")


@pytest.mark.parametrize(
    ("label", "sides", "declared", "metres"),
    [
        ("socket", (8.5, 8.5, 0.7), None, 0.01),
        ("socket", (2.75, 4.5, 0.25), None, 0.0254),
        ("socket", (0.23, 0.375, 0.02), None, 0.3048),
        ("socket", (86, 86, 9), 1, 0.001),
        ("socket", (0.58, 1, 0.06), None, 0.115),
        ("extinguisher", (25, 17, 57), 1, 0.01),
        ("radiator", (2.16, 0.83, 0.14), None, 1),
        ("new", (0.3, 0.2, 0.1), 1, 1),
    ],
)
def test_scale_comes_from_the_file_or_else_from_the_class(label, sides, declared, metres):
    factor, _ = choose_scale(np.array(sides), ModelFile([], declared), KINDS.get(label, UNKNOWN), "", 0)
    assert factor == pytest.approx(metres)


def test_two_plausible_units_are_asked_about_and_a_flag_settles_it():
    arguments = np.array([60, 40, 20]), ModelFile([]), UNKNOWN
    with pytest.raises(InvalidInput, match=r"0.6 m \(--unit cm\) or 0.06 m \(--unit mm\)"):
        choose_scale(*arguments, "", 0)
    assert [choose_scale(*arguments, *given)[0] for given in (("mm", 0), ("", 1.2))] == [0.001, 0.02]


@pytest.mark.parametrize(("up", "front"), [("+y", "+z"), ("+y", "-z"), ("+z", "-y"), ("+z", "+y"), ("+z", "-x")])
@pytest.mark.parametrize("parts", [PLATE, PLATE[:1], [*PLATE, BACK_BOX], [PLATE[0], BACK_BOX]])
def test_front_is_found_however_a_socket_lies(parts, up, front):
    assert orient(moved(parts, standing(AXES[up], AXES[front])), KINDS["socket"], "wall", "", "", "") == (up, front)


@pytest.mark.parametrize(("schema", "unit"), [("IFC2X3", "ft"), ("IFC4", "mm"), ("IFC4X3", "m")])
def test_ifc_socket_is_mounted_by_its_plate_without_its_wall(tmp_path, schema, unit):
    ifc = Ifc(schema, unit)
    ifc.add("IfcWall", "Host", [((-3, 0, 0), (3, 0.3, 3))])
    ifc.add("IfcFlowTerminal", "Product", SOCKET, (1, 0.3, 0.4), (0, 1, 0))
    asset, parts = prepared(ifc.write(tmp_path / "a.ifc"))
    assert asset.size == pytest.approx([0.07, 0.114, 0.059])
    assert np.concatenate(bounds(parts)) == pytest.approx([-0.035, -0.057, -0.054, 0.035, 0.057, 0.005])


def test_type_is_picked_from_a_library(tmp_path):
    ifc = Ifc(unit="mm")
    ifc.rooted("IfcProjectLibrary")
    ifc.add_type("Single socket", SOCKET)
    ifc.add_type("Double socket", [((-0.073, -0.043, 0), (0.073, 0.043, 0.009))])
    path = ifc.write(tmp_path / "library.ifc")
    with pytest.raises(InvalidInput, match="--type:\n  Double socket\n  Single socket"):
        prepared(path)
    assert prepared(path, type="double")[0].size == pytest.approx([0.146, 0.086, 0.009])
    assert bounds(prepared(path, type="SINGLE")[1])[1][2] == pytest.approx(0.005)


def test_copies_vary_in_colour_keep_dark_holes_and_stay_out_of_the_wall():
    style = asset_style(
        Asset(name="a", label="socket", like="socket", mount="wall", size=[0.07, 0.114]), [*PLATE, BACK_BOX]
    )
    copies = [build_specimen(style, Recipe(), Dice(seed)).model.parts for seed in range(12)]
    assert len({parts[0].surface.colour for parts in copies}) > 8
    for parts in copies:
        hit = Caster([[part] for part in parts]).cast((0.01, 0, 1), [(0, 0, -1)])[0][0]
        assert max(parts[hit].surface.colour) < 0.1
        assert bounds(parts)[0][2] > -0.0005


def test_files_that_point_outside_the_upload_get_nothing_from_there(tmp_path, in_child):
    upload, mesh = tmp_path / "upload", trimesh.creation.box((0.08, 0.08, 0.01))
    upload.mkdir()
    Image.new("RGB", (4, 4), "red").save(tmp_path / "secret.png")
    (tmp_path / "secret.mtl").write_text("newmtl m\nKd 1 0 0\n")
    (upload / "own.mtl").write_text(f"newmtl m\nKd 0.5 0.5 0.5\nmap_Kd {tmp_path}/secret.png\n")
    square = "usemtl m\nv 0 0 0\nv 0.08 0 0\nv 0 0.08 0.01\nvt 0 0\nf 1/1 2/1 3/1\n"
    (upload / "a.obj").write_text(f"mtllib ../secret.mtl\n{square}")
    (upload / "b.obj").write_text(f"mtllib own.mtl\n{square}")
    files = trimesh.exchange.gltf.export_gltf(mesh, merge_buffers=True)
    document = json.loads(files["model.gltf"])
    (tmp_path / "secret.bin").write_bytes(files[document["buffers"][0]["uri"]])
    document["buffers"][0]["uri"] = "..%2Fsecret.bin"
    (upload / "c.gltf").write_text(json.dumps(document))
    *objs, gltf = in_child(*((upload / name, "socket") for name in ("a.obj", "b.obj", "c.gltf")))
    for asset, (part,) in objs:
        assert part.surface.picture is None
        assert part.surface.colour[1] > 0.4
        assert "Missing: secret." in asset.notes[-1]
    assert "not sent with it" in gltf


def test_blend_file_runs_no_script_and_brings_nothing_from_other_files(tmp_path, in_child):
    (tmp_path / "upload").mkdir()
    script = f"""
import bpy
bpy.data.objects["Cube"].scale = 0.04, 0.005, 0.04
bpy.ops.wm.save_as_mainfile(filepath="{tmp_path}/other.blend", copy=True)
with bpy.data.libraries.load("{tmp_path}/other.blend", link=True) as (_, target):
    target.meshes = ["Cube"]
bpy.context.scene.collection.objects.link(bpy.data.objects.new("linked", target.meshes[0]))
payload = "open('{tmp_path}/ran', 'w')"
text = bpy.data.texts.new("start.py")
text.from_string(payload)
text.use_module = True
bpy.ops.wm.save_as_mainfile(filepath="{tmp_path}/upload/a.blend")
"""
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)
    ((asset, _),) = in_child((tmp_path / "upload/a.blend", "switch"))
    assert asset.size == pytest.approx([0.08, 0.08, 0.01])
    assert not (tmp_path / "ran").exists()


def test_vendors_files_get_the_size_and_front_that_their_sources_state(in_child):
    stated = {
        ("unity-fbx/Outlet.fbx", "socket"): ((0.089, 0.151, 0.043), "Front: -z"),
        ("hue-stl/1-1-hue-blend.stl", "socket"): ((0.086, 0.145, 0.014), "Front: +z"),
        ("pascal-glb/smoke-detector.glb", "smoke_detector"): ((0.159, 0.159, 0.049), "Front: +y"),
        ("ros-dae/fire-extinguisher.dae", "my_new_class"): ((0.254, 0.567, 0.165), "Up: +z"),
        ("sh3d-scopia/plug-TypeG-whites/plug-TypeG-whites.obj", "socket"): ((0.085, 0.085, 0.006), "Front: +z"),
        ("trilux/9311_AB7L_RAL9005.3ds", "lantern"): ((0.733, 0.855, 1.061), "Unit: m"),
    }
    outcomes = in_child(*((shared_path(f"bim/objects/{path}"), label) for path, label in stated))
    for (asset, _), (size, note) in zip(outcomes, stated.values(), strict=True):
        assert asset.size == pytest.approx(size, abs=0.001)
        assert note in " ".join(asset.notes)


def test_only_what_a_file_refers_to_is_sent_with_it(tmp_path):
    (tmp_path / "maps").mkdir()
    files = {
        "a.obj": "mtllib A.MTL",
        "a.mtl": "map_Kd C:\\x\\oak 1.jpg",
        "maps/Oak 1.JPG": "",
        "k 1.jpg": "",
        "b.mtl": "",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert [file.path for file in with_companions(tmp_path / "a.obj")] == [*files][:3]


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    store = tmp_path_factory.mktemp("store")
    with Service("renderer", store=store, threads=1) as renderer:
        yield {"store": store, "renderer": renderer.address}


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.rfa", b"x", "Revit.*Export > IFC"),
        ("a.DWG", b"x", "DWG.*IFC"),
        ("a.ifc", b"ISO-10303-21;\nHEADER;", "a.ifc: It is cut short"),
        ("a.3ds", b"MM\xff\xff\xff\xff" * 9, "a.3ds: It"),
        ("a.zip", b"x", "not a zip"),
    ],
)
def test_unusable_file_is_refused_and_leaves_nothing(served, tmp_path, name, data, cause):
    (tmp_path / name).write_bytes(data)
    with Client(**served) as client, pytest.raises(InvalidInput, match=cause):
        client.add_asset(tmp_path / name, "socket", "broken")
    assert not [path for path in served["store"].rglob("*") if "broken" in path.parts and path.is_file()]


def test_file_over_the_limit_is_refused_before_it_is_sent(tmp_path):
    (tmp_path / "a.stl").write_bytes(bytes(100))
    with Client(max_3d_file_bytes=99) as client, pytest.raises(OverLimit, match="FACEPLATE_MAX_3D_FILE_BYTES"):
        client.add_asset(tmp_path / "a.stl", "socket")


def test_zipped_model_becomes_a_new_class_of_every_render(served, tmp_path):
    trimesh.creation.box((120, 120, 30)).export(tmp_path / "bell.stl")
    with zipfile.ZipFile(tmp_path / "Fire bell.zip", "w") as archive:
        archive.write(tmp_path / "bell.stl", "models/bell.STL")
    (tmp_path / "tiny.toml").write_text(TINY)
    added = run_json("asset", "add", archive.filename, "--class", "Fire Bell", "--out", tmp_path, **served)
    assert (added["name"], added["class"], added["size"]) == ("Fire-bell", "fire_bell", [0.12, 0.12, 0.03])
    assert Image.open(added["preview"]).width > 500
    with Client(**served) as client:
        assert client.add_asset(archive.filename, "fire bell").name == "Fire-bell"
        with pytest.raises(NameTaken, match="differs in mount"):
            client.add_asset(archive.filename, "fire bell", mount="ceiling")
        only = client.render("only", 2, recipe=tmp_path / "tiny.toml", assets=["Fire-bell"])
        assert (only.classes, only.instances["fire_bell"] > 0) == (["fire_bell"], True)
        assert {"socket", "fire_bell"} < set(client.render("all", 1, recipe=tmp_path / "tiny.toml").classes)
        with pytest.raises(Refused, match="used by only, all"):
            client.delete("Fire-bell")
    assert "no asset named bel" in run("render", "x", "--count", 1, "--asset", "bel", check=False, **served).stderr
