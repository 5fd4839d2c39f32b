"""Reads the user's 3D files into scene data."""

from pathlib import Path
from typing import Any

import numpy as np
import trimesh
from trimesh.resolvers import FilePathResolver

from faceplate.errors import InvalidInput
from faceplate_renderer.scene import Part, Picture, Surface

_TEXTURE_SIDE = 1024


class _Inside(FilePathResolver):
    """Finds what a mesh refers to, but only within one folder."""

    def __init__(self, mesh: Path, root: Path) -> None:
        super().__init__(str(mesh))
        self._folder, self._root = mesh.parent, root.resolve()

    def get(self, name: str) -> bytes:
        written = Path(name.strip().replace("\\", "/"))
        # Exporters often write the full path that a texture had on their own machine.
        for path in (self._folder / written, self._folder / written.name):
            if path.resolve().is_relative_to(self._root) and path.is_file():
                return path.read_bytes()
        raise FileNotFoundError(name)


def read_mesh(path: Path, root: Path) -> list[Part]:
    """Return a file's meshes in its own units and axes. It may refer only to files under `root`."""
    try:
        scene = trimesh.load_scene(path, path.suffix[1:].lower(), _Inside(path, root), process=False)
        parts = [_part(mesh) for mesh in scene.dump() if isinstance(mesh, trimesh.Trimesh) and mesh.area > 0]
    except Exception as error:  # trimesh raises whatever a broken file happens to cause.
        raise InvalidInput(f"It cannot be read as a 3D model ({error}).") from None
    if not parts:
        raise InvalidInput("It holds no surfaces.")
    return parts


def _part(mesh: Any) -> Part:
    material, uv = getattr(mesh.visual, "material", None), getattr(mesh.visual, "uv", None)
    image = getattr(material, "baseColorTexture", None) or getattr(material, "image", None)
    # Both formats give linear colours.
    red, green, blue = (np.divide((material or mesh.visual).main_color[:3], 255) ** (1 / 2.2)).tolist()
    surface = Surface((red, green, blue), "gloss", 0.45)
    if image is not None and uv is not None:
        image.thumbnail((_TEXTURE_SIDE, _TEXTURE_SIDE))
        picture: Picture = np.asarray(image.convert("RGB"))
        surface = Surface(finish="gloss", roughness=0.45, picture=picture)
    return Part(surface, np.array(mesh.vertices), np.array(mesh.faces, np.int32), uv)
