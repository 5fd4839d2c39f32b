import cv2
import numpy as np
import OpenEXR
import pytest
import trimesh
from PIL import Image

from faceplate.errors import InvalidInput
from faceplate.settings import Settings
from faceplate_renderer.dice import Dice
from faceplate_renderer.library import Library
from faceplate_renderer.planning import plan_scene
from faceplate_renderer.recipe import Recipe
from faceplate_renderer.scene import bounds
from tests.processes import shared_path

TRIANGLE = "mtllib m.mtl\nusemtl m\nv 0 0 0\nv 1 0 0\nv 0 1 1\nvt 0 0\nvt 1 0\nvt 0 1\nf 1/1 2/2 3/3\n"


@pytest.fixture
def folders(tmp_path):
    paths = {key: tmp_path / "upload" / key / "0" for key in ("textures", "hdris", "furniture")}
    for path in paths.values():
        path.mkdir(parents=True)
    return paths


def library(folders):
    return Library.at(folders["textures"].parents[1], Settings())


def test_only_the_colour_maps_of_a_texture_set_are_used(folders):
    names = [
        "Wood_1K-JPG_Color.JPG",
        "Wood_1K-JPG_NormalGL.jpg",
        "oak_arm_1k.jpg",
        "oak_nor_gl_2k.png",
        "rough_wall.png",
    ]
    for name in names:
        Image.new("RGB", (8, 8)).save(folders["textures"] / name)
    assert [path.name for path in library(folders).textures] == [names[0], names[-1]]


@pytest.mark.parametrize(("suffix", "per_metre"), [("obj", 100), ("obj", 1000), ("glb", 1)])
def test_furniture_stands_on_the_floor_at_true_size(folders, suffix, per_metre):
    crate = trimesh.creation.box(np.array([1.2, 0.8, 0.5]) * per_metre).apply_translation([7, -9, 3])
    crate.export(folders["furniture"] / f"crate.{suffix}")
    (parts,) = library(folders).pieces(Dice(0))
    assert np.concatenate(bounds(parts)) == pytest.approx([-0.6, 0, 0, 0.6, 0.8, 0.5], abs=1e-4)


@pytest.mark.parametrize(
    ("reference", "found"), [("red.png", True), (r"C:\art\red.png", True), ("../../../x.png", False)]
)
def test_furniture_takes_textures_from_the_upload_alone(folders, tmp_path, reference, found):
    for path in (folders["furniture"] / "red.png", tmp_path / "x.png"):
        Image.new("RGB", (4, 4), "red").save(path)
    (folders["furniture"] / "m.obj").write_text(TRIANGLE)
    (folders["furniture"] / "m.mtl").write_text(f"newmtl m\nKd 1 1 1\nmap_Kd {reference}\n")
    ((part,),) = library(folders).pieces(Dice(0))
    assert (part.surface.picture is not None and part.surface.picture[0, 0].tolist() == [255, 0, 0]) == found


@pytest.mark.parametrize("suffix", ["exr", "hdr"])
def test_an_hdri_keeps_its_colour_and_loses_its_exposure(folders, suffix):
    pixels, path = np.full((8, 16, 3), (40, 20, 0), np.float32), str(folders["hdris"] / f"dusk.{suffix}")
    OpenEXR.File({}, {"RGB": pixels}).write(path) if suffix == "exr" else cv2.imwrite(path, pixels[..., ::-1])
    panoramas = [library(folders).surroundings(Dice(seed)) for seed in range(5)]
    assert next(each for each in panoramas if each is not None)[3, 3] == pytest.approx((2, 1, 0), abs=0.02)


@pytest.mark.parametrize(
    ("key", "name"),
    [("textures", "a.png"), ("hdris", "a.exr"), ("hdris", "a.hdr"), ("furniture", "a.glb"), ("furniture", "a.obj")],
)
def test_a_broken_file_is_named(folders, key, name):
    (folders[key] / name).write_text("not what it says")
    with pytest.raises(InvalidInput, match=f"Recipe key {key}: {name}: "):
        library(folders).check([key], Settings())


def test_a_key_with_no_usable_file_is_named(folders):
    with pytest.raises(InvalidInput, match=r"Recipe key hdris: .*\.exr"):
        library(folders).check(["hdris"], Settings())


def test_real_textures_and_furniture_get_into_rooms(folders):
    for key, source in (
        ("textures", "textures/polyhaven-surfaces"),
        ("furniture", "objects/sh3d-cc0-furniture/bookcase"),
    ):
        for file in shared_path(f"bim/{source}").iterdir():
            (folders[key] / file.name).write_bytes(file.read_bytes())
    own = library(folders)
    (bookcase,) = own.pieces(Dice(0))
    assert np.subtract(*bounds(bookcase)[::-1]) == pytest.approx((0.919, 1.472, 0.365), abs=0.001)
    surfaces = [part.surface for part in plan_scene(Recipe(), 0, 0, own).backdrop]
    assert bookcase[0].surface in surfaces
    assert any(surface.picture is not None and surface.picture.shape == (1024, 1024, 3) for surface in surfaces)
