"""Blender's pictures against the ground truth, in a process of their own as in the renderer."""

import multiprocessing
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from faceplate_renderer.blender.loading import load_blender
from faceplate_renderer.developing import detail_regions, develop
from faceplate_renderer.scene import Camera, shift, turn
from faceplate_renderer.shapes import box, decal
from faceplate_renderer.truth import Surveyor
from tests.renderer.scenes import CAMERA, GREY, box_round, plate, wall_scene


def photograph_all(scenes, engine="cycles", regions=()):
    from faceplate_renderer.blender.studio import Studio

    with tempfile.TemporaryDirectory() as scratch:
        studio, photos = Studio(Path(scratch)), []
        for scene in scenes:
            studio.stage(scene, engine)
            photos.append(studio.photograph(scene.views[0], 2, regions, 8))
        return photos


@pytest.fixture(scope="module")
def blender():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), load_blender) as pool:
        yield lambda *arguments: pool.submit(photograph_all, *arguments).result()


@pytest.mark.parametrize("engine", ["cycles", "eevee"])
def test_the_picture_shows_a_fixture_where_the_truth_has_it(blender, engine):
    portrait = Camera(96, 160, 180, CAMERA.to_world @ shift(0.1) @ turn("y", 4) @ turn("z", 20))
    fixture, sofa = plate((-0.2, 0.3), (0.1, 0.4), (0, 0.1)), box(GREY, (-1, 0), (-1, 1), (0.3, 0.5))
    scene = wall_scene([fixture], [sofa], portrait)
    truth = Surveyor(scene).survey(portrait)
    regions = detail_regions(scene, portrait, truth)
    (radiance,) = blender([scene], engine, regions)
    red, mask = radiance[..., 0] - radiance[..., 1] > 0.4, truth.instance_ids == 1
    assert len(regions) == 1
    assert box_round(red) == pytest.approx(box_round(mask), abs=1)
    assert (red & mask).sum() / (red | mask).sum() > 0.95


def test_a_region_alone_gets_more_samples(blender):
    scene = wall_scene([plate((0, 0.2), (0, 0.2), (0, 0.1))])
    (coarse,), (refined,) = blender([scene]), blender([scene], "cycles", [(70, 20, 111, 55)])
    assert box_round((coarse != refined).any(axis=2)) == (71, 21, 110, 54)
    (whole,) = blender([scene], "cycles", [(0, 0, 160, 96)])
    inside = np.s_[26:50, 76:105]
    assert np.abs(refined - whole)[inside].mean() < np.abs(coarse - whole)[inside].mean() / 2


def test_no_texture_of_one_scene_turns_up_in_the_next(blender):
    def posters(channel):
        pictures = [np.tile(np.eye(3, dtype=np.uint8)[channel] * 255, (4, 4, 1)) for _ in range(8)]
        return wall_scene([], [decal(each, 0.2, 2).at(n * 0.2 - 0.7, 0, 0.01) for n, each in enumerate(pictures)])

    for channel, radiance in zip((0, 1, 2, 0), blender([posters(channel) for channel in (0, 1, 2, 0)]), strict=True):
        assert (radiance[48, 10::20].argmax(axis=1) == channel).all()


def test_an_hdri_colours_the_ambient_light(blender):
    room = wall_scene([], [box(GREY, (-6, 6), (-6, 6), (-1, 3))])
    plain, blue = blender([room, replace(room, surroundings=np.full((4, 8, 3), (0, 0, 3), np.float32))])
    assert plain[..., 2].mean() == pytest.approx(plain[..., 0].mean(), rel=0.05)
    assert blue[..., 2].mean() > 1.5 * blue[..., 0].mean()


def test_exposure_does_not_depend_on_the_light_and_spares_the_fixtures():
    radiance, fixture = np.full((40, 40, 3), 0.01, np.float32), np.zeros((40, 40), bool)
    assert develop(radiance, 0.5, fixture) == pytest.approx(develop(radiance * 500, 0.5, fixture), abs=1)
    assert develop(radiance, 0.5, fixture).mean() == pytest.approx(128, abs=2)
    fixture[:4, :4], radiance[:4, :4] = True, 0.1
    assert develop(radiance, 0.5, fixture)[fixture].max() < 240
