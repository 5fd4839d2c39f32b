"""Gives each kind of file to its reader."""

from pathlib import Path

import numpy as np

from faceplate.errors import FaceplateError, InvalidInput
from faceplate.media.models import IFC_SUFFIXES, check_model, suffix_of
from faceplate.settings import Settings
from faceplate_renderer.reading.solids import Files, ModelFile
from faceplate_renderer.scene import Part, area_vectors


def read_model(path: Path, root: Path, limits: Settings) -> ModelFile:
    """Read a file that may refer only to files under `root`."""
    check_model(path.name, path.stat().st_size, limits)
    files = Files(path, root)
    try:
        model = _read(path, files, limits)
    except FaceplateError:
        raise
    except Exception as error:  # Importers raise whatever a broken file happens to cause.
        reason = str(error).strip().rpartition("\n")[2].replace(f"{root}/", "").removeprefix("Error: ")[:200]
        raise InvalidInput(f"It is broken, or is not a {path.suffix} file ({reason}). Export it again.") from None
    solids = [solid._replace(parts=[part for part in solid.parts if _has_area(part)]) for solid in model.solids]
    model.solids = [solid for solid in solids if solid.parts]
    if not model.solids:
        raise InvalidInput("It holds no 3D surfaces. Export it again, with its geometry.")
    if files.missing:
        model.notes.append(f"Missing: {', '.join(sorted(files.missing))}. To send other files along, zip them with it.")
    return model


def _read(path: Path, files: Files, limits: Settings) -> ModelFile:
    """Each library takes about a second to load, so only the one that is needed does."""
    if suffix_of(path.name) in IFC_SUFFIXES:
        from faceplate_renderer.reading.ifc_products import read_products

        return read_products(path, limits)
    if suffix_of(path.name) in (".dae", ".3ds"):
        from faceplate_renderer.reading.assimp import read_with_assimp

        return read_with_assimp(path, files)
    from faceplate_renderer.blender.loading import load_blender

    load_blender()
    from faceplate_renderer.blender.importers import read_with_blender

    return read_with_blender(path, files)


def _has_area(part: Part) -> bool:
    return bool(np.isfinite(part.vertices).all() and area_vectors(part).any())
