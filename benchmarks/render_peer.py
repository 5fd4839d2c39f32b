"""BlenderProc's side of render.py, run in its own environment: python render_peer.py FOLDER."""

import importlib.util
import os
import pickle
import sys
import time
from collections import defaultdict
from pathlib import Path
from types import SimpleNamespace

import bpy
import numpy as np

TO_BLENDER_AXES = np.diag([1, -1, -1, 1])


def start_blenderproc(folder: Path):
    """BlenderProc expects a Blender that it has downloaded and filled with packages. Here Blender is bpy."""
    os.environ["INSIDE_OF_THE_INTERNAL_BLENDER_PYTHON_ENVIRONMENT"] = "1"
    sys.path.append(str(Path(importlib.util.find_spec("blenderproc").origin).parents[1]))  # It removes one.
    skipped = SimpleNamespace(setup=lambda *_: None, setup_pip=lambda *_, **__: None)
    sys.modules["blenderproc.python.utility.SetupUtility"] = SimpleNamespace(SetupUtility=skipped)
    import blenderproc
    from blenderproc.python.renderer import RendererUtility
    from blenderproc.python.utility.Initializer import _Initializer
    from blenderproc.python.utility.Utility import Utility

    Utility.temp_dir = str(folder)
    # This is `init` without its switch of language, which bpy lacks.
    blenderproc.clean_up(clean_up_camera=True)
    bpy.context.scene.render.engine = "CYCLES"
    RendererUtility.set_render_devices()
    _Initializer.set_default_parameters()
    return blenderproc


def new_material(bproc, part):
    material = bproc.material.create("material")
    colour = [*np.power(part["colour"], 2.2), 1]
    if part["picture"] is not None:
        height, width = part["picture"].shape[:2]
        image = bpy.data.images.new("picture", width, height)
        image.pixels.foreach_set(np.dstack([part["picture"][::-1] / 255, np.ones((height, width))]).astype("f").ravel())
        colour = image
    material.set_principled_shader_value("Base Color", colour)
    material.set_principled_shader_value("Metallic", float(part["finish"] == "metal"))
    material.set_principled_shader_value("Roughness", 1.0 if part["finish"] == "matte" else part["roughness"])
    return material


def corner_uvs(part):
    if part["uv"] is not None:
        return part["uv"][part["triangles"]]
    corners = part["vertices"][part["triangles"]]
    facing = np.abs(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])).argmax(axis=1)
    return np.take_along_axis(corners, np.array([(1, 2), (0, 2), (0, 1)])[facing][:, None], 2) / part["repeat_m"]


def add_object(bproc, parts, category):
    by_surface = defaultdict(list)
    for part in parts:
        by_surface[part["colour"], part["finish"], id(part["picture"])].append(part)
    parts = [part for group in by_surface.values() for part in group]
    firsts = np.cumsum([0, *(len(part["vertices"]) for part in parts)])
    triangles = np.concatenate([part["triangles"] + first for part, first in zip(parts, firsts, strict=False)])
    thing = bproc.object.create_with_empty_mesh("thing")
    mesh = thing.get_mesh()
    mesh.from_pydata(np.concatenate([part["vertices"] for part in parts]), [], triangles.tolist())
    mesh.uv_layers.new().uv.foreach_set("vector", np.concatenate([corner_uvs(part) for part in parts]).ravel())
    for group in by_surface.values():
        thing.add_material(new_material(bproc, group[0]))
    counts = [sum(len(part["triangles"]) for part in group) for group in by_surface.values()]
    mesh.polygons.foreach_set("material_index", np.repeat(range(len(counts)), counts))
    thing.set_cp("category_id", category)


def render_scene(bproc, scene, output, categories):
    """Every view has the first one's lights, so that BlenderProc renders them in one batch."""
    bproc.clean_up()
    add_object(bproc, scene["backdrop"], 0)
    for label, parts in scene["fixtures"]:
        add_object(bproc, parts, categories.setdefault(label, len(categories) + 1))
    first = scene["views"][0]
    for light in first["lights"]:
        lamp = bproc.types.Light({"bulb": "POINT", "panel": "AREA", "sun": "SUN"}[light["kind"]])
        lamp.set_local2world_mat(light["pose"] @ TO_BLENDER_AXES)
        lamp.set_energy(light["watts"])
        lamp.set_color(light["colour"])
    bproc.camera.set_resolution(first["width"], first["height"])
    lens = bpy.context.scene.camera.data
    lens.animation_data_clear()
    for view in scene["views"]:
        lens.lens = lens.sensor_width * view["focal_px"] / view["width"]
        lens.keyframe_insert("lens", frame=bproc.camera.add_camera_pose(view["to_world"] @ TO_BLENDER_AXES))
    for index, thing in enumerate(bproc.object.get_all_mesh_objects(), 1):
        thing.blender_obj.pass_index = index
    data = bproc.renderer.render()
    bproc.writer.write_coco_annotations(
        str(output), data["instance_segmaps"], data["instance_attribute_maps"], data["colors"], "JPEG"
    )


def main(folder: Path) -> None:
    job, bproc, categories = pickle.loads((folder / "job.pickle").read_bytes()), start_blenderproc(folder), {}
    if job["samples"]:
        bproc.renderer.set_max_amount_of_samples(job["samples"])
    bproc.renderer.enable_segmentation_output(["category_id", "instance"], {"category_id": 0})
    # One image at the defaults takes minutes, so it is timed in CPU seconds, which need no quiet machine.
    clock = time.perf_counter if job["samples"] else time.process_time
    began = clock()
    for scene in job["scenes"]:
        render_scene(bproc, scene, folder / "coco", categories)
    (folder / "seconds").write_text(str(clock() - began))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
    os._exit(0)  # bpy 4.2 crashes as the interpreter shuts down.
