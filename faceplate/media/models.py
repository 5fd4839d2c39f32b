"""The kinds of 3D file that can be read, and what to do about those that cannot."""

from collections.abc import Collection
from pathlib import PurePath

from faceplate.errors import InvalidInput, OverLimit
from faceplate.settings import GIB, Settings

IFC_SUFFIXES = (".ifc", ".ifczip")
# Where a vendor offers several, the earlier ones keep more of the look.
MODEL_SUFFIXES = (".glb", ".gltf", ".blend", ".fbx", ".obj", ".dae", ".3ds", *IFC_SUFFIXES, ".stl")
EXPORTS = {
    ".rvt": "It is a Revit project, which only Revit reads. In Revit, use File > Export > IFC.",
    ".rfa": "It is a Revit family, which only Revit reads. Place it in a project and use File > Export > IFC.",
    ".dwg": "It is a DWG drawing. Export it as IFC, or a single object as STL (STLOUT in AutoCAD) or FBX.",
    ".dxf": "It is a DXF drawing. Export it as IFC, or a single object as STL (STLOUT in AutoCAD) or FBX.",
    ".skp": "It is a SketchUp model. In SketchUp, use File > Export > 3D Model, as DAE or IFC.",
}


def suffix_of(path: str) -> str:
    return PurePath(path).suffix.lower()


def check_model(path: str, size: int, limits: Settings, suffixes: Collection[str] = MODEL_SUFFIXES) -> None:
    if suffix_of(path) not in suffixes:
        raise InvalidInput(EXPORTS.get(suffix_of(path), f"It is not one of {', '.join(suffixes)}."))
    check_size(size, limits)


def check_size(size: int, limits: Settings) -> None:
    if size > limits.max_3d_file_bytes:
        raise OverLimit(f"It is over {limits.max_3d_file_bytes / GIB:g} GiB (FACEPLATE_MAX_3D_FILE_BYTES).")
