"""Reads the user's meshes and panoramas into scene data."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import OpenEXR
import trimesh
from numpy.typing import NDArray
from trimesh.resolvers import FilePathResolver

from faceplate.errors import InvalidInput
from faceplate_renderer.scene import Part, Picture, Surface

MESH_SUFFIXES = (".obj", ".gltf", ".glb")
PANORAMA_SUFFIXES = (".exr", ".hdr")
TEXTURE_SIDE = 1024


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


@contextmanager
def _parsing(kind: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # These libraries raise whatever a broken file happens to cause.
        raise InvalidInput(f"It cannot be read as {kind} ({error}).") from None


def read_mesh(path: Path, root: Path) -> list[Part]:
    """Return a file's meshes in its own units and axes. It may refer only to files under `root`."""
    with _parsing("a 3D model"):
        scene = trimesh.load_scene(path, path.suffix[1:].lower(), _Inside(path, root), process=False)
        parts = [_part(mesh) for mesh in scene.dump() if isinstance(mesh, trimesh.Trimesh) and mesh.area > 0]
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
        image.thumbnail((TEXTURE_SIDE, TEXTURE_SIDE))
        picture: Picture = np.asarray(image.convert("RGB"))
        surface = Surface(finish="gloss", roughness=0.45, picture=picture)
    return Part(surface, np.array(mesh.vertices), np.array(mesh.faces, np.int32), uv)


def read_panorama(path: Path) -> NDArray[np.float32]:
    """Return an HDRI's light, small and with a mean of 1."""
    with _parsing("an HDRI"):
        if path.suffix.lower() == ".hdr":
            pixels = cv2.cvtColor(cv2.imread(str(path), cv2.IMREAD_UNCHANGED), cv2.COLOR_BGR2RGB)
        else:
            channels = OpenEXR.File(str(path)).channels()
            pixels = channels["RGB" if "RGB" in channels else "RGBA"].pixels[..., :3]
    finite = np.nan_to_num(pixels.astype(np.float32), posinf=0).clip(min=0)
    small = cv2.resize(finite, (64, 32), interpolation=cv2.INTER_AREA)
    if not small.any():
        raise InvalidInput("It is all black.")
    # A sun that few rays find would only add noise.
    small = small.clip(max=small.mean() * 8)
    return np.asarray(small / small.mean(), np.float32)
