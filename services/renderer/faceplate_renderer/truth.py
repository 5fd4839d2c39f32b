"""Ground truth: what the ray through each pixel's centre hits."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from faceplate_renderer.rays import Caster
from faceplate_renderer.scene import Camera, Fixture, Scene

_MAX_RAYS_A_SIDE = 256


@dataclass(frozen=True)
class Truth:
    instance_ids: NDArray[np.uint16]
    depth_mm: NDArray[np.uint16]
    """Along the camera's axis, with 0 for the sky."""
    unoccluded_areas: dict[int, float]
    """For each instance in view, the pixels that it would cover if nothing hid it and the frame had no edge."""


class Surveyor:
    def __init__(self, scene: Scene) -> None:
        self._fixtures = scene.fixtures
        self._caster = Caster([scene.unlabelled, *(fixture.parts for fixture in scene.fixtures)])

    def survey(self, camera: Camera) -> Truth:
        meshes, depth = self._caster.look(camera, np.arange(camera.width) + 0.5, np.arange(camera.height) + 0.5)
        instance_ids = np.maximum(meshes, 0).astype(np.uint16)
        depth_mm = np.where(meshes < 0, 0, np.minimum(np.rint(depth * 1000), 65535)).astype(np.uint16)
        seen = np.bincount(instance_ids[instance_ids > 0])
        areas = {
            instance: max(_unoccluded_area(self._fixtures[instance - 1], camera), float(seen[instance]))
            for instance in np.flatnonzero(seen).tolist()
        }
        return Truth(instance_ids, depth_mm, areas)


def _unoccluded_area(fixture: Fixture, camera: Camera) -> float:
    pixels, _ = camera.project(fixture.corners)
    # Something that passes beside the camera has no bounded picture, so count to two frames past each edge.
    frame = np.array([camera.width, camera.height])
    low, high = np.floor(pixels.min(axis=0)).clip(min=-2 * frame), np.ceil(pixels.max(axis=0)).clip(max=3 * frame)
    stride = max(1, math.ceil((high - low).max() / _MAX_RAYS_A_SIDE))
    xs, ys = (np.arange(first, last, stride) + stride / 2 for first, last in zip(low, high, strict=True))
    meshes, _ = Caster([fixture.parts]).look(camera, xs, ys)
    return float((meshes == 0).sum() * stride**2)
