"""An IFC file as a vendor offers it: one product, perhaps on a wall, or a library of types."""

import math
from pathlib import Path

import numpy as np

from faceplate.settings import Settings
from faceplate_renderer.reading.ifc import IfcModel, is_any, product_name
from faceplate_renderer.reading.solids import ModelFile, Solid
from faceplate_renderer.scene import Part, moved, scale, turn

_STRUCTURE = ("IfcWall", "IfcSlab", "IfcCovering", "IfcRoof")
_NO_PRODUCTS = ("IfcSpaceType", "IfcWallType", "IfcSlabType")


def read_products(path: Path, limits: Settings) -> ModelFile:
    model = IfcModel(path, limits)
    products = [each for each in model.file.by_type("IfcElement") if not each.is_a("IfcFeatureElement")]
    shapes = sorted(model.shapes(products), key=lambda shape: shape.product.id())
    solids, is_library = [], False
    for product, parts, pose in shapes:
        # A product that was placed askew is squared up with the axes.
        level = max(pose[:2, :3].T, key=lambda axis: float(np.hypot(*axis)))
        squared = turn("z", 45 - (math.degrees(math.atan2(level[1], level[0])) + 45) % 90) @ pose
        solids.append(Solid(product_name(product), moved(_opaque(parts), squared), is_any(product, *_STRUCTURE)))
    if all(solid.is_structure for solid in solids):
        types = [each for each in model.file.by_type("IfcElementType") if not is_any(each, *_NO_PRODUCTS)]
        listed = [Solid(product_name(each), _opaque(model.type_parts(each))) for each in types]
        solids = [solid for solid in listed if solid.parts] or solids
        is_library = len(solids) > 1
    in_file_units = [solid._replace(parts=moved(solid.parts, scale(1 / model.unit_m))) for solid in solids]
    return ModelFile(in_file_units, model.unit_m, "z", is_bim=True, is_library=is_library, notes=model.notes)


def _opaque(parts: list[Part]) -> list[Part]:
    return [part for part in parts if part.surface.finish != "glow"]
