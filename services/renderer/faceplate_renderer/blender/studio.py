"""Sets a scene up in Blender and renders views of it."""

from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any

import bpy
import cv2
import numpy as np
from mathutils import Matrix
from numpy.typing import NDArray

from faceplate_renderer.blender.devices import use_gpus
from faceplate_renderer.blender.materials import new_image, new_world
from faceplate_renderer.blender.meshes import new_mesh
from faceplate_renderer.developing import Region
from faceplate_renderer.scene import Floats, Light, Scene, View, turn

Radiance = NDArray[np.float32]
# Blender's name for each kind of light, and for its size.
_LIGHT_TYPES = {"bulb": ("POINT", "shadow_soft_size"), "panel": ("AREA", "size"), "sun": ("SUN", "angle")}


class Studio:
    def __init__(self, scratch: Path, gpu_backend: str = "") -> None:
        bpy.ops.wm.read_factory_settings(use_empty=True)
        self._scene = scene = bpy.context.scene
        self._lamps: list[Any] = []
        render, cycles = scene.render, scene.cycles
        render.threads_mode, render.threads = "FIXED", 1
        render.use_border = render.use_crop_to_border = True
        render.use_compositing = render.use_sequencer = False
        render.filepath = str(scratch / "frame.hdr")
        render.image_settings.file_format = "HDR"
        cycles.max_bounces = 0
        cycles.use_light_tree = cycles.use_adaptive_sampling = False
        cycles.sample_clamp_direct = 8
        cycles.filter_width = 1.2
        cycles.denoising_prefilter, cycles.denoising_quality = "FAST", "FAST"
        if gpu_backend:
            use_gpus(gpu_backend)

    def stage(self, scene: Scene, engine: str = "cycles") -> None:
        data, render = bpy.data, self._scene.render
        # Switching this off drops what the engine kept. Otherwise it takes new images for old ones at the same address.
        render.use_persistent_data = False
        for blocks in (data.objects, data.meshes, data.materials, data.images, data.worlds, data.cameras, data.lights):
            data.batch_remove(list(blocks))
        render.use_persistent_data = True
        # The views share lamps: the order of new ones, and so a frame's noise, would depend on the frames before.
        most = max(len(view.lights) for view in scene.views)
        self._lamps = [self._link(data.lights.new("lamp", "POINT")) for _ in range(most)]
        render.engine = {"cycles": "CYCLES", "eevee": "BLENDER_EEVEE"}[engine]
        surroundings = None if scene.surroundings is None else new_image(scene.surroundings)
        self._link(new_mesh(scene.parts, surroundings))
        self._scene.world = new_world(new_image(scene.sky), surroundings, lights_the_room=engine == "eevee")
        self._scene.camera = self._link(data.cameras.new("camera"))

    def aim(self, view: View) -> None:
        camera, render = view.camera, self._scene.render
        render.resolution_x, render.resolution_y = camera.width, camera.height
        self._scene.camera.matrix_world = _looking_along_z(camera.to_world)
        lens = self._scene.camera.data
        lens.sensor_fit, lens.clip_start = "HORIZONTAL", 0.01
        lens.lens = lens.sensor_width * camera.focal_px / camera.width
        for lamp, light in zip_longest(self._lamps, view.lights):
            _set_light(lamp, light)

    def expose(self, region: Region, samples: int) -> Radiance:
        """Render part of the view, in linear RGB."""
        render = self._scene.render
        width, height = render.resolution_x, render.resolution_y
        left, top, right, bottom = region
        # Blender truncates the border to whole pixels, and counts rows from the bottom.
        render.border_min_x, render.border_max_x = (left + 0.25) / width, (right + 0.25) / width
        render.border_min_y, render.border_max_y = (height - bottom + 0.25) / height, (height - top + 0.25) / height
        # Cycles sees its new count because the border changes too. Tagging the whole scene would cost 30 ms.
        self._scene.cycles.samples = self._scene.eevee.taa_render_samples = samples
        bpy.ops.render.render(write_still=True)
        return np.asarray(cv2.imread(render.filepath, cv2.IMREAD_UNCHANGED)[..., ::-1], np.float32)

    def photograph(self, view: View, samples: int, regions: Sequence[Region], region_samples: int) -> Radiance:
        """Render a view, and some regions of it again with more samples."""
        self.aim(view)
        whole = (0, 0, view.camera.width, view.camera.height)
        if self._scene.render.engine != "CYCLES":
            # Eevee has no denoiser, and takes nearly as long over a region as over the frame.
            return self.expose(whole, max(samples, region_samples))
        radiance = self.expose(whole, samples)
        for left, top, right, bottom in regions if region_samples > samples else ():
            coarse = radiance[top:bottom, left:right]
            coarse += (self.expose((left, top, right, bottom), region_samples) - coarse) * _feather(*coarse.shape[:2])
        return radiance

    def _link(self, data: Any) -> Any:
        thing = bpy.data.objects.new(data.name, data)
        self._scene.collection.objects.link(thing)
        return thing


def _set_light(lamp: Any, light: Light | None) -> None:
    lamp.data.energy = light.watts if light else 0
    if light:
        lamp.data.type, size = _LIGHT_TYPES[light.kind]
        lamp.data.color = light.colour
        setattr(lamp.data, size, light.size_m)
        lamp.matrix_world = _looking_along_z(light.pose)
        lamp.visible_camera = False


def _looking_along_z(pose: Floats) -> Any:
    """Blender's cameras and lights look along -z."""
    return Matrix((pose @ turn("x", 180)).tolist())


def _feather(height: int, width: int) -> Radiance:
    ramps = [np.minimum(np.arange(size), np.arange(size)[::-1]).clip(max=4) / 4 for size in (height, width)]
    return np.asarray(np.outer(*ramps)[..., None], np.float32)
