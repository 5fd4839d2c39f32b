"""Opens IFC files, and turns their products into triangles."""

import math
import os
import tempfile
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import ifcopenshell
import numpy as np
from ifcopenshell import geom
from ifcopenshell.util import element as elements
from ifcopenshell.util import placement, unit

from faceplate.errors import InvalidInput
from faceplate.media.models import check_size, suffix_of
from faceplate.settings import Settings
from faceplate_renderer.reading.solids import CLEAR_BELOW
from faceplate_renderer.scene import Floats, Part, Surface

Entity = Any
_NO_BODY = ("BoundingBox", "Curve2D", "Curve3D", "Annotation2D", "GeometricCurveSet")


class Shape(NamedTuple):
    """A product's triangles in its own frame, and that frame's place in the model, in metres."""

    product: Entity
    parts: list[Part]
    pose: Floats


def parse_ifc(path: Path, limits: Settings) -> Any:
    if suffix_of(path.name) == ".ifczip":
        with tempfile.TemporaryDirectory() as folder:
            return parse_ifc(_unzipped(path, folder, limits), limits)
    with path.open("rb") as file:
        head = file.read(4096)
        file.seek(max(0, file.seek(0, os.SEEK_END) - 65536))
        tail = file.read()
    if b"ISO-10303-21" not in head:
        raise InvalidInput("It is not an IFC file. Export it again, as IFC in the STEP format.")
    if b"END-ISO-10303-21" not in tail:  # ifcopenshell would read as much as there is, and say nothing.
        raise InvalidInput("It is cut short. Download or export it again.")
    try:
        return ifcopenshell.open(path, ".ifc")
    except (ifcopenshell.Error, OSError, RuntimeError) as error:
        raise InvalidInput(f"It cannot be read ({error}). Export it as IFC2X3, IFC4 or IFC4X3.") from None


def _unzipped(path: Path, folder: str, limits: Settings) -> Path:
    try:
        with zipfile.ZipFile(path) as archive:
            members = [member for member in archive.infolist() if suffix_of(member.filename) == ".ifc"]
            member = max(members, key=lambda member: member.file_size)
            check_size(member.file_size, limits)
            return Path(archive.extract(member, folder))
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError):
        raise InvalidInput("It is not a zip that holds an IFC file, or is cut short.") from None


class IfcModel:
    def __init__(self, path: Path, limits: Settings) -> None:
        self.file = parse_ifc(path, limits)
        self.notes: list[str] = []
        self._keep_one_length_unit()
        # Beside a project library, ifcopenshell's geometry ignores the project's unit.
        for library in self.file.by_type("IfcProjectLibrary") if self.file.schema != "IFC2X3" else ():
            if self.file.by_type("IfcProject"):
                self.file.remove(library)
        self.unit_m: float = unit.calculate_unit_scale(self.file)
        self._settings = geom.settings()
        self._settings.set("no-normals", True)

    def _keep_one_length_unit(self) -> None:
        """Of several, take the one in which the model's extrusions are about a metre long."""
        for assignment in self.file.by_type("IfcUnitAssignment"):
            lengths = [each for each in assignment.Units if getattr(each, "UnitType", "") == "LENGTHUNIT"]
            if len(lengths) > 1:
                depth = np.median([solid.Depth for solid in self.file.by_type("IfcExtrudedAreaSolid")] or [math.nan])
                kept = min(lengths, key=lambda each: abs(np.log(depth * unit.get_unit_scale(each))))
                assignment.Units = [each for each in assignment.Units if each == kept or each not in lengths]
                self.notes.append(f"It declares several units of length. Its sizes fit the {_unit_name(kept)}.")

    def shapes(self, products: Sequence[Entity], threads: int = 1) -> Iterator[Shape]:
        """Yield those of the products that have surfaces, in no set order."""
        left = {product.id(): product for product in products if product.Representation}
        iterator = geom.iterator(self._settings, self.file, threads, include=list(left.values())) if left else None
        more = iterator and iterator.initialize()
        while iterator and more:
            shape = iterator.get()
            if shape.id in left and (parts := _parts(shape.geometry)):
                yield Shape(left.pop(shape.id), parts, np.reshape(shape.transformation.matrix, (4, 4)).T)
            more = iterator.next()
        # ifcopenshell tries one representation of a product, which may be its bounding box.
        for product in left.values():
            if parts := self._any_body(product.Representation.Representations):
                yield Shape(product, parts, self.pose_of(product))

    def type_parts(self, product_type: Entity) -> list[Part]:
        return self._any_body([each.MappedRepresentation for each in product_type.RepresentationMaps or ()])

    def pose_of(self, product: Entity) -> Floats:
        pose: Floats = placement.get_local_placement(product.ObjectPlacement)
        pose[:3, 3] *= self.unit_m
        return pose

    def _any_body(self, representations: Sequence[Entity]) -> list[Part]:
        for each in sorted(representations, key=lambda each: each.RepresentationIdentifier != "Body"):
            if each.RepresentationType not in _NO_BODY and each.RepresentationIdentifier != "Clearance":
                try:
                    if parts := _parts(geom.create_shape(self._settings, each)):
                        return parts
                except RuntimeError:
                    continue
        return []


def product_name(product: Entity) -> str:
    """Return the name that a product shares with others of its type."""
    product_type = elements.get_type(product)
    # Revit names an instance "family:type:number".
    pieces = [*(product.Name or "").split(":"), *((product_type and product_type.Name) or "").split(":")]
    named = dict.fromkeys(piece.strip() for piece in pieces if piece.strip() and not piece.strip().isdigit())
    return ": ".join(named) or getattr(product, "ObjectType", None) or str(product.is_a())


def is_any(product: Entity, *classes: str) -> bool:
    return any(product.is_a(name) for name in classes)


def _unit_name(length: Entity) -> str:
    return f"{getattr(length, 'Prefix', None) or ''}{length.Name}".lower()


def _parts(geometry: Any) -> list[Part]:
    """Glass is given the finish "glow", which is how a pane looks from indoors."""
    vertices = np.frombuffer(geometry.verts_buffer).reshape(-1, 3)
    triangles = np.frombuffer(geometry.faces_buffer, np.int32).reshape(-1, 3)
    slots, materials, parts = np.frombuffer(geometry.material_ids_buffer, np.int32), geometry.materials, []
    for slot in np.unique(slots[: len(triangles)]).tolist():
        surface = Surface((0.7, 0.7, 0.7), "gloss")
        if slot >= 0:
            colour, clear = materials[slot].diffuse, 1 - materials[slot].transparency < CLEAR_BELOW
            surface = Surface((colour.r(), colour.g(), colour.b()), "glow" if clear else "gloss")
        used, corners = np.unique(triangles[slots == slot], return_inverse=True)
        parts.append(Part(surface, vertices[used], corners.reshape(-1, 3).astype(np.int32)))
    return parts
