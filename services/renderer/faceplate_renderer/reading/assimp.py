"""COLLADA and 3DS, for which Blender 5 has no importer."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import assimp_py
import numpy as np

from faceplate.media.models import suffix_of
from faceplate_renderer.meshes import loose
from faceplate_renderer.reading.solids import CLEAR_BELOW, PLAIN, Files, ModelFile, Solid
from faceplate_renderer.scene import Floats, Part, Surface, transform


def read_with_assimp(path: Path, files: Files) -> ModelFile:
    steps = assimp_py.Process_Triangulate | assimp_py.Process_SortByPType | assimp_py.Process_ValidateDataStructure
    scene = assimp_py.import_file(str(path), steps)
    surfaces = [_surface(material, files) for material in scene.materials]

    def solids(node: Any, pose: Floats) -> Iterator[Solid]:
        meshes = [scene.meshes[index] for index in node.mesh_indices]
        parts = [
            _part(mesh, surface, pose)
            for mesh in meshes
            if (surface := surfaces[mesh.material_index]) and mesh.num_indices == 3 * mesh.num_faces
        ]
        yield Solid(node.name, parts)
        for child in node.children:
            yield from solids(child, pose @ child.transformation)

    # Assimp puts the file's unit, and the turn that makes y up, in the root's transformation.
    to_y_up = np.array(scene.root_node.transformation)[1, :3]
    unit_m = float(np.linalg.norm(to_y_up)) if suffix_of(path.name) == ".dae" else None
    return ModelFile(list(solids(scene.root_node, np.eye(4))), unit_m, "xyz"[np.abs(to_y_up).argmax()])


def _surface(material: dict[str, Any], files: Files) -> Surface | None:
    # Exporters disagree on whether 0 or 1 is opaque, so 0 is not believed.
    if 0 < material.get("OPACITY", 1) < CLEAR_BELOW:
        return None
    textures = material.get("TEXTURES", {}).get(assimp_py.TextureType_DIFFUSE) or [""]
    return files.surface(material.get("NAME", ""), material.get("COLOR_DIFFUSE", PLAIN.colour), textures[0])


def _part(mesh: Any, surface: Surface, pose: Floats) -> Part:
    corners = np.asarray(mesh.indices)
    vertices = transform(pose, np.asarray(mesh.vertices, float).reshape(-1, 3))
    uv = np.asarray(mesh.texcoords[0]).reshape(len(vertices), -1)[corners, :2] if mesh.texcoords else None
    return loose(surface, vertices[corners], uv)
