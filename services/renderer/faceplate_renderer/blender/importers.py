"""glTF, FBX, OBJ, STL and .blend files. Each is first stripped of what it refers to outside its upload."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import bpy
import numpy as np

from faceplate.errors import InvalidInput
from faceplate.media.models import suffix_of
from faceplate_renderer.meshes import loose
from faceplate_renderer.reading.solids import CLEAR_BELOW, PLAIN, Files, ModelFile, Solid
from faceplate_renderer.scene import Floats, Part, Surface, scale, transform, turn

_MOST_TRIANGLES = 80_000
"""A denser model is thinned, since a room holds dozens of copies."""
_AS_THEY_ARE = {"forward_axis": "Y", "up_axis": "Z"}


def read_with_blender(path: Path, files: Files) -> ModelFile:
    bpy.ops.wm.read_factory_settings(use_empty=True)
    suffix, model, to_file = suffix_of(path.name), ModelFile([]), np.eye(4)
    if suffix in (".gltf", ".glb"):
        _import_gltf(path, files)
        model, to_file = ModelFile([], 1, "y"), turn("x", -90)
    elif suffix == ".fbx":
        bpy.ops.wm.fbx_import(filepath=str(path), use_anim=False)
        model, to_file = ModelFile([], 0.01, "y"), scale(100) @ turn("x", -90)
    elif suffix == ".blend":
        model = ModelFile([], _append_scene(path, files), "z")
    elif suffix == ".obj":
        _import_obj(path, files)
    else:
        bpy.ops.wm.stl_import(filepath=str(path), **_AS_THEY_ARE)
    _thin()
    # Blender takes an OBJ's colours for linear ones, but CAD programs write them as they are shown.
    gamma = 1 if suffix == ".obj" else 1 / 2.2
    surfaces = {material.name: _surface(material, gamma, files) for material in bpy.data.materials}
    for instance in bpy.context.evaluated_depsgraph_get().object_instances:
        thing = instance.object
        if thing.type == "MESH" and not thing.original.hide_render:
            slots = [surfaces.get(slot.name, PLAIN) for slot in thing.material_slots] or [PLAIN]
            pose = to_file @ np.array(instance.matrix_world)
            model.solids.append(Solid(thing.name, list(_parts(thing.data, slots, pose))))
    return model


def _import_gltf(path: Path, files: Files) -> None:
    from io_scene_gltf2.io.imp.gltf2_io_gltf import glTFImporter

    document = glTFImporter(str(path), {"import_user_extensions": []})
    document.read()
    for entry in [*(document.data.buffers or ()), *(document.data.images or ())]:
        if entry.uri and not (entry.uri.startswith("data:") and ";base64," in entry.uri):
            target = (path.parent / unquote(entry.uri.replace("\\", "/")).replace("\\", "/")).resolve()
            if not target.is_relative_to(files.root):
                raise InvalidInput(f"It refers to {entry.uri[:200]}, which was not sent with it. Export it as GLB.")
    bpy.ops.import_scene.gltf(filepath=str(path), import_pack_images=False, disable_bone_shape=True)


def _import_obj(path: Path, files: Files) -> None:
    def library(line: re.Match[bytes]) -> bytes:
        found = files.find(line[1].decode(errors="replace"))
        return found.read_bytes() + b"\n" if found else b""

    # Blender reads the material file of the OBJ's own name without being told to, so it is told of no other.
    text, statement = re.sub(rb"\\\r?\n", b" ", path.read_bytes()), re.compile(rb"mtllib([^\r\n]*)")
    copy = Path(bpy.app.tempdir, "model.obj")
    copy.with_suffix(".mtl").write_bytes(b"".join(map(library, statement.finditer(text))))
    copy.write_bytes(statement.sub(b"", text))
    bpy.ops.wm.obj_import(filepath=str(copy), use_split_groups=True, **_AS_THEY_ARE)


def _append_scene(path: Path, files: Files) -> float:
    """Unlike opening a file, appending runs and evaluates nothing. Return the scene's unit."""
    bpy.context.preferences.filepaths.use_scripts_auto_execute = False
    with bpy.data.libraries.load(str(path)) as (source, target):
        target.scenes = source.scenes
    bpy.data.batch_remove(list(bpy.data.libraries))
    bpy.data.file_path_foreach(lambda _, written, *__: str(files.find(written) or "/-") if written else None)
    for group in bpy.data.node_groups:
        for node in [node for node in group.nodes if node.bl_idname.startswith("GeometryNodeImport")]:
            group.nodes.remove(node)
    scene = max(target.scenes, key=lambda scene: len(scene.objects))
    bpy.context.scene.collection.children.link(holder := bpy.data.collections.new("appended"))
    for thing in scene.objects:
        holder.objects.link(thing)
    return float(scene.unit_settings.scale_length)


def _thin() -> None:
    graph = bpy.context.evaluated_depsgraph_get()
    things = [thing for thing in bpy.context.scene.objects if thing.type == "MESH"]
    counts = [len(thing.evaluated_get(graph).data.loop_triangles) for thing in things]
    for thing, count in zip(things, counts, strict=True):
        if sum(counts) > _MOST_TRIANGLES and count > _MOST_TRIANGLES / 20:
            thing.modifiers.new("weld", "WELD").merge_threshold = max(thing.dimensions) * 1e-6 / max(thing.scale)
            thing.modifiers.new("thin", "DECIMATE").ratio = _MOST_TRIANGLES / sum(counts)


def _surface(material: Any, gamma: float, files: Files) -> Surface | None:
    colour, texture = material.diffuse_color, ""
    nodes = material.node_tree.nodes if material.node_tree else ()
    shader = next((node for node in nodes if node.type.startswith("BSDF") or node.type == "EMISSION"), None)
    if shader:
        alpha = shader.inputs.get("Alpha")
        if shader.type == "BSDF_GLASS" or (alpha and not alpha.links and 0 < alpha.default_value < CLEAR_BELOW):
            return None
        colour = colour if shader.inputs[0].links else shader.inputs[0].default_value
        if image := _image_behind(shader.inputs[0]):
            texture = image.packed_file.data if image.packed_file else image.filepath
    return files.surface(material.name, (np.clip(colour[:3], 0, 1) ** gamma).tolist(), texture)


def _image_behind(socket: Any) -> Any:
    for node in (link.from_node for link in socket.links if link.is_valid):
        if node.type == "TEX_IMAGE":
            return node.image
        return next(filter(None, map(_image_behind, node.inputs)), None)
    return None


def _parts(mesh: Any, surfaces: list[Surface | None], pose: Floats) -> Iterator[Part]:
    def read(collection: Any, name: str, width: int, kind: type) -> Any:
        values: Any = np.empty(len(collection) * width, kind)
        collection.foreach_get(name, values)
        return values.reshape(-1, width)

    triangles, layer = mesh.loop_triangles, mesh.uv_layers.active
    corners = transform(pose, read(mesh.vertices, "co", 3, np.float32))[read(triangles, "vertices", 3, np.int32)]
    uv = read(layer.uv, "vector", 2, np.float32)[read(triangles, "loops", 3, np.int32)] if layer else None
    slots = read(triangles, "material_index", 1, np.int32).ravel().clip(max=len(surfaces) - 1)
    for slot in np.unique(slots):
        if surface := surfaces[slot]:
            yield loose(surface, corners[slots == slot], None if uv is None else uv[slots == slot])
