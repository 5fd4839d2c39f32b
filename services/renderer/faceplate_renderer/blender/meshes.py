"""Turns all the parts of a scene into one Blender mesh."""

import math
from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np
from numpy.typing import NDArray

from faceplate_renderer.blender.materials import COLOUR_ATTRIBUTE, new_material
from faceplate_renderer.scene import Floats, Part, merged

_CREASE = math.radians(40)


def new_mesh(parts: Sequence[Part], surroundings: Any) -> Any:
    vertices, triangles = merged(parts)
    counts = [len(part.triangles) for part in parts]
    mesh = bpy.data.meshes.new("scene")
    mesh.vertices.add(len(vertices))
    mesh.loops.add(triangles.size)
    mesh.polygons.add(len(triangles))
    mesh.attributes["position"].data.foreach_set("vector", vertices.astype(np.float32).ravel())
    mesh.attributes[".corner_vert"].data.foreach_set("value", triangles.ravel())
    mesh.polygons.foreach_set("loop_start", np.arange(0, triangles.size, 3, dtype=np.int32))

    slots: dict[tuple[str, int], int] = {}
    for surface in (part.surface for part in parts):
        if slots.setdefault((surface.finish, id(surface.picture)), len(slots)) == len(mesh.materials):
            mesh.materials.append(new_material(surface.finish, surface.picture, surroundings))
    indices = np.array([slots[part.surface.finish, id(part.surface.picture)] for part in parts], np.int32)
    mesh.attributes.new("material_index", "INT", "FACE").data.foreach_set("value", indices.repeat(counts))

    colours = np.array([(*part.surface.colour, part.surface.roughness) for part in parts], np.float32)
    colours[:, :3] **= 2.2
    tints = mesh.attributes.new(COLOUR_ATTRIBUTE, "FLOAT_COLOR", "POINT")
    tints.data.foreach_set("color", colours.repeat([len(part.vertices) for part in parts], axis=0).ravel())
    mesh.uv_layers.new(do_init=False).uv.foreach_set("vector", _corner_uvs(parts, vertices[triangles]).ravel())
    mesh.update(calc_edges=True)
    mesh.set_sharp_from_angle(angle=_CREASE)
    return mesh


def _corner_uvs(parts: Sequence[Part], corners: Floats) -> NDArray[np.float32]:
    """Return each part's own uv, or else project its pattern along the axis that each triangle faces."""
    counts = [len(part.triangles) for part in parts]
    facing = np.abs(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])).argmax(axis=1)
    axes = np.array([(1, 2), (0, 2), (0, 1)])[facing]
    repeats = np.repeat([part.surface.repeat_m for part in parts], counts)
    uvs = np.take_along_axis(corners, axes[:, None], axis=2) / repeats[:, None, None]
    for part, end in zip(parts, np.cumsum(counts), strict=True):
        if part.uv is not None:
            uvs[end - len(part.triangles) : end] = part.uv[part.triangles]
    return np.asarray(uvs, np.float32)
